package challenge

import (
	"encoding/base64"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/expect"
	"github.com/caddyrobots/caddy-robots/internal/policy"
)

const (
	shop  = "shop.example"
	month = 30 * 24 * time.Hour
)

var (
	start   = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	monthly = &policy.Challenge{Remember: month}
	testKey = NewKey([]byte("secret"))
)

func passFor(k *Key, host string) string { return k.pass(Visit{Host: host, Now: start}, monthly).Value }

func admits(v Visit) bool { return !testKey.passEnds(v).IsZero() }

func TestAdmits(t *testing.T) {
	good, name := passFor(testKey, shop), passCookie+"="
	// The signature stays, and the host that it covers changes.
	raw, err := base64.URLEncoding.DecodeString(passFor(testKey, "evil.example"))
	expect.NoError(t, err)
	encode := base64.URLEncoding.EncodeToString
	edited := encode([]byte(strings.Replace(string(raw), encode([]byte("evil.example")), encode([]byte(shop)), 1)))
	if edited == encode(raw) {
		t.Fatal("the pass does not hold its host")
	}
	for _, tt := range []struct {
		name, cookie string
		age          time.Duration
		https, want  bool
	}{
		{name: "a new pass", cookie: name + good, want: true},
		{name: "among other cookies, odd ones too", cookie: `a={"b": 1}; ż; ` + name + good + "; c=d", want: true},
		{name: "in quotes", cookie: name + `"` + good + `"`, want: true},
		{name: "after a stale one", cookie: name + "old; " + name + good, want: true},
		{name: "in its last moment", cookie: name + good, age: month - time.Millisecond, want: true},
		{name: "from a server whose clock is ahead", cookie: name + good, age: -time.Hour, want: true},
		{name: "over HTTPS", cookie: "__Host-" + name + good, https: true, want: true},
		{name: "over HTTPS without the prefix", cookie: name + good, https: true},
		{name: "expired", cookie: name + good, age: month},
		{name: "none"},
		{name: "empty", cookie: name},
		{name: "made up", cookie: name + "1"},
		{name: "cut short", cookie: name + good[:len(good)-4]},
		{name: "edited", cookie: name + edited},
		{name: "another key's", cookie: name + passFor(NewKey([]byte("other")), shop)},
		{name: "another host's", cookie: name + passFor(testKey, "www."+shop)},
		{name: "oversized", cookie: name + good + strings.Repeat("A", 1<<20)},
		{name: "after more than are checked", cookie: strings.Repeat(name+"x; ", maxPasses) + name + good},
	} {
		t.Run(tt.name, func(t *testing.T) {
			v := Visit{Host: shop, HTTPS: tt.https, Header: header("Cookie", tt.cookie), Now: start.Add(tt.age)}
			if got := admits(v); got != tt.want {
				t.Errorf("got %t", got)
			}
		})
	}
}

func TestAPassForADomain(t *testing.T) {
	c := &policy.Challenge{Remember: month, Domain: shop}
	for _, tt := range []struct {
		pressed, domain string
		admitted, asked []string
	}{
		{"wiki." + shop, shop, []string{shop, "wiki." + shop, "a.b." + shop}, []string{"evil" + shop, "example", shop + ".evil"}},
		{shop, shop, []string{shop, "wiki." + shop}, nil},
		{"work" + shop, "", []string{"work" + shop}, []string{shop, "a.work" + shop}},
	} {
		for _, https := range []bool{false, true} {
			pass := testKey.pass(Visit{Host: tt.pressed, HTTPS: https, Now: start}, c)
			if pass.Domain != tt.domain || pass.Domain != "" && strings.HasPrefix(pass.Name, "__Host-") {
				t.Errorf("a browser would not share, or not keep, %s", pass)
			}
			for _, host := range slices.Concat(tt.admitted, tt.asked) {
				v := Visit{Host: host, HTTPS: https, Header: header("Cookie", pass.Name+"="+pass.Value), Now: start}
				if admits(v) != slices.Contains(tt.admitted, host) {
					t.Errorf("after a press on %s, %s admits it: %t", tt.pressed, host, admits(v))
				}
			}
		}
	}
}

func TestTheLongestHostGetsAPass(t *testing.T) {
	host := strings.Repeat("a", 253)
	if !admits(Visit{Host: host, Header: header("Cookie", passCookie+"="+passFor(testKey, host)), Now: start}) {
		t.Error("its pass does not work")
	}
}

// Browsers keep passes across an upgrade, and a fleet runs two releases for a while.
func TestAPassOfVersion1StillWorks(t *testing.T) {
	const pass = "MTc5ODI3ODYyMXxjMmh2Y0M1bGVHRnRjR3hsSURFM056UTVNVFV5TURBd01EQT18b67WpuGTrT67TpiUEr_gx_teaE52MkXBabmJg9vVC2k="
	if !admits(Visit{Host: shop, Header: header("Cookie", "caddy-robots-pass="+pass), Now: start}) {
		t.Errorf("it is refused; a new one is %s", passFor(testKey, shop))
	}
}

// A page can stay open in a tab across an upgrade.
func TestAFormTokenOfVersion1StillWorks(t *testing.T) {
	const token = "MTc5ODYyNDQ4OHxNVGMzTWpNeU16SXdNREF3TUNBZ2MxSTBhaUE9fA87fN9nplxahCk_ntWQb_U9WV8Ea_svr0OGJXxUGPHv"
	arrival, ok := testKey.unseal(Visit{Host: shop, URI: "/diff?a=1"}, token)
	if !ok || !arrival.at.Equal(start) || !arrival.isElsewhere() || !arrival.cameWith("lax") || arrival.cameWith("strict") {
		t.Errorf("got %+v, %t", arrival, ok)
	}
}

func TestCookieAttributes(t *testing.T) {
	for https, want := range map[bool][]string{
		false: {
			"caddy-robots-pass=; Path=/; Expires=Tue, 31 Mar 2026 00:00:00 GMT; Max-Age=2592000; HttpOnly; SameSite=Lax",
			"caddy-robots-probe-=; Path=/; HttpOnly; SameSite=Lax",
		},
		true: {
			"__Host-caddy-robots-pass=; Path=/; Expires=Tue, 31 Mar 2026 00:00:00 GMT; Max-Age=2592000; HttpOnly; Secure; SameSite=Lax",
			"__Host-caddy-robots-probe-=; Path=/; HttpOnly; Secure; SameSite=Lax",
		},
	} {
		v := Visit{Host: shop, HTTPS: https, Now: start}
		for i, cookie := range []*http.Cookie{testKey.pass(v, monthly), v.cookie(probeCookie, "")} {
			if cookie.Value = ""; cookie.String() != want[i] {
				t.Errorf("\n got %s\nwant %s", cookie, want[i])
			}
		}
	}
}
