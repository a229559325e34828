package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/caddyrobots/caddy-robots/internal/coding"
)

// statusCanceled is what Caddy writes for a request whose context ends.
const statusCanceled = 499

const (
	tooLate    = "/robots.txt did not arrive in time"
	unanswered = `no route answers our request for /robots.txt; let it past the site's matchers, or give the rules with the "file" option`
)

var errCutOff = errors.New("its body was cut off")

// Ask returns the answer that a handler gives to one request. It follows no redirect.
func Ask(h http.Handler, req *http.Request) Answer { return record(h, req).answer(req.Context()) }

func record(h http.Handler, req *http.Request) (rec *recorder) {
	rec = &recorder{body: coding.Prefix{Max: MaxBody}, header: http.Header{}}
	defer func() {
		// A proxy aborts with a panic when its upstream breaks, or when we stop reading.
		if cause := recover(); cause != nil && !rec.body.Full {
			rec.err = errCutOff
			if err, _ := cause.(error); !errors.Is(err, http.ErrAbortHandler) {
				rec.err = fmt.Errorf("a handler panicked: %v", cause)
			}
		}
	}()
	h.ServeHTTP(rec, req)
	return rec
}

// A recorder is the ResponseWriter of a fetch.
type recorder struct {
	body   coding.Prefix
	header http.Header
	status int // 0 if no handler answered
	err    error
}

func (rec *recorder) Header() http.Header { return rec.header }

func (rec *recorder) WriteHeader(status int) {
	if rec.status == 0 && status >= http.StatusOK {
		rec.status = status
	}
}

func (rec *recorder) Write(p []byte) (int, error) {
	rec.WriteHeader(http.StatusOK)
	return rec.body.Write(p)
}

// Flush keeps handlers that stream from seeing an error.
func (rec *recorder) Flush() {}

// isShort reports whether the body ended before its Content-Length.
func (rec *recorder) isShort() bool {
	length, err := strconv.Atoi(rec.header.Get("Content-Length"))
	return err == nil && len(rec.body.Data) < length && !rec.body.Full
}

func isTransient(status int) bool {
	return status >= 500 || status == http.StatusTooManyRequests || status == statusCanceled
}

// MeansNoRules follows RFC 9309, section 2.3.1.3, but for two statuses that only say "not now".
func MeansNoRules(status int) bool { return status/100 == 4 && !isTransient(status) }

func (rec *recorder) reply() Reply {
	return Reply{Status: rec.status, Location: rec.header.Get("Location"), RetryAfter: rec.header.Get("Retry-After")}
}

func (rec *recorder) answer(ctx context.Context) Answer {
	if ctx.Err() != nil {
		return Answer{Problem: tooLate}
	}
	a := rec.judge()
	a.Reply, a.CacheControl = rec.reply(), strings.Join(rec.header["Cache-Control"], ", ")
	return a
}

// judge reads a final response (RFC 9309, section 2.3.1).
func (rec *recorder) judge() Answer {
	answered := fmt.Sprintf("/robots.txt answered %d", rec.status)
	switch {
	case rec.status == 0 && rec.err == nil:
		return Answer{Problem: unanswered}
	case rec.status/100 == 3:
		return Answer{Result: Elsewhere, Problem: answered}
	case isTransient(rec.status):
		return Answer{Problem: answered}
	case rec.status == http.StatusUnauthorized || rec.status == http.StatusForbidden:
		return Answer{Result: Forbidden, Problem: answered + `; open it to everyone, or give the rules with the "file" option`}
	case MeansNoRules(rec.status):
		return Answer{Result: Missing}
	}
	body, err := rec.decoded()
	if err != nil {
		return Answer{Problem: "/robots.txt could not be read: " + err.Error()}
	}
	return Answer{Result: Found, Body: body}
}

// decoded returns the whole body, or as much as MaxBody allows.
func (rec *recorder) decoded() ([]byte, error) {
	c := coding.Of(rec.header)
	switch {
	case rec.err != nil:
		return nil, rec.err
	case rec.isShort():
		return nil, errCutOff
	case !c.Known():
		return nil, fmt.Errorf("its Content-Encoding %.40q is not supported", c)
	case len(rec.body.Data) == 0:
		return nil, nil
	}
	out := coding.Prefix{Max: MaxBody}
	if err := c.Decode(&out, bytes.NewReader(rec.body.Data)); err != nil && !out.Full {
		return nil, fmt.Errorf("decoding %s: %w", c, err)
	}
	return bytes.Clone(out.Data), nil
}
