package verify

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/expect"
	"github.com/caddyrobots/caddy-robots/internal/remote"
	"github.com/caddyrobots/caddy-robots/internal/remote/remotetest"
)

var (
	goodList = remotetest.Answering(http.StatusOK, `{"prefixes":[{"ipv4Prefix":"192.0.2.0/24"}]}`)
	outage   = remotetest.Answering(http.StatusServiceUnavailable, outside)
)

func listedAt(p *remotetest.Publisher) *crawler.Entry {
	return &crawler.Entry{Ranges: []string{p.URL}}
}

func TestRequestsDoNotWaitForADownload(t *testing.T) {
	v, s := remotetest.Publish(t, remotetest.Hanging), newSite(t, nil, nil)
	s.want(t, listedAt(v), outside, Unverified)
	expect.Eventually(t, "the download starts", func() bool { return v.Downloads.Load() > 0 })
	s.want(t, listedAt(v), outside, Unverified)
	// A download that had ended would have logged its failure.
	if s.logs.Len() > 0 {
		t.Errorf("a request outlasted the download: %v", s.logs.All())
	}
}

func TestListIsDownloadedOnceAfterTheFirstClaim(t *testing.T) {
	v, s := remotetest.Publish(t, goodList), newSite(t, nil, nil)
	s.claim(t, listedAt(v), inside)
	s.want(t, listedAt(v), outside, Impostor)
	s.want(t, listedAt(v), "2001:db8::1", Unverified)

	s.Verifier = New(s.opts) // a reload
	s.want(t, listedAt(v), inside, Verified)
	s.claim(t, listedAt(v), outside)
	v.WantDownloads(t, 1)
}

func TestEveryListMustSayNo(t *testing.T) {
	v4, v6, s := remotetest.Publish(t, goodList), remotetest.Publish(t, outage), newSite(t, nil, nil)
	entry := &crawler.Entry{Ranges: []string{v6.URL, v4.URL}}
	s.claim(t, entry, inside)
	s.want(t, entry, inside, Verified)
	s.want(t, entry, outside, Unverified)

	v6.Serve(remotetest.Answering(http.StatusOK, "2001:db8::1"))
	s.Advance(time.Minute)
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
			v, s := remotetest.Publish(t, goodList), newSite(t, nil, &remotetest.Disk{})
			s.claim(t, listedAt(v), c.client)
			v.Serve(remotetest.Answering(http.StatusOK, outside))
			s.Advance(c.after - time.Second)
			s.claim(t, listedAt(v), c.client)
			v.WantDownloads(t, 1)

			s.Advance(time.Second)
			s.claim(t, listedAt(v), c.client)
			s.want(t, listedAt(v), outside, Verified)
			s.want(t, listedAt(v), inside, Impostor)
		})
	}
}

func TestBadAnswerLeavesAStaleListThatVerifiesButDoesNotConvict(t *testing.T) {
	for name, bad := range map[string]http.HandlerFunc{
		"an error status": outage,
		"an empty list":   remotetest.Answering(http.StatusOK, `{"prefixes":[]}`),
		"a web page":      remotetest.Answering(http.StatusOK, "<h1>Just a moment</h1>"),
	} {
		t.Run(name, func(t *testing.T) {
			storage := &remotetest.Disk{}
			v, s := remotetest.Publish(t, goodList), newSite(t, nil, storage)
			s.claim(t, listedAt(v), inside)
			saved := fmt.Sprint(storage.Files)
			v.Serve(bad)
			s.Advance(remote.Lifetime)
			s.claim(t, listedAt(v), inside)
			s.want(t, listedAt(v), inside, Verified)
			s.want(t, listedAt(v), outside, Unverified)
			if got := fmt.Sprint(storage.Files); got != saved {
				t.Errorf("storage changed to %s", got)
			}
		})
	}
}

func TestSavedFormatIsStable(t *testing.T) {
	const key = "robots/ranges/9c15a34c63652d1dbd27cc60c225dedae790a26160b1ee51c29ee46e932d3160.json"
	if got := rangeList.StorageKey("https://vendor.test/ranges.json"); got != key {
		t.Errorf("key = %s", got)
	}
	v, storage := remotetest.Publish(t, remotetest.Answering(http.StatusOK, "192.0.2.0/24 2001:db8::1")), &remotetest.Disk{}
	newSite(t, nil, storage).claim(t, listedAt(v), inside)
	const want = `{"version":1,"fetched":"2026-01-02T03:04:05Z","prefixes":["192.0.2.0/24","2001:db8::1/128"]}`
	if got := storage.Files[rangeList.StorageKey(v.URL)]; got != want {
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
			v := remotetest.Publish(t, outage)
			s := newSite(t, nil, &remotetest.Disk{Files: map[string]string{rangeList.StorageKey(v.URL): c.saved}})
			s.want(t, listedAt(v), inside, c.inside)
			s.want(t, listedAt(v), outside, c.outside)
			s.opts.Lists.Settle()
			v.WantDownloads(t, c.downloads)
		})
	}
}
