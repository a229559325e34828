package floodtest

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

// A step is one request. In its path, as in a User-Agent, {n} stands for the visit's number.
type step struct {
	method, path, form string
	headers            []string // name, value, name…
}

func get(path string, headers ...string) []step { return []step{{http.MethodGet, path, "", headers}} }

func post(path, form string, headers ...string) []step {
	return []step{{http.MethodPost, path, form, slices.Concat(headers, []string{"Content-Type", "application/x-www-form-urlencoded"})}}
}

func numbered(text string, n int) string { return strings.ReplaceAll(text, "{n}", strconv.Itoa(n)) }

// A reaction is what a client does when it gets the button.
type reaction int

const (
	givesUp reaction = iota
	presses
	asksTwice
)

type site struct {
	url       string
	transport http.RoundTripper
}

type client struct {
	site
	agent, address string
	jar            http.CookieJar
}

// networks counts the /48s that have been given out, so that cases which run side by side share none.
var networks atomic.Uint32

func (s site) newClient(agent string) *client {
	jar, _ := cookiejar.New(nil) // it never fails
	n := networks.Add(1)
	return &client{s, agent, fmt.Sprintf("3fff:%x:%x::1", n>>16, n&0xffff), jar}
}

// A visit is how some steps went.
type visit struct {
	took  time.Duration
	held  time.Duration // the most by which one step took longer than its cost
	asked bool
	err   error
}

var hiddenField = regexp.MustCompile(`type="hidden" name="([^"]+)" value="([^"]+)"`)

// visit takes the steps in turn until one fails. It reacts to the button only once.
func (c *client) visit(ctx context.Context, steps []step, ifAsked reaction, n int) (v visit) {
	for _, s := range steps {
		s.path = numbered(s.path, n)
		start := time.Now()
		status, body, err := c.send(ctx, s)
		if form := formIn(body); form != "" && !v.asked {
			v.asked = true
			switch {
			case ifAsked == presses && slices.Contains(s.headers, acceptHTML): // nobody sees a button in a style sheet
				status, body, err = c.send(ctx, post(s.path, form, slices.Concat(s.headers, []string{"Referer", s.path})...)[0])
			case ifAsked == asksTwice:
				status, body, err = c.send(ctx, s)
			}
		}
		took := time.Since(start)
		u, _ := url.Parse(s.path) // the paths are our own
		wait, work := cost(u)
		v.took, v.held = v.took+took, max(v.held, took-wait-work)
		if v.err = err; err == nil && (status != http.StatusOK || body != bodyOf(s.method, u)) {
			v.err = fmt.Errorf("%s %s got %d", s.method, u.Path, status)
		}
		if v.err != nil {
			break
		}
	}
	return v
}

// formIn returns what a press of the button in a page would send, or "" if there is none.
func formIn(page string) string {
	form := url.Values{}
	for _, field := range hiddenField.FindAllStringSubmatch(page, -1) {
		form.Set(field[1], field[2])
	}
	return form.Encode()
}

func (c *client) send(ctx context.Context, s step) (status int, body string, err error) {
	req, err := http.NewRequestWithContext(ctx, s.method, c.url+s.path, strings.NewReader(s.form))
	if err != nil {
		return 0, "", err
	}
	req.Header.Set("X-Forwarded-For", c.address)
	req.Header.Set("User-Agent", c.agent)
	for pair := range slices.Chunk(s.headers, 2) {
		req.Header.Set(pair[0], pair[1])
	}
	if page := req.Referer(); page != "" {
		req.Header.Set("Referer", c.url+page)
	}
	resp, err := (&http.Client{Transport: c.transport, Jar: c.jar}).Do(req)
	if err != nil {
		return 0, "", err
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	return resp.StatusCode, string(text), err
}

// InProcess is a RoundTripper that calls a handler with no network. The request's RemoteAddr is its forwarded address.
// When a client hangs up, the request's context ends, and the handler may go on.
type InProcess struct{ http.Handler }

// RoundTrip implements http.RoundTripper.
func (p InProcess) RoundTrip(req *http.Request) (*http.Response, error) {
	r := httptest.NewRequestWithContext(req.Context(), req.Method, req.URL.RequestURI(), req.Body)
	r.Host, r.Header, r.ContentLength = req.URL.Host, req.Header.Clone(), req.ContentLength
	r.RemoteAddr = net.JoinHostPort(req.Header.Get("X-Forwarded-For"), "4000")
	w, done := httptest.NewRecorder(), make(chan struct{})
	go func() {
		defer close(done)
		p.ServeHTTP(w, r)
	}()
	select {
	case <-done:
		return w.Result(), nil
	case <-req.Context().Done():
		return nil, req.Context().Err()
	}
}
