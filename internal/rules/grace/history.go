package grace

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/rules/publish"
)

// A History is what this process knows of one host's files. It lives with the
// host, so that a reload is a change like any other. The zero History knows none.
type History struct {
	mu        sync.Mutex
	version   string
	draft     publish.Draft
	confirmed time.Time // when the host last published that version
	interim   bool
	earlier   []replaced               // the files before it
	drafts    map[string]publish.Draft // of those that this process saw, by version, since a store may forget
	period    time.Duration
}

// remember keeps the draft that is being replaced, and drops those that are no longer among the earlier files.
func (h *History) remember() {
	if h.drafts == nil {
		h.drafts = make(map[string]publish.Draft)
	}
	h.drafts[h.version] = h.draft
	maps.DeleteFunc(h.drafts, func(version string, _ publish.Draft) bool {
		return !slices.ContainsFunc(h.earlier, func(r replaced) bool { return r.Version == version })
	})
}

func (h *History) draftOf(version string) (publish.Draft, bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	draft, ok := h.drafts[version]
	return draft, ok
}

// Size estimates the memory that the earlier files hold.
func (h *History) Size() (n int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, draft := range h.drafts {
		n += len(draft.Origin)
	}
	return n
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
