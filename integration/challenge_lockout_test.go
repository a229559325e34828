package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

// A scene is a person's tab, and the sites of a phpSite by one scheme.
type scene struct {
	tab
	sites  phpSite
	scheme string
}

func (s scene) site(uri string) string   { return s.sites.url(s.scheme, "site.test", uri) }
func (s scene) strict(uri string) string { return s.sites.url(s.scheme, "strict.test", uri) }
func (s scene) elsewhere() string        { return s.sites.url(s.scheme, "other.test", "/") }

// A lockout is a way in which the challenge could keep a person from a page, or sign them out.
type lockout struct {
	name  string
	steps func(scene)
}

func testLockouts(t *testing.T, sites phpSite, newTab func(*testing.T) tab, lockouts ...lockout) {
	for _, scheme := range schemes {
		for _, l := range lockouts {
			t.Run(scheme+"/"+l.name, func(t *testing.T) {
				c := *sites.caddy
				c.t = t
				l.steps(scene{newTab(t), phpSite{&c, sites.ports}, scheme})
			})
		}
	}
}

func TestNobodyIsLockedOutInChromium(t *testing.T) {
	t.Parallel()
	hash, _ := run(t, t.TempDir(), "hash-password", "--plaintext", "b", "--bcrypt-cost", "4")
	sites := startPHPSite(t, "log\n@writes {\npath /private/wiki\nnot method GET HEAD\n}\nbasic_auth @writes {\na "+hash+"\n}")
	b := startChromium(t)
	testLockouts(t, sites, func(t *testing.T) tab { return b.newTab(t, browser) },
		lockout{"a download", func(s scene) { s.download(0) }},
		lockout{"a password for writes", passwordForWrites},
		lockout{"a sandboxed frame", sandboxedFrame},
		lockout{"a small frame", smallFrame},
		lockout{"a link from elsewhere in a second tab", secondTab},
		lockout{"signing in before the press", signingIn},
		lockout{"a check against hotlinking", hotlinking},
		lockout{"a reload", reloading},
		lockout{"a form in a second tab", formInSecondTab},
		lockout{"a form with a strict session", formWithStrictSession},
		lockout{"a form after the owner's own page", formAfterOwnPage},
		lockout{"one press for a domain", pressForDomain},
	)
}

func TestNobodyIsLockedOutInFirefox(t *testing.T) {
	t.Parallel()
	b := startFirefox(t)
	testLockouts(t, startPHPSite(t, ""), b.newTab,
		lockout{"a download", func(s scene) { s.download(1) }}, // Firefox asks for a download as it does for a page
		lockout{"a link from elsewhere in a second tab", secondTab},
		lockout{"signing in before the press", signingIn},
		lockout{"a reload", reloading},
		lockout{"a form in a second tab", formInSecondTab},
		lockout{"a form with a strict session", formWithStrictSession},
		lockout{"a form after the owner's own page", formAfterOwnPage},
		lockout{"one press for a domain", pressForDomain},
	)
}

// download clicks a download link once for each challenge that is due, and once more for the file.
func (s scene) download(challenges int) {
	before, link := s.sites.challengeCounts(), clickOnLink("href=/private/export download="+s.scheme+"-export.txt")
	s.open(s.strict("/"))
	for range challenges {
		s.eval(link)
		s.await("(await (await fetch('/cookies')).text()).includes('caddy-robots-probe')")
	}
	s.eval(link)
	expect.Eventually(s.t, "the file", func() bool {
		names, _ := filepath.Glob(filepath.Join(s.downloads, s.scheme+"-*.txt"))
		return slices.ContainsFunc(names, func(name string) bool {
			data, _ := os.ReadFile(name) // the browser may be renaming it
			return string(data) == "exported"
		})
	})
	s.sites.wantChallenges(s.t, before, challengeCounts{asked: challenges})
}

// A headless browser cancels the prompt. The refusal takes the page's place in the history, so Back leads to the link.
func passwordForWrites(s scene) {
	s.open(s.elsewhere()).follow(s.site("/private/wiki")).press()
	s.sites.wantLog(1, "handled request", `"host":"site.test:`+s.sites.ports[s.scheme], `"status":401`)
	s.run("history.back()").isAt(s.elsewhere()).follow(s.site("/private/wiki")).shows("GET:/private/wiki")
}

// embed puts a frame on the page, and waits until that has loaded.
func (s scene) embed(attributes string) {
	s.eval(fmt.Sprintf("void (document.body.innerHTML = %q)", "<iframe "+attributes+` onload="this.loaded = true"></iframe>`))
	s.await("document.querySelector('iframe').loaded")
}

