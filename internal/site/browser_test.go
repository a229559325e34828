package site

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/internal/policy"
)

// A user is a browser's store of cookies. It follows the rules that browsers have for SameSite and for referrers.
type user struct {
	site   *testSite
	https  bool                // it sends Fetch Metadata
	jar    []*http.Cookie      // oldest first; nil if it keeps none
	mangle func(*http.Request) // what a proxy on the way does
}

func (s *testSite) user() *user { return &user{site: s, https: true, jar: []*http.Cookie{}} }

// The ways to come to a URL, as Sec-Fetch-Site names them.
const (
	typed   = "none"
	clicked = "same-origin"
	linked  = "cross-site"
)

// A tab shows the answer to its last request.
type tab struct {
	*trip
	user   *user
	target string
}

func (u *user) send(method, target, from, referrer, body string) tab {
	r := newRequest(method, browser, target, "Accept", "text/html")
	r.Body, r.ContentLength = io.NopCloser(strings.NewReader(body)), int64(len(body))
	if body != "" {
		r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	if u.https {
		r.Header.Set("Sec-Fetch-Site", from)
		r.Header.Set("Sec-Fetch-Mode", "navigate")
	}
	if referrer != "" {
		r.Header.Set("Referer", referrer)
	}
	for _, cookie := range u.jar {
		if from != linked || cookie.SameSite == 0 || cookie.SameSite == http.SameSiteLaxMode && method == http.MethodGet {
			r.AddCookie(cookie)
		}
	}
	if u.mangle != nil {
		u.mangle(r)
	}
	got := u.site.do(r)
	for _, cookie := range got.cookies() {
		u.keep(cookie)
	}
	return tab{got, u, target}
}

func (u *user) keep(cookie *http.Cookie) {
	if u.jar == nil {
		return
	}
	if u.jar = slices.DeleteFunc(u.jar, func(old *http.Cookie) bool { return old.Name == cookie.Name }); cookie.MaxAge >= 0 {
		u.jar = append(u.jar, cookie)
	}
}

func (u *user) signIn() *user {
	u.keep(&http.Cookie{Name: "session", Value: "ann", SameSite: http.SameSiteStrictMode})
	return u
}

func (u *user) open(target, from string) tab {
	return u.send(http.MethodGet, target, from, map[string]string{clicked: "http://" + shop + "/list", linked: "http://other.example/"}[from], "")
}

var hiddenField = regexp.MustCompile(`type="hidden" name="([^"]+)" value="([^"]+)"`)

func (t tab) form() string {
	form := url.Values{}
	for _, field := range hiddenField.FindAllStringSubmatch(t.Body.String(), -1) {
		form.Set(field[1], field[2])
	}
	return form.Encode()
}

func (t tab) referrer() string {
	if t.Header().Get("Referrer-Policy") == "no-referrer" {
		return ""
	}
	return "http://" + shop + t.target
}

// submit presses the button, and follows no redirect.
func (t tab) submit() tab {
	t.user.site.w.t.Helper()
	if t.form() == "" {
		t.user.site.w.t.Errorf("%s: got %d (%s), and no button", t.target, t.Code, t.Cause)
	}
	return t.user.send(http.MethodPost, t.target, clicked, t.referrer(), t.form())
}

// press presses the button, and follows the redirect that it must get.
func (t tab) press() tab {
	t.user.site.w.t.Helper()
	t.submit().is(http.StatusSeeOther)
	return t.user.send(http.MethodGet, t.target, clicked, t.referrer(), "")
}

func (t tab) is(status int) tab {
	t.user.site.w.t.Helper()
	if t.Code != status {
		t.user.site.w.t.Errorf("%s: got %d (%s), want %d", t.target, t.Code, t.Cause, status)
	}
	return t
}

func (t tab) because(cause policy.Cause) tab {
	t.user.site.w.t.Helper()
	if t.Cause != cause {
		t.user.site.w.t.Errorf("%s: the cause is %s, want %s", t.target, t.Cause, cause)
	}
	return t
}

// shows checks what sessions answered.
func (t tab) shows(want string) tab {
	t.user.site.w.t.Helper()
	if got := t.is(http.StatusOK).Body.String(); got != want {
		t.user.site.w.t.Errorf("%s:\n got %.200s\nwant %s", t.target, got, want)
	}
	return t
}

// sessions is an origin that says how it was asked, and whose login page starts a session for whoever has none.
func sessions(w http.ResponseWriter, r *http.Request) {
	session, err := r.Cookie("session")
	if err != nil {
		session = &http.Cookie{Name: "session", Value: "guest", SameSite: http.SameSiteStrictMode}
	}
	if err != nil && strings.HasSuffix(r.URL.Path, "/login") {
		http.SetCookie(w, session)
	}
	_, _ = fmt.Fprintf(w, "%s by %s, from %q with %q", r.Method, session.Value, r.Header.Get("Sec-Fetch-Site"), r.Referer())
}
