package integration

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

// fields is a JSON object.
type fields map[string]any

// A driver works one tab of a real browser, and waits for no page.
type driver interface {
	// evaluate returns a script's last value, which is a string or the promise of one, or else what it threw.
	evaluate(script string) (string, error)
	enter(url string)
	reload()
	tabAndEnter()
	// sibling opens another tab, which shares this one's cookies.
	sibling() driver
}

// A tab is what a person does and sees, in any browser.
type tab struct {
	driver
	t         *testing.T
	downloads string // the folder
}

func (p tab) another() tab { return tab{p.sibling(), p.t, p.downloads} }

func (p tab) eval(script string) string {
	p.t.Helper()
	value, err := p.evaluate(script)
	expect.NoError(p.t, err)
	return value
}

// navigate does something that leads to a new page, and waits until that has loaded.
func (p tab) navigate(act func()) tab {
	p.t.Helper()
	mark := "'" + rand.Text() + "'"
	p.eval("document.mark = " + mark)
	act()
	// Firefox shows a blank page on the way from one site to another.
	p.await("document.mark != " + mark + " && location != 'about:blank' && document.readyState == 'complete'")
	return p
}

func (p tab) await(condition string) {
	p.t.Helper()
	expect.Eventually(p.t, condition, func() bool {
		value, _ := p.evaluate("(async () => String(" + condition + "))()") // it fails while one page gives way to the next
		return value == "true"
	})
}

// open goes to a URL as if it were typed.
func (p tab) open(url string) tab {
	p.t.Helper()
	return p.navigate(func() { p.enter(url) })
}

// run runs a script that leads to a new page.
func (p tab) run(script string) tab {
	p.t.Helper()
	return p.navigate(func() { p.eval(script) })
}

// follow clicks a link to a URL.
func (p tab) follow(url string) tab {
	p.t.Helper()
	return p.run(clickOnLink(fmt.Sprintf("href=%q", url)))
}

func clickOnLink(attributes string) string {
	return fmt.Sprintf("document.body.insertAdjacentHTML('afterbegin', %q); document.links[0].click()", "<a "+attributes+">link</a>")
}

func (p tab) click(selector string) tab {
	p.t.Helper()
	return p.run(fmt.Sprintf("document.querySelector(%q).click()", selector))
}

// press presses the challenge's button by keyboard alone.
func (p tab) press() tab {
	p.t.Helper()
	return p.isAsked().navigate(p.tabAndEnter)
}

func (p tab) reloaded() tab {
	p.t.Helper()
	return p.navigate(p.reload)
}

func (p tab) isAsked() tab {
	p.t.Helper()
	return p.shows(challengeTitle)
}

// shows ends the test unless the page's text has every part.
func (p tab) shows(parts ...string) tab {
	p.t.Helper()
	if text := p.eval("document.body.innerText") + "\n"; !containsAll(text, parts) {
		p.t.Fatalf("want %q at %s, which shows: %s", parts, p.eval("location.href"), clip(strings.Join(strings.Fields(text), " ")))
	}
	return p
}

func (p tab) isAt(url string) tab {
	p.t.Helper()
	if got := p.eval("location.href"); got != url {
		p.t.Errorf("the browser is at %s, want %s", got, url)
	}
	return p
}
