package grace

import (
	"fmt"
	"testing"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/gate/source"
	"github.com/caddyrobots/caddy-robots/internal/gate/store"
)

var site = source.Key{Host: "site.test:8080"}

func newTracker(t *testing.T) *Tracker {
	memory := store.NewMemory(time.Now, func() {})
	t.Cleanup(func() { memory.Close() })
	return &Tracker{Period: time.Hour, History: NewHistory(), Files: source.NewFiles(), Store: memory}
}

func disallowing(path string) *source.File {
	return source.Parse([]byte("User-agent: *\nDisallow: " + path + "\n"))
}

// Servers of different releases share these values through Redis.
func TestStoredFormat(t *testing.T) {
	tr, ctx := newTracker(t), t.Context()
	old, current := disallowing("/a"), disallowing("/b")
	if old.Version != "f26c1148a87f1114697fc794684d6aac" {
		t.Errorf("the version is %s", old.Version)
	}
	record := fmt.Sprintf(`[{"version":%q,"until":%q}]`, old.Version, time.Now().Format(time.RFC3339))
	tr.Store.Set(ctx, "grace:site.test:"+current.Version, record, time.Hour)
	tr.Store.Set(ctx, "file:"+old.Version, string(old.Body), time.Hour)
	tr.Store.Set(ctx, "read:http:site.test:foobot:claimed", current.Version, time.Hour)

	if got := tr.Earlier(ctx, site, "barbot:claimed", current); len(got) != 1 || got[0].Len() != 1 {
		t.Errorf("a client that has not read the file holds %d earlier ones", len(got))
	}
	if got := tr.Earlier(ctx, site, "foobot:claimed", current); got != nil {
		t.Errorf("a client that has read it holds %d", len(got))
	}
}

func TestAChangeThatIsMadeAgainGetsANewPeriod(t *testing.T) {
	tr, ctx := newTracker(t), t.Context()
	a, b := disallowing("/a"), disallowing("/b")
	tr.Store.Set(ctx, graceKey("site.test", b.Version), `[{"version":"x","until":"2001-01-01T00:00:00Z"}]`, time.Hour)
	tr.Observe(ctx, site, a, time.Now())
	tr.Observe(ctx, site, b, time.Now())
	if got := tr.Earlier(ctx, site, "c", b); len(got) != 1 {
		t.Errorf("%d earlier files, want 1", len(got))
	}
}

func TestARequestWithAnOlderCopyIsNoChange(t *testing.T) {
	tr, ctx := newTracker(t), t.Context()
	a, b := disallowing("/a"), disallowing("/b")
	tr.Observe(ctx, site, b, time.Now())
	tr.Observe(ctx, site, a, time.Now().Add(-time.Second))
	tr.Observe(ctx, site, b, time.Now())
	if got := tr.Earlier(ctx, site, "c", b); got != nil {
		t.Errorf("%d earlier files, want none", len(got))
	}
}

func TestAFileThatKeepsChangingIsBounded(t *testing.T) {
	tr, ctx := newTracker(t), t.Context()
	file := source.Parse(nil)
	for i := range 100 {
		tr.Observe(ctx, site, file, time.Now())
		if i < 99 {
			file = disallowing(fmt.Sprint("/", i))
		}
	}
	if got := tr.Earlier(ctx, site, "c", file); len(got) != maxEarlier || got[0].Len() != 0 {
		t.Errorf("%d earlier files, want %d that start with the oldest", len(got), maxEarlier)
	}
}
