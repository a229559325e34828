package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/caddyrobots/caddy-robots/internal/expect"
	"github.com/caddyrobots/caddy-robots/internal/remote/remotetest"
)

var numbers = Kind[int]{
	Name: "number", IfMissing: "nothing adds up",
	Describe: func(n int) zap.Field { return zap.Int("number", n) },
	MaxBytes: 1 << 10, FollowRedirects: true,
	Parse:  func(body []byte) (int, error) { return strconv.Atoi(strings.TrimSpace(string(body))) },
	Folder: "robots/numbers", Version: 3, Member: "number",
	Encode: func(n int) ([]byte, error) { return json.Marshal(n) },
	Decode: func(stored []byte) (int, error) { return strconv.Atoi(string(stored)) },
}

var (
	one    = remotetest.Answering(http.StatusOK, "1")
	two    = remotetest.Answering(http.StatusOK, "2")
	outage = remotetest.Answering(http.StatusServiceUnavailable, "2")
)

// A reader is one process's view of a document.
type reader struct {
	*Document[int]
	remotetest.Clock
	keeper Keeper
	logs   *observer.ObservedLogs
}

func newReader(t *testing.T, kind Kind[int], url string, storage Storage) *reader {
	core, logs := observer.New(zap.InfoLevel)
	r := &reader{keeper: Keeper{storage, zap.New(core)}, logs: logs}
	set := NewSet(kind, r.Now)
	t.Cleanup(func() { set.Close() })
	r.Document = set.At(url)
	return r
}

func valueOf(c *Copy[int]) int {
	if c == nil {
		return 0
	}
	return c.Value
}

// want uses the document, lets any refresh end, and checks the value. Zero means none.
func (r *reader) want(t *testing.T, want int) {
	t.Helper()
	r.Current(r.keeper)
	r.set.Settle()
	if got := valueOf(r.Held()); got != want {
		t.Errorf("value = %d, want %d; log: %v", got, want, r.logs.All())
	}
}

func (r *reader) wantWarning(t *testing.T, cause string) {
	t.Helper()
	if log := fmt.Sprint(r.logs.FilterLevelExact(zap.WarnLevel).All()); !strings.Contains(log, cause) {
		t.Errorf("want %q in the log: %s", cause, log)
	}
}

func TestDocumentIsFetchedOnFirstUseAndThenDaily(t *testing.T) {
	p := remotetest.Publish(t, one)
	r := newReader(t, numbers, p.URL, nil)
	r.set.Settle()
	p.WantDownloads(t, 0)

	var crowd sync.WaitGroup
	for range 32 {
		crowd.Go(func() { r.set.At(p.URL).Current(r.keeper) })
	}
	crowd.Wait()
	r.want(t, 1)
	p.Serve(two)
	r.Advance(Lifetime - time.Second)
	r.want(t, 1)
	r.Advance(time.Second)
	r.want(t, 2)
	p.WantDownloads(t, 2)
}

func TestRefreshTakesAShorterAge(t *testing.T) {
	p := remotetest.Publish(t, one)
	r := newReader(t, numbers, p.URL, &remotetest.Disk{})
	r.want(t, 1)
	p.Serve(two)
	r.Advance(time.Minute)
	if r.Refresh(r.keeper, 2*time.Minute) || !r.Refresh(r.keeper, time.Minute) {
		t.Error("want a refresh only once the copy has reached the age")
	}
	r.want(t, 2)
}

func TestCurrentNeitherLocksNorAllocates(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{"with a copy": one, "after a failure": outage} {
		t.Run(name, func(t *testing.T) {
			r := newReader(t, numbers, remotetest.Publish(t, handler).URL, nil)
			r.Current(r.keeper)
			r.set.Settle()
			r.set.mu.Lock()
			defer r.set.mu.Unlock()
			if n := testing.AllocsPerRun(100, func() { r.Current(r.keeper) }); n > 0 {
				t.Errorf("%v allocations", n)
			}
		})
	}
}

func TestNeitherAwaitNorCloseWaitsForADownload(t *testing.T) {
	p := remotetest.Publish(t, remotetest.Hanging)
	r := newReader(t, numbers, p.URL, nil)
	for range 5 {
		r.Await(t.Context(), r.keeper)
	}
	expect.Eventually(t, "the download starts", func() bool { return p.Downloads.Load() > 0 })
	if r.retryAt.Load() != busy {
		t.Error("Await outlasted the download")
	}
	closed := make(chan error, 1)
	go func() { closed <- r.set.Close() }()
	// Eventually gives up before the download would time out.
	expect.Eventually(t, "Close returns", func() bool { return len(closed) > 0 })
	r.set.At(p.URL+"/other").Await(t.Context(), r.keeper)
	p.WantDownloads(t, 1)
	if r.logs.Len() > 0 {
		t.Errorf("closing logged %v", r.logs.All())
	}
}

