// Package grace remembers which older files a crawler may still be obeying,
// so that a new restriction does not catch it unawares.
//
// It keeps three kinds of value in a store.Store, which a fleet shares:
//
//	grace:<host>:<version>         the files that came before that version, as JSON
//	file:<version>                 the body of one of those files
//	read:<scheme>:<host>:<client>  the version that the client last fetched
package grace

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/rules/publish"
	"github.com/caddyrobots/caddy-robots/internal/rules/source"
	"github.com/caddyrobots/caddy-robots/internal/store"
	"github.com/caddyrobots/caddy-robots/matcher"
)

const (
	maxEarlier = 8

	// retention outlasts the period, so that a server which sees a change late
	// does not start it again.
	retention = 7 * 24 * time.Hour

	// longestDeploy is how long rules may be gone before that counts as the owner's choice.
	longestDeploy = time.Hour
)

// A replaced is a file that was once published.
type replaced struct {
	Version string    `json:"version"`
	Until   time.Time `json:"until"`
	// Interim marks a file without rules that stood briefly, as during a deploy.
	// Few crawlers can have read it, so it spares only those that were seen to.
	Interim bool `json:"interim,omitempty"`
}

// A Tracker applies one site's grace period.
type Tracker struct {
	Period time.Duration
	Files  *publish.Files
	Store  store.Store
	Lost   func() // is called when an earlier file cannot be found
}

// Observe notes that a host publishes the draft, which is made of the given copy.
// If the file differs from the one before, a period begins.
func (t *Tracker) Observe(ctx context.Context, key source.Key, h *History, held *source.Copy, draft publish.Draft, version string) {
	// Requests wait here while a period begins, or they would see no change and no period.
	h.mu.Lock()
	defer h.mu.Unlock()
	if held.Fetched.Before(h.confirmed) {
		return
	}
	if h.version != "" && h.version != version {
		h.earlier = t.begin(context.WithoutCancel(ctx), key.Hostname(), h, version)
		h.remember()
	}
	if len(h.drafts) > 0 && time.Since(h.earlier[len(h.earlier)-1].Until) >= t.Period {
		h.drafts = nil
	}
	h.version, h.draft, h.confirmed, h.period = version, draft, held.Fetched, t.Period
	h.interim = held.Lapses > 0 && held.Fetched.Sub(held.LapsedAt) < longestDeploy
}

// begin starts the period of a new version, unless another server has, and returns the files before it.
func (t *Tracker) begin(ctx context.Context, host string, h *History, version string) []replaced {
	earlier := slices.DeleteFunc(t.running(t.stored(ctx, host, h.version), h.earlier), func(r replaced) bool {
		return r.Version == version || r.Version == h.version
	})
	earlier = append(earlier, replaced{h.version, time.Now(), h.interim})
	if len(earlier) > maxEarlier {
		// The oldest stays, since it is the one that the most crawlers hold.
		earlier = slices.Delete(earlier, 1, 2)
	}
	record, _ := json.Marshal(earlier)                                              // strings and times always encode
	t.Store.Set(ctx, "file:"+h.version, string(h.draft.Body()), t.Period+retention) // other hosts may share it, with longer periods

	key := graceKey(host, version)
	standing := decode(t.Store.Add(ctx, key, string(record), t.Period+retention))
	// A record from before we last saw the old file is that of an earlier change.
	if len(standing) == 0 || standing[len(standing)-1].Until.Before(h.confirmed) {
		t.Store.Set(ctx, key, string(record), t.Period+retention)
		return earlier
	}
	return standing
}

// MarkRead notes that a client has fetched a version of the file, which now binds it.
func (t *Tracker) MarkRead(ctx context.Context, key source.Key, client, version string) {
	t.Store.Set(ctx, readKey(key, client), version, t.Period)
}

// Earlier returns the files before the given version that the client may still hold.
func (t *Tracker) Earlier(ctx context.Context, key source.Key, h *History, client, version string) []*matcher.Rules {
	stored := t.stored(ctx, key.Hostname(), version)
	earlier := t.running(stored, h.reconcile(version, stored))
	if len(earlier) == 0 {
		return nil
	}
	read, _ := t.Store.Get(ctx, readKey(key, client))
	if read == version {
		return nil
	}
	held := slices.IndexFunc(earlier, func(r replaced) bool { return r.Version == read })
	var rules []*matcher.Rules
	for _, r := range earlier[max(held, 0):] {
		if r.Interim && r.Version != read {
			continue
		}
		file, ok := t.Files.Version(r.Version, func() ([]byte, bool) {
			if draft, ok := h.draftOf(r.Version); ok {
				return draft.Body(), true
			}
			body, ok := t.Store.Get(context.WithoutCancel(ctx), "file:"+r.Version)
			return []byte(body), ok
		})
		if !ok {
			t.Lost()
			file = publish.NoRules // what it said is lost, so it may have allowed anything
		}
		rules = append(rules, file.Rules)
	}
	return rules
}

// stored returns the store's record of the files before a version, oldest first.
func (t *Tracker) stored(ctx context.Context, host, version string) []replaced {
	record, _ := t.Store.Get(ctx, graceKey(host, version))
	return decode(record)
}

// running returns the files whose periods have not ended. It goes by the store's
// record, and by the host's own if the store has forgotten.
func (t *Tracker) running(stored, own []replaced) []replaced {
	if len(stored) == 0 {
		stored = own
	}
	now := time.Now()
	return slices.DeleteFunc(slices.Clone(stored), func(r replaced) bool { return now.Sub(r.Until) >= t.Period })
}

func decode(record string) []replaced {
	var earlier []replaced
	if record == "" || json.Unmarshal([]byte(record), &earlier) != nil {
		return nil
	}
	return earlier
}

func graceKey(host, version string) string { return "grace:" + host + ":" + version }

// readKey has the scheme, since crawlers keep one copy for each.
func readKey(key source.Key, client string) string {
	return "read:" + key.Scheme() + ":" + key.Hostname() + ":" + client
}
