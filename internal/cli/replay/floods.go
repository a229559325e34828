package replay

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/cli/accesslog"
	"github.com/caddyrobots/caddy-robots/internal/printable"
)

// A Flood is a stretch of time in which the origin was full, as this module wrote in Caddy's log.
type Flood struct {
	Began time.Time `json:"began"`
	Ended time.Time `json:"ended"`

	// These describe the party that crowded the origin.
	Who      string `json:"who"`
	Requests int64  `json:"requests"`
	Stopped  int64  `json:"stopped"` // kept from the origin
	Family   string `json:"family"`
	Header   string `json:"header"`

	Hurt    bool     `json:"hurt"`
	Parties []Party  `json:"parties"` // the four that must not notice, and any other that came
	Advice  []string `json:"advice"`  // empty if there is nothing to do
}

// A Party is what the requests of one kind of client met in a Flood.
type Party struct {
	Who         string     `json:"who"`
	Requests    int64      `json:"requests"`
	Waited      int64      `json:"waited"`
	Asked       int64      `json:"asked"`       // to press the button
	TurnedAway  int64      `json:"turned_away"` // with no button
	LongestWait ServerTime `json:"longest_wait_seconds"`
	Hurt        bool       `json:"hurt"`

	crowded int64 // requests that waited long, or got no place
	stopped int64 // requests that were kept from the origin, for any cause
}

// The parties. Those up to monitors must not notice a flood.
const (
	regulars = iota
	pressers
	searchEngines
	monitors
	newBrowsers
	otherCrawlers
	otherPrograms
)

var partyNames = [...]string{"regulars", "newcomers who pressed", "search engines", "monitors", "new browsers", "other crawlers", "other programs"}

type parties [len(partyNames)]Party

func (p *Party) add(other Party) {
	p.Requests += other.Requests
	p.Waited += other.Waited
	p.Asked += other.Asked
	p.TurnedAway += other.TurnedAway
	p.crowded += other.crowded
	p.stopped += other.stopped
	p.LongestWait = max(p.LongestWait, other.LongestWait)
}

func (p *parties) add(other *parties) {
	for i := range p {
		p[i].add(other[i])
	}
}

const (
	crowdedWait = time.Second     // as in capacity's own test for a crowd
	hurtfulWait = 5 * time.Second // at which people give up, and monitors time out
	floodGap    = time.Minute     // of calm, which ends a flood
	minFlood    = 10              // long waits, if nobody was turned away
	maxFloods   = 100
	floodSample = 100 // crowded requests
)

type flood struct {
	began, ended time.Time
	parties      parties
	later        parties // since it ended; they count if it goes on
	sample       reservoir
}

func (f *flood) isNear(from, to time.Time) bool {
	return from.Sub(f.ended) <= floodGap && f.began.Sub(to) <= floodGap
}

func (f *flood) matters() bool {
	return f.sample.seen >= minFlood || slices.ContainsFunc(f.parties[:], func(p Party) bool { return p.Asked+p.TurnedAway > 0 })
}

func (f *flood) stretch(from, to time.Time) {
	f.began = slices.MinFunc([]time.Time{f.began, from}, time.Time.Compare)
	f.ended = slices.MaxFunc([]time.Time{f.ended, to}, time.Time.Compare)
}

type floodTable struct {
	floods    []*flood
	passes    map[passKey]bool // the log shows a pass only where it decides
	random    *rand.Rand
	forgotten int64
}

type passKey struct {
	sender
	*identity
}

func (t *floodTable) partyOf(req *accesslog.Request, c *identity) uint8 {
	switch h := req.Handled; {
	case c.Entry != nil && c.Entry.Major:
		return searchEngines
	case c.Category == crawler.Monitor:
		return monitors
	case c.Kind() == crawler.Crawler:
		return otherCrawlers
	case h.Visitor == "regular":
		return regulars
	case hadPass(h):
		if len(t.passes) == maxVisitors {
			clear(t.passes)
		}
		t.passes[passKey{senderOf(req.Addr), c}] = true
		return pressers
	case h.Action != "challenge" && t.passes[passKey{senderOf(req.Addr), c}]:
		return pressers
	case c.isBrowser():
		return newBrowsers
	}
	return otherPrograms
}