// Only over plain HTTP does a frame look like a page, and get asked.
func (s scene) frameIsAsked() bool { return s.scheme == "http" }

func sandboxedFrame(s scene) {
	// A script cannot look into this frame, so the access log says what it got.
	got := func(status string) {
		s.sites.wantLog(1, "handled request", `"uri":"/private/`+s.scheme+`"`, `"status":`+status)
	}
	frame := "sandbox src=/private/" + s.scheme
	s.open(s.site("/"))
	if s.frameIsAsked() {
		s.embed(frame)
		got("403")
		s.reloaded()
	}
	s.embed(frame)
	got("200")
}

func smallFrame(s scene) {
	s.open(s.site("/"))
	s.embed("width=300 height=150 style='position:fixed;top:0;left:0;border:0' src=/private/framed")
	if s.frameIsAsked() {
		var x, y, right, bottom int
		box := s.eval(`(r => [r.x + r.width / 2, r.y + r.height / 2, r.right, r.bottom].map(Math.ceil).join(' '))(
			frames[0].document.querySelector('[type=submit]').getBoundingClientRect())`)
		if _, err := fmt.Sscan(box, &x, &y, &right, &bottom); err != nil || right > 300 || bottom > 150 {
			s.t.Fatalf("the button's middle and its far corner are at %s", box)
		}
		for _, event := range []string{"mousePressed", "mouseReleased"} {
			s.do("Input.dispatchMouseEvent", fields{"type": event, "x": x, "y": y, "button": "left", "clickCount": 1})
		}
	}
	s.await("frames[0].document.body.innerText.includes('GET:/private/framed')")
}

func secondTab(s scene) {
	first := s.open(s.strict("/login")).follow("/private/a").isAsked()
	second := s.another().open(s.elsewhere()).follow(s.strict("/private/b")).isAsked()
	first.press().shows("GET:/private/a", "strict=1")
	second.press().shows("GET:/private/b", "strict=no", "referrer=no")
	second.click("a").shows("GET:/private/next", "strict=guest")
}

func signingIn(s scene) {
	first := s.open(s.elsewhere()).follow(s.site("/private/a")).isAsked()
	s.another().open(s.site("/login"))
	// Another site chose this URL, so it gets no strict cookie. The session is lax, and goes on.
	first.press().shows("GET:/private/a", "views=2", "strict=no", "referrer=no")
}

// savesForm submits the page's form, which the origin takes only with the token of the session that comes with it.
func (p tab) savesForm() { p.click("button").shows("saved=żółw & co") }

func formInSecondTab(s scene) {
	first := s.open(s.elsewhere()).follow(s.site("/private/a")).isAsked()
	second := s.another().open(s.elsewhere()).follow(s.site("/private/login")).isAsked()
	first.press().shows("views=1")
	second.press().shows("views=2").savesForm()
	first.savesForm()
}

func formWithStrictSession(s scene) {
	s.open(s.site("/?strict-session")).shows("views=1")
	s.open(s.elsewhere()).follow(s.site("/private/login?strict-session")).press().shows("views=1").savesForm()
}

func formAfterOwnPage(s scene) {
	s.open(s.elsewhere()).follow(s.sites.url(s.scheme, "own.test", "/private/login"))
	if size := s.eval("(b => String(b.offsetWidth >= 44 && b.offsetHeight >= 44))(document.querySelector('.caddy-robots-button'))"); size != "true" {
		s.t.Errorf("whether the button suits a finger: %s", size)
	}
	s.press().shows("views=2").savesForm() // the page's image has started the session
}

func pressForDomain(s scene) {
	s.open(s.sites.url(s.scheme, "a.club.test", "/private/a")).press().shows("GET:/private/a")
	s.open(s.sites.url(s.scheme, "b.club.test", "/private/b")).shows("GET:/private/b")
	s.open(s.site("/private/c")).isAsked()
}

func hotlinking(s scene) {
	s.open(s.strict("/")).follow("/private/a").press().shows("GET:/private/a", "referrer=strict.test")
}

func reloading(s scene) {
	s.open(s.strict("/login")).follow("/private/a").isAsked().reloaded().shows("GET:/private/a", "referrer=strict.test", "strict=1")
	s.click("a").isAsked() // it gave no pass
	s.open(s.elsewhere()).follow(s.strict("/private/delete")).isAsked().reloaded().shows("GET:/private/delete", "strict=no")
}
