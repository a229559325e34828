package grace

import (
	"sync"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/gate/publish"
)

// A History is what this process knows of one host's files. It lives with the
// host, so that a reload is a change like any other. The zero History knows none.
type History struct {
	mu        sync.Mutex
	version   string
	draft     publish.Draft
	confirmed time.Time // when the host last published that version
	interim   bool
	earlier   []replaced // the files before it
	period    time.Duration
}

// reconcile adopts the store's record for a version, which another server may
// have written, and returns the record that the History then has for it.
func (h *History) reconcile(version string, stored []replaced) []replaced {
	h.mu.Lock()
	defer h.mu.Unlock()
	if version != h.version {
		return nil
	}
	if len(stored) > 0 {
		h.earlier = stored
	}
	return h.earlier
}

// A Period is the time after one change in which crawlers may obey the file before it.
type Period struct {
	Began time.Time `json:"began"`
	Ends  time.Time `json:"ends"`
	// Interim says that it spares only the crawlers that read a short-lived file without rules.
	Interim bool `json:"interim,omitempty"`
}

// Running returns the periods that have not ended, oldest first.
func (h *History) Running(now time.Time) []Period {
	h.mu.Lock()
	defer h.mu.Unlock()
	var periods []Period
	for _, r := range h.earlier {
		if ends := r.Until.Add(h.period); now.Before(ends) {
			periods = append(periods, Period{r.Until, ends, r.Interim})
		}
	}
	return periods
}
