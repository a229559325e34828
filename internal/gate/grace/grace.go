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

	"github.com/maypok86/otter/v2"

	"github.com/caddyrobots/caddy-robots/internal/gate/source"
	"github.com/caddyrobots/caddy-robots/internal/gate/store"
	"github.com/caddyrobots/caddy-robots/matcher"
)

const (
	maxEarlier      = 8
	maxHistoryBytes = 8 << 20

	// retention outlasts the period, so that a server which sees a change late
	// does not start it again.
	retention = 7 * 24 * time.Hour
)

// A History is the file that this process last saw on each host.
// It outlives configurations, so that a reload can be a change like any other.
type History struct {
	last *otter.Cache[source.Key, sighting]
}

type sighting struct {
	version   string
	body      []byte
	confirmed time.Time
}

// NewHistory returns an empty History.
func NewHistory() *History {
	return &History{otter.Must(&otter.Options[source.Key, sighting]{
		MaximumWeight: maxHistoryBytes,
		Weigher:       func(_ source.Key, s sighting) uint32 { return uint32(len(s.body) + 2<<10) },
	})}
}

// A replaced is a file that was once published.
type replaced struct {
	Version string    `json:"version"`
	Until   time.Time `json:"until"`
}

// A Tracker applies one site's grace period.
type Tracker struct {
	Period  time.Duration
	History *History
	Files   *source.Files
	Store   store.Store
}

// Observe notes the file that a host published at the given time.
// If it differs from the one before, a period begins.
func (t *Tracker) Observe(ctx context.Context, key source.Key, file *source.File, confirmed time.Time) {
	seen := sighting{file.Version, file.Body, confirmed}
	last, known := t.History.last.GetIfPresent(key)
	changed := known && last.version != seen.version
	if known && (confirmed.Before(last.confirmed) || !changed && confirmed.Equal(last.confirmed)) {
		return
	}
	if changed {
		// First, or a concurrent request would see no change and no period.
		t.begin(context.WithoutCancel(ctx), key.Hostname(), last, seen.version)
	}
	t.History.last.Set(key.Clone(), seen)
}

func (t *Tracker) begin(ctx context.Context, host string, last sighting, version string) {
	earlier := append(t.running(ctx, host, last.version), replaced{last.version, time.Now()})
	if len(earlier) > maxEarlier {
		// The oldest is the one that the most crawlers hold.
		earlier = slices.Delete(earlier, 1, 2)
	}
	record, _ := json.Marshal(earlier) // strings and times always encode
	t.Store.Set(ctx, "file:"+last.version, string(last.body), t.Period)

	key := graceKey(host, version)
	standing := decode(t.Store.Add(ctx, key, string(record), t.Period+retention))
	// A record from before we last saw the old file is that of an earlier change.
	if len(standing) == 0 || standing[len(standing)-1].Until.Before(last.confirmed) {
		t.Store.Set(ctx, key, string(record), t.Period+retention)
	}
}

// MarkRead notes that a client has fetched the file, which now binds it.
func (t *Tracker) MarkRead(ctx context.Context, key source.Key, client string, file *source.File) {
	t.Store.Set(ctx, readKey(key, client), file.Version, t.Period)
}

// Earlier returns the older files that the client may still hold.
func (t *Tracker) Earlier(ctx context.Context, key source.Key, client string, current *source.File) []*matcher.Rules {
	earlier := t.running(ctx, key.Hostname(), current.Version)
	if len(earlier) == 0 {
		return nil
	}
	read, _ := t.Store.Get(ctx, readKey(key, client))
	if read == current.Version {
		return nil
	}
	held := slices.IndexFunc(earlier, func(r replaced) bool { return r.Version == read })
	var rules []*matcher.Rules
	for _, r := range earlier[max(held, 0):] {
		file, ok := t.Files.Version(r.Version, func() ([]byte, bool) {
			body, ok := t.Store.Get(context.WithoutCancel(ctx), "file:"+r.Version)
			return []byte(body), ok
		})
		if !ok {
			file = source.Parse(nil) // what it said is lost, so it may have allowed anything
		}
		rules = append(rules, file.Rules)
	}
	return rules
}

// running returns the files before a version whose periods have not ended, oldest first.
func (t *Tracker) running(ctx context.Context, host, version string) []replaced {
	record, _ := t.Store.Get(ctx, graceKey(host, version))
	return slices.DeleteFunc(decode(record), func(r replaced) bool { return time.Since(r.Until) >= t.Period })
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
