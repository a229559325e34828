package verify

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/expect"
)

var (
	goodList = answering(http.StatusOK, `{"prefixes":[{"ipv4Prefix":"192.0.2.0/24"}]}`)
	outage   = answering(http.StatusServiceUnavailable, outside)
)

func hanging(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func TestListIsDownloadedOnceAfterTheFirstClaim(t *testing.T) {
	v, s := startVendor(t, goodList), newSite(t, nil, nil)
	s.claim(t, v.entry(), inside)
	s.want(t, v.entry(), outside, Impostor)
	s.want(t, v.entry(), "2001:db8::1", Unverified)

	s.Verifier = New(s.opts) // a reload
	s.want(t, v.entry(), inside, Verified)
	s.claim(t, v.entry(), outside)
	v.wantDownloads(t, 1)
}

func TestNeitherRequestsNorCloseWaitForADownload(t *testing.T) {
	v, s := startVendor(t, hanging), newSite(t, nil, nil)
	start := time.Now()
	for range 5 {
		s.want(t, v.entry(), outside, Unverified)
	}
	expect.Eventually(t, "the download starts", func() bool { return v.downloads.Load() > 0 })
	expect.NoError(t, s.opts.Lists.Close())
	s.want(t, &crawler.Entry{Ranges: []string{v.url + "/other"}}, outside, Unverified)
	if took := time.Since(start); took > downloadTimeout/2 {
		t.Errorf("took %v", took)
	}
	v.wantDownloads(t, 1)
	if s.logs.Len() > 0 {
		t.Errorf("closing logged %v", s.logs.All())
	}
}

func TestEveryListMustSayNo(t *testing.T) {
	v4, v6, s := startVendor(t, goodList), startVendor(t, outage), newSite(t, nil, nil)
	entry := &crawler.Entry{Ranges: []string{v6.url, v4.url}}
	s.claim(t, entry, inside)
	s.want(t, entry, inside, Verified)
	s.want(t, entry, outside, Unverified)

	v6.serve(answering(http.StatusOK, "2001:db8::1"))
	s.advance(firstRetry)
	s.claim(t, entry, inside)
	s.want(t, entry, outside, Impostor)
	s.want(t, entry, "2001:db8::2", Impostor)
}

func TestListIsRefreshed(t *testing.T) {
	for _, c := range []struct {
		name   string
		client string
		after  time.Duration
	}{
		{"daily", inside, 24 * time.Hour},
		{"hourly while it lacks a client's address", outside, time.Hour},
	} {
		t.Run(c.name, func(t *testing.T) {
			v, s := startVendor(t, goodList), newSite(t, nil, &disk{})
			s.claim(t, v.entry(), c.client)
			v.serve(answering(http.StatusOK, outside))
			s.advance(c.after - time.Second)
			s.claim(t, v.entry(), c.client)
			v.wantDownloads(t, 1)

			s.advance(time.Second)
			s.claim(t, v.entry(), c.client)
			s.want(t, v.entry(), outside, Verified)
			s.want(t, v.entry(), inside, Impostor)
		})
	}
}

func TestBadAnswerLeavesAStaleListThatVerifiesButDoesNotConvict(t *testing.T) {
	for name, bad := range map[string]http.HandlerFunc{
		"an error status": outage,
		"an empty list":   answering(http.StatusOK, `{"prefixes":[]}`),
		"a web page":      answering(http.StatusOK, "<h1>Just a moment</h1>"),
		"too much":        answering(http.StatusOK, outside+strings.Repeat("\n", maxListBytes)),
		"a redirect loop": func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.URL.Path, http.StatusFound) },
		"a cut-off body": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "100")
			_, _ = io.WriteString(w, outside)
		},
	} {
		t.Run(name, func(t *testing.T) {
			storage := &disk{}
			v, s := startVendor(t, goodList), newSite(t, nil, storage)
			s.claim(t, v.entry(), inside)
			saved := fmt.Sprint(storage.files)
			v.serve(bad)
			s.advance(listLifetime)
			s.claim(t, v.entry(), inside)
			s.want(t, v.entry(), inside, Verified)
			s.want(t, v.entry(), outside, Unverified)
			if got := fmt.Sprint(storage.files); got != saved {
				t.Errorf("storage changed to %s", got)
			}
		})
	}
}

func TestFailedDownloadsBackOff(t *testing.T) {
	v, s := startVendor(t, outage), newSite(t, nil, nil)
	for i, minutes := range []time.Duration{1, 2, 4, 8, 16, 32, 60, 60} {
		s.claim(t, v.entry(), inside)
		s.advance(minutes*time.Minute - time.Second)
		s.claim(t, v.entry(), inside)
		v.wantDownloads(t, int32(i+1))
		s.advance(time.Second)
	}
}

