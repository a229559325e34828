package signature

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/expect"
	"github.com/caddyrobots/caddy-robots/internal/identity/signature/signaturetest"
	"github.com/caddyrobots/caddy-robots/internal/remote"
	"github.com/caddyrobots/caddy-robots/internal/remote/remotetest"
)

func with(member string, k signaturetest.Key) string { return "{" + member + "," + k.JWK()[1:] }

func TestASignersURLSaysWhereItsKeysAre(t *testing.T) {
	for agent, want := range map[string]string{
		"https://agent.test":            "https://agent.test" + wellKnownPath,
		"http://agent.test:8080/?q#f":   "http://agent.test:8080" + wellKnownPath,
		"https://host.test/a/keys.json": "https://host.test/a/keys.json",
	} {
		if got := directoryURL(crawler.Signer{Agent: agent}); got != want {
			t.Errorf("%s has its directory at %s", agent, got)
		}
	}
}

func TestParseDirectory(t *testing.T) {
	const rejected = -1
	good := firstKey.JWK()
	for _, c := range []struct {
		name, body string
		keys       int
	}{
		{"a BOM and other members", "\uFEFF\r\n" + `{"purpose":"ai","keys":[` + with(`"use":"sig","nbf":1743465600000,"exp":"soon"`, firstKey) + "]}\r\n", 1},
		{"other and broken keys are skipped", signaturetest.Directory(`{"kty":"RSA","n":"AQAB","e":"AQAB"}`, `{"kty":"OKP","crv":"Ed25519","x":"AA"}`, "null", "7", good), 1},
		{"an empty set withdraws every key", `{"keys":[]}`, 0},
		{"only unusable keys", signaturetest.Directory(`{"kty":"oct","k":"AA"}`), rejected},
		{"a bare key", good, rejected},
		{"null for the keys", `{"keys":null}`, rejected},
		{"a web page", "<h1>Just a moment</h1>", rejected},
		{"a cut-off set", `{"keys":[` + good, rejected},
	} {
		t.Run(c.name, func(t *testing.T) {
			keys, err := parseDirectory([]byte(c.body))
			if (err != nil) != (c.keys == rejected) || len(keys) != max(c.keys, 0) {
				t.Errorf("got %d keys, %v; want %d", len(keys), err, c.keys)
			}
		})
	}
}

func TestRequestsDoNotWaitForADownload(t *testing.T) {
	release := make(chan struct{})
	p := remotetest.Publish(t, func(w http.ResponseWriter, r *http.Request) {
		<-release
		publishing(firstKey.JWK())(w, r)
	})
	s := newSite(t, nil, agentAt(p))
	s.Check(t.Context(), s.signedBy(firstKey))
	expect.Eventually(t, "the download starts", func() bool { return p.Downloads.Load() > 0 })
	s.Check(t.Context(), s.signedBy(firstKey))
	close(release)
	s.opts.Directories.set.Settle()
	// Had a request waited, the download would have timed out, and left no key.
	s.want(t, s.signedBy(firstKey), nil)
	p.WantDownloads(t, 1)
}

func TestNewKeyIsFetchedWhenItIsFirstUsed(t *testing.T) {
	s, p := readySite(t, firstKey.JWK())
	s.want(t, s.signedBy(firstKey), nil)
	p.Serve(publishing(secondKey.JWK()))
	s.visit(s.signedBy(secondKey))
	s.want(t, s.signedBy(secondKey), nil)
	s.want(t, s.signedBy(firstKey), errUnknownKey)
}

func TestNewKeyUnderAnOldKidIsFetchedToo(t *testing.T) {
	s, p := readySite(t, with(`"kid":"live"`, firstKey))
	p.Serve(publishing(with(`"kid":"live"`, secondKey)))
	req := signed(secondKey, quotedAgent, strings.Replace(secondKey.Params(s.Now()), secondKey.ID(), "live", 1), authority, namesAgent)
	s.want(t, req, errMismatch)
	s.want(t, req, nil)
}

