package grace

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/rules/publish"
	"github.com/caddyrobots/caddy-robots/internal/rules/source"
	"github.com/caddyrobots/caddy-robots/internal/store"
)

var site = source.Key{Host: "site.test:8080"}

func newTracker(t *testing.T) *Tracker {
	memory := store.NewMemory(func() {})
	t.Cleanup(func() { memory.Close() })
	return &Tracker{Period: time.Hour, Files: publish.NewFiles(1<<20, func() {}), Store: memory, Lost: func() { t.Error("a file is lost") }}
}

type file struct {
	Body    []byte
	Version string
}

func disallowing(path string) file {
	body := []byte("User-agent: *\nDisallow: " + path + "\n")
	return file{body, publish.Parse(body).Version}
}

func (t *Tracker) see(ctx context.Context, h *History, f file, at time.Time) {
	t.Observe(ctx, site, h, &source.Copy{Fetched: at}, publish.Draft{Origin: f.Body}, f.Version)
}

// Servers of different releases share these values through Redis.
func TestStoredFormat(t *testing.T) {
	tr, h, ctx := newTracker(t), new(History), t.Context()
	old, current := disallowing("/a"), disallowing("/b")
	if old.Version != "f26c1148a87f1114697fc794684d6aac" {
		t.Errorf("the version is %s", old.Version)
	}
	record := fmt.Sprintf(`[{"version":%q,"until":%q}]`, old.Version, time.Now().Format(time.RFC3339))
	tr.Store.Set(ctx, "grace:site.test:"+current.Version, record, time.Hour)
	tr.Store.Set(ctx, "file:"+old.Version, string(old.Body), time.Hour)
	tr.Store.Set(ctx, "read:http:site.test:foobot:claimed", current.Version, time.Hour)

	if got := tr.Earlier(ctx, site, h, "barbot:claimed", current.Version); len(got) != 1 || got[0].Len() != 1 {
		t.Errorf("a client that has not read the file holds %d earlier ones", len(got))
	}
	if got := tr.Earlier(ctx, site, h, "foobot:claimed", current.Version); got != nil {
		t.Errorf("a client that has read it holds %d", len(got))
	}
}

func TestAChangeThatIsMadeAgainGetsANewPeriod(t *testing.T) {
	tr, h, ctx := newTracker(t), new(History), t.Context()
	a, b := disallowing("/a"), disallowing("/b")
	tr.Store.Set(ctx, graceKey("site.test", b.Version), `[{"version":"x","until":"2001-01-01T00:00:00Z"}]`, time.Hour)
	tr.see(ctx, h, a, time.Now())
	tr.see(ctx, h, b, time.Now())
	if got := tr.Earlier(ctx, site, h, "c", b.Version); len(got) != 1 {
		t.Errorf("%d earlier files, want 1", len(got))
	}
}

func TestARequestWithAnOlderCopyIsNoChange(t *testing.T) {
	tr, h, ctx := newTracker(t), new(History), t.Context()
	a, b := disallowing("/a"), disallowing("/b")
	tr.see(ctx, h, b, time.Now())
	tr.see(ctx, h, a, time.Now().Add(-time.Second))
	tr.see(ctx, h, b, time.Now())
	if got := tr.Earlier(ctx, site, h, "c", b.Version); got != nil {
		t.Errorf("%d earlier files, want none", len(got))
	}
}

func TestAFileThatKeepsChangingIsBounded(t *testing.T) {
	tr, h, ctx := newTracker(t), new(History), t.Context()
	file := file{Version: publish.NoRules.Version}
	for i := range 100 {
		tr.see(ctx, h, file, time.Now())
		if i < 99 {
			file = disallowing(fmt.Sprint("/", i))
		}
	}
	if got := tr.Earlier(ctx, site, h, "c", file.Version); len(got) != maxEarlier || got[0].Len() != 0 {
		t.Errorf("%d earlier files, want %d that start with the oldest", len(got), maxEarlier)
	}
}
