// Package capacity limits how many requests are at an origin at one time, and says whose turn is next.
// A scraper can forge any header, but not those two things.
//
// A request that finds no place waits in a line with its own kind, and each free place
// goes to the next line in turn. So a swarm of any size gets one turn.
package capacity

import (
	"context"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"
)

const (
	maxLine    = 100
	maxWaiting = 2_000
)

// A Clock tells the time, and calls a function later unless it is stopped.
type Clock struct {
	Now       func() time.Time
	AfterFunc func(time.Duration, func()) (stop func() bool)
}

// SystemClock is the real one.
var SystemClock = Clock{time.Now, func(d time.Duration, f func()) func() bool { return time.AfterFunc(d, f).Stop }}

// A Kind is a kind of client.
type Kind uint8

// The kinds.
const (
	Other    Kind = iota
	Regular       // it has had its pass for a while
	Newcomer      // it has just pressed the button, or is trying again
	Named         // the catalogue knows it
	Browser       // it opens a page and has no pass, so it can be asked to press
	Part          // a page makes the request, in a browser with no pass
)

// patience is how long each kind waits. A Browser's is short, since the challenge gives it a better line.
var patience = [...]time.Duration{
	Other: 10 * time.Second, Regular: 30 * time.Second, Newcomer: 30 * time.Second,
	Named: 10 * time.Second, Browser: 2 * time.Second, Part: 10 * time.Second,
}

// A Line is shared by the requests that wait behind each other.
type Line struct {
	Kind       Kind
	Name       string // which Regular, or which Named client
	Disallowed bool
}

// side is the Line's index in what is kept apart for allowed and for disallowed URLs.
func (l Line) side() int {
	if l.Disallowed {
		return 1
	}
	return 0
}

// A Request asks for a place.
type Request struct {
	Line
	// Excuse says why the request is likely to cost the origin little, and so needs
	// no place. It is empty for most, and otherwise one of a few fixed texts.
	Excuse string
	URL    string // for the log
}

// Settings are a Queue's. Log is required.
type Settings struct {
	Places  int
	Observe bool // requests are counted, and none waits
	Log     *zap.Logger
}

// A Queue holds the places of one origin. It is safe for concurrent use.
type Queue struct {
	clock Clock

	mu       sync.Mutex
	settings Settings
	used     [2]int // by side
	lines    map[Line][]*waiter
	turns    []Line  // the keys of lines, with the next to be served first
	last     [2]Line // by side, the line that was served last
	waiting  int
	spells   [2]spell // by side
	excuses  map[string]*excuse
	usual    time.Duration // how long a place is held, on a moving average
	totals   Totals
}

// A waiter is a request in a line.
type waiter struct {
	Request
	came   time.Time
	stop   func() bool
	answer chan *Place // gets one value, which is nil if the request is turned away
}

// New returns a Queue with no places. Give it some with Configure.
func New(clock Clock) *Queue {
	return &Queue{clock: clock, lines: make(map[Line][]*waiter), excuses: make(map[string]*excuse)}
}

// Configure changes the settings. Requests keep their places, and their places in line.
func (q *Queue) Configure(s Settings) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.settings = s
	q.admit()
}

// Take returns a place, after a wait if need be. It returns nil if the request
// is turned away, or if ctx ends while it waits. The caller must use the Place.
func (q *Queue) Take(ctx context.Context, r Request) *Place {
	place, w := q.arrive(r)
	if w == nil {
		return place
	}
	select {
	case place = <-w.answer:
	case <-ctx.Done():
		q.withdraw(w, false)
		place = <-w.answer
	}
	if place != nil && ctx.Err() != nil {
		place.release()
		return nil
	}
	return place
}

