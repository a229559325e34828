package replay_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/cli/replay"
)

func TestFamilyOfAURL(t *testing.T) {
	for uri, want := range map[string]string{
		"/":                    "/",
		"/2026/05/page12.html": "/*/*/page*.html",
		"/song7.mp3":           "/song*.mp3",
		"/commit/3fa85f6":      "/commit/*",
		"/commit/deadbeefcafe": "/commit/*",
		"/cafe/faded":          "/cafe/faded",
		"/u/3fa85f64-abcd-4562-b3fc-2c963f66afa6/edit": "/u/*/edit",
		"/s/Zm9vYmFyYmF6cXV4MTIzNDU2":                  "/s/*",
		"/%C5%BC%20%4":                                 "/%C5%BC%20%4",
		"/a?z=1&b=x&z=2":                               "/a?b=*&z=*",
		"/a?p=x.git;a=log":                             "/a?a=*&p=*",
		"/a?f%5B0%5D=x&f%5B1%5D=":                      "/a?f%5B*%5D=*",
		"/a?":                                          "/a",
	} {
		if got := run(t, get(firefox, uri)).Families; len(got) != 1 || got[0].Family != want {
			t.Errorf("%s is in %+v, want %s", uri, got, want)
		}
	}
}

func TestFamiliesAreCountedAmongManyRareOnes(t *testing.T) {
	var log strings.Builder
	for i := range 6000 {
		log.WriteString(from(nthAddress(i%30), taking("0.500", get(firefox, fmt.Sprintf("/private/%d?x=1", i%200)))))
		log.WriteString(get(firefox, "/wiki/"+strings.Map(func(r rune) rune { return r - '0' + 'k' }, fmt.Sprint(i))))
	}
	want := replay.Family{
		Family: "/private/*?x=*", Cost: replay.Cost{Requests: 6000, Bytes: 600_000, ServerTime: 3000e6},
		URLs: 200, Addresses: 30, Disallowed: true, DisallowedRequests: 6000,
	}
	if got := run(t, log.String()).Families; got[0] != want {
		t.Errorf("got %+v, want %+v", got[0], want)
	}
}

func TestOneHeavyRequestIsListedAmongManyBusierOnes(t *testing.T) {
	var crowd strings.Builder
	for i := range 12_000 {
		crowd.WriteString(strings.Repeat(from(nthAddress(i), taking("0.010", get(firefox, fmt.Sprint("/", i)))), 2))
	}
	heavy := from("192.0.2.1", strings.Replace(get(firefox, "/backup.tar"), " 100 ", " 4000000000 ", 1)) + from("192.0.2.2", taking("900.000", get(firefox, "/slow")))
	for name, log := range map[string]string{"first": heavy + crowd.String(), "last": crowd.String() + heavy} {
		s := run(t, log)
		for addr, path := range map[string]string{"192.0.2.1": "/backup.tar", "192.0.2.2": "/slow"} {
			if !slices.ContainsFunc(s.Addresses.Rows, func(a replay.Address) bool { return a.Address == addr && a.Path == path }) ||
				!slices.ContainsFunc(s.URLs.Rows, func(u replay.URL) bool { return u.Path == path }) ||
				!slices.ContainsFunc(s.Families, func(f replay.Family) bool { return f.Family == path }) {
				t.Errorf("when it comes %s, a table lacks the request from %s for %s", name, addr, path)
			}
		}
	}
}

func TestNamesThatAreSeenOnceMakeOneRowAndASwarm(t *testing.T) {
	var log strings.Builder
	for i := range 5000 {
		log.WriteString(get(fmt.Sprintf("Site%dBot/1.0", i), []string{"/private/", "/"}[i%2]))
	}
	s := run(t, log.String()+strings.Repeat(get(foobot, "/private/"), 2))
	if len(s.Clients) != 2 || s.Clients[0].Requests != 5000 || s.Clients[0].Refused != 2500 || len(s.Doubtful) != 1 || s.Doubtful[0].Name != "FooBot" {
		t.Errorf("got %d clients, the first %+v, and %d doubts", len(s.Clients), s.Clients[0], len(s.Doubtful))
	}
	if len(s.Swarms) == 0 || !strings.Contains(fmt.Sprint(s.Swarms[0].Signs), "made up") || strings.Contains(s.Config, "disallow /$") {
		t.Errorf("got the swarms %+v", s.Swarms)
	}
}

func TestALargeFamilysCountsAreClose(t *testing.T) {
	var log strings.Builder
	for i := range 6000 {
		log.WriteString(from(nthAddress(i%500), get(firefox, fmt.Sprint("/item/", i%3000))))
	}
	if got := run(t, log.String()).Families[0]; got.Addresses != 500 || got.URLs < 2850 || got.URLs > 3150 {
		t.Errorf("got %+v, want 500 addresses and about 3,000 URLs", got)
	}
}