func TestFailureIsLoggedWithoutTheURLsSecrets(t *testing.T) {
	v, s := startVendor(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }), newSite(t, nil, nil)
	s.claim(t, &crawler.Entry{Ranges: []string{strings.Replace(v.url, "//", "//me:hunter2@", 1) + "?token=hunter2"}}, inside)
	if s.logs.Len() != 1 {
		t.Fatalf("log = %v", s.logs.All())
	}
	if log := fmt.Sprint(s.logs.All()[0].ContextMap()); !strings.Contains(log, v.url) || strings.Contains(log, "hunter2") {
		t.Errorf("log = %s", log)
	}
}

func TestHTTPSIsNotLeftForHTTP(t *testing.T) {
	v := startVendor(t, goodList)
	secure := httptest.NewTLSServer(http.RedirectHandler(v.url, http.StatusFound))
	defer secure.Close()
	client := *listClient
	client.Transport = secure.Client().Transport
	resp, err := client.Get(secure.URL)
	if err == nil {
		resp.Body.Close()
	}
	if err == nil || !strings.Contains(err.Error(), "plain HTTP") {
		t.Errorf("error = %v", err)
	}
}

func TestSavedFormatIsStable(t *testing.T) {
	const key = "robots/ranges/9c15a34c63652d1dbd27cc60c225dedae790a26160b1ee51c29ee46e932d3160.json"
	if got := storageKey("https://vendor.test/ranges.json"); got != key {
		t.Errorf("key = %s", got)
	}
	v, storage := startVendor(t, answering(http.StatusOK, "192.0.2.0/24 2001:db8::1")), &disk{}
	newSite(t, nil, storage).claim(t, v.entry(), inside)
	const want = `{"version":1,"fetched":"2026-01-02T03:04:05Z","prefixes":["192.0.2.0/24","2001:db8::1/128"]}`
	if got := storage.files[storageKey(v.url)]; got != want {
		t.Errorf("saved %s, want %s", got, want)
	}
}

func TestFirstRequestAfterARestart(t *testing.T) {
	saved := func(version int, day, prefixes string) string {
		return fmt.Sprintf(`{"version":%d,"fetched":"%sT03:00:00Z","prefixes":[%s]}`, version, day, prefixes)
	}
	const ours = `"192.0.2.0/24"`
	for _, c := range []struct {
		name, saved     string
		inside, outside Outcome
		downloads       int32
	}{
		{"a fresh copy decides, with no download", saved(1, "2026-01-02", ours), Verified, Impostor, 0},
		{"an old copy only verifies", saved(1, "2025-06-01", ours), Verified, Unverified, 1},
		{"a copy from the future only verifies", saved(1, "2027-01-02", ours), Verified, Unverified, 1},
		{"an unknown version is ignored", saved(2, "2026-01-02", ours), Unverified, Unverified, 1},
		{"an empty copy is ignored", saved(1, "2026-01-02", ""), Unverified, Unverified, 1},
		{"a copy with a hole is ignored", saved(1, "2026-01-02", ours+`,""`), Unverified, Unverified, 1},
		{"a corrupt copy is ignored", `{"version":1,`, Unverified, Unverified, 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			v := startVendor(t, outage)
			s := newSite(t, nil, &disk{files: map[string]string{storageKey(v.url): c.saved}})
			s.want(t, v.entry(), inside, c.inside)
			s.want(t, v.entry(), outside, c.outside)
			s.opts.Lists.refreshes.Wait()
			v.wantDownloads(t, c.downloads)
		})
	}
}

func TestServersThatShareStorageShareADownload(t *testing.T) {
	v, storage := startVendor(t, goodList), &disk{}
	fleet := []*site{newSite(t, nil, storage), newSite(t, nil, storage)}
	for day := range int32(2) {
		for _, s := range fleet {
			s.claim(t, v.entry(), inside)
			s.want(t, v.entry(), outside, Impostor)
			s.advance(listLifetime)
		}
		v.wantDownloads(t, day+1)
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
	storage := stuckDisk{make(chan struct{})}
	v, s := startVendor(t, goodList), newSite(t, nil, storage)
	s.want(t, v.entry(), inside, Unverified)
	close(storage.release)
	s.opts.Lists.refreshes.Wait()
	s.want(t, v.entry(), inside, Verified)
	if got := s.logs.FilterMessageSnippet("cannot").Len(); got != 2 {
		t.Errorf("want the read and the write logged, got %v", s.logs.All())
	}
}