// arrive returns a place, or a waiter, or neither if the request is turned away.
func (q *Queue) arrive(r Request) (*Place, *waiter) {
	q.mu.Lock()
	defer q.mu.Unlock()
	now := q.clock.Now()
	switch {
	case r.Excuse != "" && q.accepts(r.Excuse, now):
		return q.newPlace(r, now), nil
	case r.Kind == Browser && q.askedInSpell(r.side(), now):
		return nil, nil
	case q.hasRoom(r.Line): // so nobody is waiting who could have this place
		return q.seat(r, now), nil
	case len(q.lines[r.Line]) >= maxLine || q.waiting >= maxWaiting:
		q.turnAway(r, now)
		return nil, nil
	}
	w := &waiter{Request: r, came: now, answer: make(chan *Place, 1)}
	q.limitWait(w)
	if len(q.lines[r.Line]) == 0 {
		q.turns = append(q.turns, r.Line)
	}
	q.lines[r.Line] = append(q.lines[r.Line], w)
	q.waiting++
	return nil, w
}

func (q *Queue) limitWait(w *waiter) {
	w.stop = q.clock.AfterFunc(patience[w.Kind], func() { q.withdraw(w, true) })
}

// share returns how many places one side may hold. A flood on disallowed URLs must leave room for the rest.
func (q *Queue) share(side int) int { return max(1, q.settings.Places/(1+side)) }

func (q *Queue) hasRoom(l Line) bool {
	return q.settings.Observe || q.inUse() < q.settings.Places && q.used[l.side()] < q.share(l.side())
}

func (q *Queue) inUse() int { return q.used[0] + q.used[1] }

func (q *Queue) seat(r Request, now time.Time) *Place {
	q.used[r.side()]++
	q.totals.MostInUse = max(q.totals.MostInUse, q.inUse())
	r.Excuse = ""
	return q.newPlace(r, now)
}

// admit gives each free place to the first line that may have it, and sends that line to the back.
// A line that forms joins behind it, so the line that was served last lets one other of its side go first.
func (q *Queue) admit() {
	for {
		i := slices.IndexFunc(q.turns, q.hasRoom)
		if i < 0 {
			return
		}
		if first := q.turns[i]; first == q.last[first.side()] {
			i = max(i, slices.IndexFunc(q.turns, func(l Line) bool { return l != first && l.side() == first.side() }))
		}
		line, now := q.turns[i], q.clock.Now()
		q.turns, q.last[line.side()] = append(slices.Delete(q.turns, i, i+1), line), line
		w := q.lines[line][0]
		q.leave(w, now)
		w.answer <- q.seat(w.Request, now)
	}
}

// withdraw ends a wait, unless it has ended already.
func (q *Queue) withdraw(w *waiter, timedOut bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !slices.Contains(q.lines[w.Line], w) {
		return
	}
	if timedOut && w.Kind == Browser && !w.Disallowed && q.used[0] == 0 {
		q.limitWait(w) // a disallowed URL holds the only place, and such URLs must never make allowed ones ask
		return
	}
	now := q.clock.Now()
	if q.leave(w, now); timedOut {
		q.turnAway(w.Request, now)
	}
	w.answer <- nil
}

func (q *Queue) leave(w *waiter, now time.Time) {
	w.stop()
	q.waiting--
	q.totals.Waited++
	q.totals.WaitSeconds += now.Sub(w.came).Seconds()
	q.lines[w.Line] = slices.DeleteFunc(q.lines[w.Line], func(other *waiter) bool { return other == w })
	if len(q.lines[w.Line]) == 0 {
		delete(q.lines, w.Line)
		q.turns = slices.DeleteFunc(q.turns, func(l Line) bool { return l == w.Line })
	}
}

func (q *Queue) turnAway(r Request, now time.Time) {
	q.totals.TurnedAway++
	if r.Excuse != "" {
		q.excuses[r.Excuse].doubtedUntil = now.Add(spellLength)
	}
	if r.Kind == Browser {
		q.beBusy(r.side(), now)
	}
}

// vacate frees a place.
func (q *Queue) vacate(p *Place) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if p.request.Excuse != "" {
		q.excuses[p.request.Excuse].atOrigin--
		return
	}
	held := q.clock.Now().Sub(p.taken)
	if q.usual == 0 {
		q.usual = held
	}
	q.usual += (held - q.usual) / 8
	q.used[p.request.side()]--
	q.admit()
}
