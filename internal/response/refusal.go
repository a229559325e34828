package response

import (
	"io"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/policy"
)

// PrepareRefusal sets the headers that a refusal needs whoever writes its body,
// and returns its status.
func PrepareRefusal(h http.Header, d *policy.Decision) int {
	NoStore(h)
	varyBy(h, "User-Agent") // in case a later handler replaces Cache-Control
	if d.Action() != policy.Throttle {
		return http.StatusForbidden
	}
	RetryAfter(h, d.RetryAfter)
	return http.StatusTooManyRequests
}

// RetryAfter tells a client when to come back.
func RetryAfter(h http.Header, wait time.Duration) {
	h.Set("Retry-After", strconv.Itoa(int(math.Ceil(wait.Seconds()))))
}

// Refuse answers a request that is refused or throttled, and says why.
func Refuse(w http.ResponseWriter, d *policy.Decision) {
	h := w.Header()
	status := PrepareRefusal(h, d)
	h["Content-Type"] = []string{"text/plain; charset=utf-8"}
	h["X-Content-Type-Options"] = []string{"nosniff"}
	w.WriteHeader(status)
	_, _ = io.WriteString(w, d.Explain()+"\n") // a client that has gone needs no answer
}
