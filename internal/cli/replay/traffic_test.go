package replay_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

const week = 7 * 24 * 3600

// A traffic is a week's log of a made-up site, which tests add visitors to.
type traffic struct {
	*rand.Rand
	lines []logLine

	cdn       bool // has the styles and images
	noReferer bool // the log's format has no such field, and no times
}

type logLine struct {
	second                    int
	addr, uri, referer, agent string
	status                    int
	isSwarm                   bool
}

// A urls makes the URLs of one part of a site.
type urls func(r *rand.Rand) string

// shaped fills in # with a number under 100,000, @ with a word, and ^ with a hash.
func shaped(shapes ...string) urls {
	return func(r *rand.Rand) string {
		var b strings.Builder
		for _, c := range shapes[r.IntN(len(shapes))] {
			switch c {
			case '#':
				fmt.Fprint(&b, r.IntN(100_000))
			case '@':
				b.WriteString(word(r))
			case '^':
				fmt.Fprintf(&b, "%016x%016x%08x", r.Uint64(), r.Uint64(), r.Uint32())
			default:
				b.WriteRune(c)
			}
		}
		return b.String()
	}
}

func word(r *rand.Rand) string {
	letters := make([]byte, 6)
	for i := range letters {
		letters[i] = byte('g' + r.IntN(20))
	}
	return string(letters)
}

// among limits a part of a site to n URLs.
func among(n int, all urls) urls {
	return func(r *rand.Rand) string { return all(rand.New(rand.NewPCG(7, r.Uint64N(uint64(n))))) }
}

// An agents makes User-Agent headers.
type agents func(r *rand.Rand) string

func chromes(n int) agents {
	return func(r *rand.Rand) string {
		return fmt.Sprintf("Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/%d.0.0.0 Safari/537.36", 140-r.IntN(n))
	}
}

func named(shapes ...string) agents { return agents(shaped(shapes...)) }

func (t *traffic) address() string {
	return fmt.Sprintf("2001:db8:%x:%x::1", t.IntN(1<<16), t.IntN(1<<16))
}

// A crowd is visitors of one kind.
type crowd struct {
	visitors    int
	pages       urls
	landing     urls     // their first page, if that is not one of pages
	agents      agents   // 60 browsers by default
	referers    []string // of their first request; none by default
	each        int      // the most pages that one opens
	from        int      // the second of the week at which they start
	status      int
	cached      bool // they load no styles or images
	neverClicks bool // every request has their first Referer
	isSwarm     bool
}

func people(visitors int, pages urls) crowd {
	return crowd{visitors: visitors, pages: pages, each: 4, referers: []string{"-", "https://search.example/"}}
}

// clickers are people who arrive at an article, and click their way to other pages.
func clickers(visitors int, pages urls) crowd {
	return people(visitors, pages).with(func(c *crowd) { c.landing = articles })
}

func swarm(visitors int, pages urls, agents agents, from int) crowd {
	return crowd{visitors: visitors, pages: pages, agents: agents, from: from, cached: true, isSwarm: true}
}

func (c crowd) with(change func(*crowd)) crowd {
	change(&c)
	return c
}

func (t *traffic) add(c crowd) {
	if c.agents == nil {
		c.agents = chromes(60)
	}
	for range c.visitors {
		l := logLine{second: c.from + t.IntN(week-c.from), addr: t.address(), agent: c.agents(t.Rand), referer: "-", isSwarm: c.isSwarm}
		if c.referers != nil {
			l.referer = c.referers[t.IntN(len(c.referers))]
		}
		for page := range 1 + t.IntN(max(c.each, 1)) {
			l.uri, l.status, l.second = c.pages(t.Rand), cmp.Or(c.status, 200), l.second+page
			if page == 0 && c.landing != nil {
				l.uri = c.landing(t.Rand)
			}
			t.lines = append(t.lines, l)
			if c.referers != nil && !c.neverClicks {
				l.referer = "https://site.example" + l.uri
			}
			if page == 0 && !c.cached && !t.cdn {
				for _, l.uri = range []string{"/site.css", fmt.Sprintf("/img/%d.png", t.IntN(500))} {
					t.lines = append(t.lines, l)
				}
			}
		}
	}
}

func (t *traffic) String() string {
	slices.SortStableFunc(t.lines, func(a, b logLine) int { return a.second - b.second })
	var b strings.Builder
	if t.noReferer {
		b.WriteString("#Fields: date time c-ip cs-method cs-uri cs(User-Agent) sc-status sc-bytes\n")
	}
	for _, l := range t.lines {
		when := noon.Add(time.Duration(l.second) * time.Second)
		if t.noReferer {
			fmt.Fprintf(&b, "%s %s GET %s %q %d 20000\n", when.Format(time.DateTime), l.addr, l.uri, l.agent, l.status)
		} else {
			fmt.Fprintf(&b, "%s - - [%s] %q %d 20000 %q %q 0.100\n", l.addr, when.Format(apacheTime), "GET "+l.uri+" HTTP/1.1", l.status, l.referer, l.agent)
		}
	}
	return b.String()
}