func TestThumbprintOutranksKid(t *testing.T) {
	s, _ := readySite(t, with(fmt.Sprintf(`"kid":%q`, firstKey.ID()), secondKey), firstKey.JWK())
	s.want(t, s.signedBy(firstKey), nil)
}

func TestKeyEndsWhenItIsWithdrawnOrExpires(t *testing.T) {
	end := new(remotetest.Clock).Now().Add(time.Hour)
	s, p := readySite(t, firstKey.JWK(), with(fmt.Sprintf(`"exp":%d`, end.Unix()), secondKey))
	s.want(t, s.signedBy(secondKey), nil)
	s.Advance(2 * time.Hour)
	s.want(t, s.signedBy(secondKey), errUnknownKey)

	p.Serve(publishing())
	s.Advance(remote.Lifetime)
	s.visit(s.signedBy(firstKey))
	s.want(t, s.signedBy(firstKey), errUnknownKey)
}

func TestKeyIsNotUsedBeforeItsTime(t *testing.T) {
	start := new(remotetest.Clock).Now().Add(time.Hour)
	for unit, nbf := range map[string]int64{"seconds": start.Unix(), "milliseconds": start.UnixMilli()} {
		t.Run(unit, func(t *testing.T) {
			s, _ := readySite(t, with(fmt.Sprintf(`"nbf":%d`, nbf), firstKey))
			s.Advance(time.Hour - (clockSkew+1)*time.Second)
			s.want(t, s.signedBy(firstKey), errUnknownKey)
			s.Advance(time.Second)
			s.want(t, s.signedBy(firstKey), nil)
		})
	}
}

func TestAStoredDirectoryOfVersion1Opens(t *testing.T) {
	p := remotetest.Publish(t, outage)
	early := with(`"nbf":4102444800`, secondKey)
	s := newSite(t, &remotetest.Disk{Files: map[string]string{
		keyDirectory.StorageKey(p.URL): `{"version":1,"fetched":"2026-01-02T03:04:05Z","keys":[` + firstKey.JWK() + "," + early + `]}`,
	}}, agentAt(p))
	s.want(t, s.signedBy(firstKey), nil)
	s.want(t, s.signedBy(secondKey), errUnknownKey)
}

func TestUnknownKeysCauseFewDownloads(t *testing.T) {
	s, p := readySite(t, firstKey.JWK())
	for minute := range int32(3) {
		for i := range 50 {
			s.visit(s.signedBy(signaturetest.NewKey(fmt.Sprint(i))))
		}
		p.WantDownloads(t, 1+recheckBurst+minute)
		s.Advance(recheckInterval)
		s.Checker = New(s.opts) // a reload does not renew the allowance
	}
}

func TestKeysOutlastAnOutageAndARestart(t *testing.T) {
	p, disk := remotetest.Publish(t, publishing(with(`"kid":"one"`, firstKey), `{"kty":"other"}`)), &remotetest.Disk{}
	s := newSite(t, disk, agentAt(p))
	s.visit(s.signedBy(firstKey))
	p.Serve(outage)
	for _, s := range []*site{s, newSite(t, disk, agentAt(p))} {
		s.Advance(2 * remote.Lifetime)
		s.want(t, s.signedBy(firstKey), nil)
		s.want(t, s.signedBy(firstKey), nil)
	}
	p.WantDownloads(t, 3)

	key := keyDirectory.StorageKey(p.URL)
	want := `{"version":1,"fetched":"2026-01-02T03:04:05Z","keys":[` + with(`"kid":"one"`, firstKey) + `]}`
	if got := disk.Files[key]; got != want || !strings.HasPrefix(key, "robots/keys/") {
		t.Errorf("stored %s at %s, want %s", got, key, want)
	}
}

func TestDirectoryIsNotFollowedElsewhere(t *testing.T) {
	target := remotetest.Publish(t, publishing(firstKey.JWK()))
	s := newSite(t, nil, agentAt(remotetest.Publish(t, http.RedirectHandler(target.URL, http.StatusFound).ServeHTTP)))
	s.visit(s.signedBy(firstKey))
	s.want(t, s.signedBy(firstKey), errUnknownKey)
	target.WantDownloads(t, 0)
}
