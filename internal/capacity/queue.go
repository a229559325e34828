package capacity

import (
	"container/list"
	"context"
	"hash/maphash"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const never = time.Duration(math.MaxInt64)

// A queue holds the places of one origin, and those who wait for them. All times are counted from its start.
// The work for a request does not depend on how many wait, beyond a heap's logarithm, and an idle queue has no timer.
type queue struct {
	seed  maphash.Seed
	start time.Time

	mu       sync.Mutex
	settings Settings
	stopped  bool
	classes  [int(visitors) * int(kinds)]class
	lines    *simplelru.LRU[lineKey, *line]
	memory   memory
	alarm    *time.Timer // rings when the passing of time alone changes something

	taken, waiting int
	troubled       bool          // some class is crowded, or in a busy spell
	anyCrowded     bool          // some class is crowded
	lastPage       time.Duration // when the origin last finished a page
	usual          time.Duration // how long a place is held, on a moving average
	totals         Totals
	floods         []Flood
	hosts          map[string]bool // those that have been asked for, up to maxHosts
}

// A waiter is a request in a line.
type waiter struct {
	ticket
	line   *line
	inLine *list.Element // nil once it has left
	came   time.Duration
	timer  *time.Timer
	done   chan struct{} // closed when the fields below are set

	place  *Place
	asked  bool
	waited time.Duration
}

func newQueue(memoryFull func()) *queue {
	q := &queue{seed: maphash.MakeSeed(), start: time.Now(), memory: newMemory(memoryFull), hosts: make(map[string]bool)}
	q.lines, _ = simplelru.NewLRU[lineKey, *line](maxLines, nil) // it fails only for a size below one
	for i := range q.classes {
		c := &q.classes[i]
		c.visitor, c.kind, c.longest.order = visitor(i/int(kinds)), kind(i%int(kinds)), byLength
	}
	q.alarm = time.AfterFunc(never, func() { q.unlock(q.lock()) })
	q.alarm.Stop()
	return q
}

func (q *queue) class(v visitor, k kind) *class { return &q.classes[int(v)*int(kinds)+int(k)] }

// lock brings the queue up to the present, and returns that time.
func (q *queue) lock() time.Duration {
	q.mu.Lock()
	now := time.Since(q.start)
	q.memory.age(now)
	if q.waiting > 0 || q.troubled {
		q.review(now)
	}
	return now
}

// unlock gives a place to everyone who may now have one.
func (q *queue) unlock(now time.Duration) {
	defer q.mu.Unlock()
	if q.waiting == 0 && !q.troubled {
		return
	}
	for c := q.next(now); c != nil; c = q.next(now) {
		w := c.lightest.top().first()
		w.place = q.seat(&w.ticket, w.line, now)
		q.leave(w, now)
	}
	if at := q.nextChange(now); at != never {
		q.alarm.Reset(at - now)
	}
}

func (q *queue) configure(s Settings) {
	defer q.unlock(q.lock())
	q.settings = s
}

// stop answers all who wait, and lets nobody wait from then on.
func (q *queue) stop() {
	now := q.lock()
	defer q.unlock(now)
	q.stopped = true
	for i := range q.classes {
		for c := &q.classes[i]; c.waiting > 0; {
			q.leave(c.lightest.top().first(), now)
		}
	}
}

func (q *queue) recognise(t *ticket) visitor {
	defer q.unlock(q.lock())
	return max(t.atLeast, q.memory.recognise(t.client))
}

// take returns a request's turn, after a wait if need be, and whether it is to be asked to press the button.
func (q *queue) take(ctx context.Context, t *ticket) (turn Turn, asked bool) {
	turn, asked, w := q.arrive(ctx, t)
	if w == nil {
		return turn, asked
	}
	select {
	case <-w.done:
	case <-ctx.Done():
		q.withdraw(w, false)
	}
	turn.Place, turn.Waited = w.place, w.waited
	if turn.Place != nil && ctx.Err() != nil {
		turn.Place.Release()
		turn.Place = nil
	}
	return turn, w.asked
}

// arrive settles a request at once, or else returns its waiter.
func (q *queue) arrive(ctx context.Context, t *ticket) (turn Turn, asked bool, w *waiter) {
	now := q.lock()
	defer q.unlock(now)
	v := max(t.atLeast, q.memory.recognise(t.client))
	c := q.class(v, t.kind)
	if len(q.hosts) < maxHosts && !q.hosts[t.host] {
		q.hosts[strings.Clone(t.host)] = true
	}
	turn.Visitor = v.String()
	switch {
	case ctx.Err() != nil:
	case !t.observe && t.canAsk && c.spell.isOn():
		asked = q.turnAway(c, t, now, false)
	case t.observe || c.waiting == 0 && q.mayGo(c, t, now):
		turn.Place = q.seat(t, q.lineOf(c, t), now)
	case !q.stopped:
		w = q.enqueue(c, t, now)
	}
	return turn, asked, w
}

// enqueue puts a request in its line. A full class turns away the newest request of its longest line.
func (q *queue) enqueue(c *class, t *ticket, now time.Duration) *waiter {
	w := &waiter{ticket: *t, line: q.lineOf(c, t), came: now, done: make(chan struct{})}
	maxWait, maxWaiting := c.bounds(t)
	w.timer = time.AfterFunc(maxWait, func() { q.withdraw(w, true) })
	if c.waiting == 0 && now >= c.gaveUpUntil {
		c.waitingSince = now
	}
	w.line.push(w, now)
	c.waiting++
	q.waiting++
	if c.waiting > maxWaiting {
		loser := c.longest.top().last()
		loser.asked = q.turnAway(c, &loser.ticket, now, true)
		q.leave(loser, now)
	}
	return w
}

// withdraw ends a wait, unless it has ended already.
func (q *queue) withdraw(w *waiter, timedOut bool) {
	now := q.lock()
	defer q.unlock(now)
	if w.inLine == nil {
		return
	}
	if timedOut {
		w.asked = q.turnAway(w.line.class, &w.ticket, now, true)
	} else {
		w.line.class.gaveUpUntil = now + crowdedAfter // or a swarm that never waits for long would never be crowded
	}
	q.leave(w, now)
}

// leave takes a waiter out of its line, and wakes it.
func (q *queue) leave(w *waiter, now time.Duration) {
	w.timer.Stop()
	w.line.remove(w, now)
	w.line.class.waiting--
	q.waiting--
	w.waited = now - w.came
	if w.waited > 0 {
		q.totals.Waited++
		q.totals.WaitSeconds += w.waited.Seconds()
	}
	close(w.done)
}