func TestBadAnswerLeavesTheLastGoodCopy(t *testing.T) {
	for cause, bad := range map[string]http.HandlerFunc{
		"status 503":          outage,
		"invalid syntax":      remotetest.Answering(http.StatusOK, "<h1>Just a moment</h1>"),
		"larger than 1.0 KiB": remotetest.Answering(http.StatusOK, "2"+strings.Repeat("\n", numbers.MaxBytes)),
		"too many redirects":  func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.URL.Path, http.StatusFound) },
		"unexpected EOF": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "100")
			_, _ = io.WriteString(w, "2")
		},
	} {
		t.Run(cause, func(t *testing.T) {
			p, disk := remotetest.Publish(t, one), &remotetest.Disk{}
			r := newReader(t, numbers, p.URL, disk)
			r.want(t, 1)
			p.Serve(bad)
			r.Advance(Lifetime)
			r.want(t, 1)
			if log := fmt.Sprint(r.logs.All()[1].ContextMap()); !strings.Contains(log, cause) {
				t.Errorf("log = %s", log)
			}
			r.wantWarning(t, "cannot download a number; nothing adds up")
			const want = `{"version":3,"fetched":"2026-01-02T03:04:05Z","number":1}`
			if got := disk.Files[numbers.StorageKey(p.URL)]; got != want {
				t.Errorf("stored %s, want %s", got, want)
			}
		})
	}
}

func TestFailedDownloadsBackOff(t *testing.T) {
	p := remotetest.Publish(t, outage)
	r := newReader(t, numbers, p.URL, nil)
	for i, minutes := range []time.Duration{1, 2, 4, 8, 16, 32, 60, 60} {
		r.want(t, 0)
		r.Advance(minutes*time.Minute - time.Second)
		r.want(t, 0)
		p.WantDownloads(t, int32(i+1))
		r.Advance(time.Second)
	}
}

func TestFailureIsLoggedWithoutTheURLsSecrets(t *testing.T) {
	p := remotetest.Publish(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	r := newReader(t, numbers, strings.Replace(p.URL, "//", "//me:hunter2@", 1)+"?token=hunter2", nil)
	r.want(t, 0)
	if r.logs.Len() != 1 {
		t.Fatalf("log = %v", r.logs.All())
	}
	if log := fmt.Sprint(r.logs.All()[0].ContextMap()); !strings.Contains(log, p.URL) || strings.Contains(log, "hunter2") {
		t.Errorf("log = %s", log)
	}
}

func TestKindSaysWhetherRedirectsAreFollowed(t *testing.T) {
	target := remotetest.Publish(t, one)
	moved := remotetest.Publish(t, http.RedirectHandler(target.URL, http.StatusFound).ServeHTTP)
	strict := numbers
	strict.FollowRedirects = false
	newReader(t, strict, moved.URL, nil).want(t, 0)
	target.WantDownloads(t, 0)
	newReader(t, numbers, moved.URL, nil).want(t, 1)
}

func TestHTTPSIsNotLeftForHTTP(t *testing.T) {
	secure := httptest.NewTLSServer(http.RedirectHandler(remotetest.Publish(t, one).URL, http.StatusFound))
	defer secure.Close()
	client := secure.Client()
	client.CheckRedirect = numbers.checkRedirect
	resp, err := client.Get(secure.URL)
	if err == nil {
		resp.Body.Close()
	}
	if err == nil || !strings.Contains(err.Error(), "plain HTTP") {
		t.Errorf("error = %v", err)
	}
}

func TestFirstUseAfterARestart(t *testing.T) {
	for _, c := range []struct {
		name, stored string
		want         int
		downloads    int32
	}{
		{"a fresh copy spares the download", `{"version":3,"fetched":"2026-01-02T03:00:00Z","number":7}`, 7, 0},
		{"an old copy serves meanwhile", `{"version":3,"fetched":"2025-01-02T03:00:00Z","number":7}`, 7, 1},
		{"so does a copy from the future", `{"version":3,"fetched":"2027-01-02T03:00:00Z","number":7}`, 7, 1},
		{"an unknown version is ignored", `{"version":4,"fetched":"2026-01-02T03:00:00Z","number":7}`, 0, 1},
		{"a copy with no value is ignored", `{"version":3,"fetched":"2026-01-02T03:00:00Z"}`, 0, 1},
		{"a cut-off copy is ignored", `{"version":3,`, 0, 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := remotetest.Publish(t, outage)
			r := newReader(t, numbers, p.URL, &remotetest.Disk{Files: map[string]string{numbers.StorageKey(p.URL): c.stored}})
			if got := valueOf(r.Await(t.Context(), r.keeper)); got != c.want {
				t.Errorf("value = %d, want %d", got, c.want)
			}
			r.set.Settle()
			p.WantDownloads(t, c.downloads)
		})
	}
}

func TestServersThatShareStorageShareADownload(t *testing.T) {
	p, disk := remotetest.Publish(t, one), &remotetest.Disk{}
	fleet := []*reader{newReader(t, numbers, p.URL, disk), newReader(t, numbers, p.URL, disk)}
	for day := range 2 {
		for _, r := range fleet {
			r.want(t, day+1)
			r.Advance(Lifetime)
		}
		p.WantDownloads(t, int32(day+1))
		p.Serve(two)
	}
}

// A stuckDisk fails, and its Load first waits for release.
type stuckDisk struct{ release chan struct{} }

func (d stuckDisk) Load(context.Context, string) ([]byte, error) {
	<-d.release
	return nil, errors.New("disk error")
}

func (stuckDisk) Store(context.Context, string, []byte) error { return errors.New("disk error") }

func TestBrokenStorageStopsNeitherRequestsNorDownloads(t *testing.T) {
	disk := stuckDisk{make(chan struct{})}
	r := newReader(t, numbers, remotetest.Publish(t, one).URL, disk)
	r.Await(t.Context(), r.keeper)
	close(disk.release)
	r.want(t, 1)
	r.wantWarning(t, "cannot read the saved copy of a number")
	r.wantWarning(t, "cannot save a number")
}
