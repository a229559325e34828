package site

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/capacity"
)

func withCapacity(places int) option {
	return func(o *Options) { o.Name, o.Policy.Capacity, o.Secret = shop, places, "secret" }
}

func withoutChallenge(o *Options) { o.Policy.Challenge = nil }

var (
	asPage  = []string{"Accept", "text/html"}
	asImage = []string{"Sec-Fetch-Site", "same-origin", "Sec-Fetch-Mode", "no-cors", "Sec-Fetch-Dest", "image"}
)

// A crowd keeps a world's origin full. The origin holds each URL that has "slow" in it until the test lets them all go.
type crowd struct {
	*world
	letGo    func()
	networks int
}

func newCrowd(t *testing.T) *crowd {
	released := make(chan struct{})
	c := &crowd{world: newWorld(t, ""), letGo: sync.OnceFunc(func() { close(released) })}
	c.handle(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.RequestURI, "slow") {
			<-released
		}
		sessions(w, r)
	})
	t.Cleanup(c.letGo)
	return c
}

func (c *crowd) open(options ...option) *testSite {
	return c.site(append([]option{withRules(noPrivate), withChallenge(), withCapacity(1)}, options...)...)
}

func (c *crowd) places() capacity.OriginStatus { return c.engine.Origins.Status()[0] }

// stranger returns a request from a network that has not been here.
func (c *crowd) stranger(method, agent, target string, headers ...string) *http.Request {
	c.networks++
	r := newRequest(method, agent, target, headers...)
	r.RemoteAddr = fmt.Sprintf("10.%d.%d.1:4000", c.networks/256, c.networks%256)
	return r
}

// begin sends a request, and returns once it has been answered or can go no further.
func begin(send func() *trip) <-chan *trip {
	done := make(chan *trip, 1)
	go func() { done <- send() }()
	time.Sleep(time.Microsecond)
	synctest.Wait()
	return done
}

func (c *crowd) send(s *testSite, agent, target string, headers ...string) <-chan *trip {
	r := c.stranger(http.MethodGet, agent, target, headers...)
	return begin(func() *trip { return s.do(r) })
}

// beBusy starts a spell for new browsers on allowed URLs, and leaves the only place taken.
func (c *crowd) beBusy(s *testSite) {
	c.send(s, browser, "/slow", asPage...)
	c.want(<-c.send(s, browser, "/", asPage...), http.StatusTooManyRequests, "busy")
}

func (c *crowd) want(got *trip, status int, cause string) {
	c.t.Helper()
	if got.Code != status || got.Cause.String() != cause {
		c.t.Errorf("%s: got %d (%s), want %d (%s)", got.live.RequestURI, got.Code, got.Cause, status, cause)
	}
}

func (c *crowd) wantPlaces(inUse, waiting int) {
	c.t.Helper()
	if st := c.places(); st.InUse != inUse || st.Waiting != waiting {
		c.t.Errorf("%d places are in use and %d wait, want %d and %d", st.InUse, st.Waiting, inUse, waiting)
	}
}