func (t *floodTable) record(req *accesslog.Request, h hit) {
	handled := req.Handled
	if handled.Action == "" || handled.Observed || req.Time.IsZero() {
		return
	}
	h.party = t.partyOf(req, h.client)
	one := Party{Requests: 1, Waited: min(int64(handled.Waited), 1), LongestWait: ServerTime(handled.Waited.Microseconds())}
	// Nothing tells a newcomer's question from a scraper's, so the press stands for it.
	pressed := handled.Cause == "pressed" && h.party == pressers
	switch {
	case h.wasTurnedAway && handled.Action != "challenge":
		one.TurnedAway = 1
	case h.wasTurnedAway, pressed:
		one.Asked = 1
	}
	if handled.Action != "allow" {
		one.stopped = 1
	}
	// An entry is written when its request ends.
	from := req.Time.Add(-max(req.Duration, handled.Waited))
	to := from.Add(handled.Waited)
	i := slices.IndexFunc(t.floods, func(f *flood) bool { return f.isNear(from, to) })
	switch {
	case h.wasTurnedAway || handled.Waited >= crowdedWait:
		if i < 0 {
			i = t.open(from)
		}
		f := t.floods[i]
		one.crowded = 1
		f.later[h.party].add(one)
		f.parties.add(&f.later)
		f.later = parties{}
		f.stretch(from, to)
		f.sample.offer(h)
	case i < 0 || to.Before(t.floods[i].began):
	case from.After(t.floods[i].ended) && !pressed:
		t.floods[i].later[h.party].add(one)
	default:
		t.floods[i].parties[h.party].add(one)
	}
}

// open returns the index of a new flood. It makes room by forgetting the smallest.
func (t *floodTable) open(at time.Time) int {
	if len(t.floods) == maxFloods {
		least := slices.MinFunc(t.floods, func(a, b *flood) int { return cmp.Compare(a.sample.seen, b.sample.seen) })
		t.floods = slices.DeleteFunc(t.floods, func(f *flood) bool { return f == least })
		if least.matters() {
			t.forgotten++
		}
	}
	t.floods = append(t.floods, &flood{began: at, ended: at, sample: reservoir{size: floodSample, random: t.random}})
	return len(t.floods) - 1
}

// summary joins the parts of a flood that came from several logs, in any order.
func (t *floodTable) summary() []Flood {
	var joined []flood
	for _, f := range slices.SortedFunc(slices.Values(t.floods), func(a, b *flood) int { return a.began.Compare(b.began) }) {
		if len(joined) == 0 || !joined[len(joined)-1].isNear(f.began, f.ended) {
			joined = append(joined, *f)
			continue
		}
		last := &joined[len(joined)-1]
		last.stretch(f.began, f.ended)
		last.parties.add(&f.parties)
		last.sample.seen += f.sample.seen
		last.sample.hits = slices.Concat(last.sample.hits, f.sample.hits)
	}
	list := []Flood{}
	for _, f := range joined {
		if f.matters() {
			list = append(list, f.describe())
		}
	}
	return list
}

func (f *flood) describe() Flood {
	all := f.sample.hits
	cause := slices.MaxFunc(all, func(a, b *hit) int { return cmp.Compare(f.parties[a.party].crowded, f.parties[b.party].crowded) })
	members, most := all.where(func(h *hit) bool { return h.party == cause.party }), f.parties[cause.party]
	headers, _ := members.commonest(1, (*hit).header)
	out := Flood{
		Began: f.began.UTC().Truncate(time.Second), Ended: f.ended.UTC().Truncate(time.Second),
		Who: partyNames[cause.party], Requests: most.Requests, Stopped: most.stopped,
		Family: members.family(), Header: printable.Excerpt(headers[0]),
	}
	var hurt [len(partyNames)]bool
	for i, p := range f.parties {
		// The button is the newcomers' way in, and no harm to them.
		hurt[i] = i <= monitors && (p.TurnedAway > 0 || i == regulars && p.Asked > 0 || p.LongestWait.Seconds() >= hurtfulWait.Seconds())
		p.Who, p.Hurt, out.Hurt = partyNames[i], hurt[i], out.Hurt || hurt[i]
		if p.Requests > 0 || i <= monitors {
			out.Parties = append(out.Parties, p)
		}
	}
	advice := sentences{}
	advice.addIf(f.parties[newBrowsers].TurnedAway > 0 && !cause.site.hasChallenge, `Add "challenge", so that a new visitor can press a button and pass the crowd.`)
	advice.addIf(cause.party == searchEngines && !cause.site.Policy().Verify, `Add "verify", which refuses those that only claim a search engine's name.`)
	advice.addIf(hurt[monitors], `Add "exempt" with the address of your monitor.`)
	advice.addIf(hurt[regulars] || hurt[pressers] || hurt[searchEngines],
		`If the origin had room to spare, raise "capacity". If not, the status command says what uses its time.`)
	out.Advice = advice
	return out
}
