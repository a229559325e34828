package capacity

import (
	"container/heap"
	"container/list"
	"math"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/printable"
)

const (
	halfLife = 30 * time.Second
	maxLines = 8_192 // whose usage is remembered
)

// A usage is the origin's time that some requests have used lately, counting those that are still there.
type usage struct {
	seconds float64
	at      time.Duration
	open    int // requests at the origin
}

// meanLife is the usage of one place that is always taken.
var meanLife = halfLife.Seconds() / math.Ln2

func (u *usage) by(now time.Duration) float64 {
	kept := math.Exp2(-float64(now-u.at) / float64(halfLife))
	return u.seconds*kept + float64(u.open)*(1-kept)*meanLife
}

// change counts a request in or out.
func (u *usage) change(now time.Duration, requests int) {
	*u = usage{u.by(now), now, u.open + requests}
}

// A lineID tells the lines of a class apart.
type lineID struct {
	sum        uint64
	disallowed bool
}

type lineKey struct {
	class *class
	id    lineID
}

// A line is the requests that wait behind each other, and that share one usage.
type line struct {
	lineKey
	waiters list.List // of *waiter, oldest first
	used    usage
	rank    float64 // grows with the usage
	index   [2]int  // in the two heaps of its class

	// These are for the status. The example is the slowest request of the last minute or so.
	name, host, example string
	exampleTook         time.Duration
	exampleAt           time.Duration
}

// lineOf returns a request's line.
func (q *queue) lineOf(c *class, t *ticket) *line {
	key := lineKey{c, t.ownLine}
	if c.visitor == newcomer {
		key.id = t.sharedLine
	}
	l, ok := q.lines.Get(key)
	if !ok {
		l = &line{lineKey: key, name: printable.Excerpt(t.name), host: printable.Excerpt(t.host), example: printable.Excerpt(t.uri)}
		q.lines.Add(key, l)
	}
	return l
}

// noteCost keeps a request as the line's example, if it is a better one.
func (l *line) noteCost(p *Place, now time.Duration) {
	if took := now - p.sent; took > l.exampleTook || now-l.exampleAt > time.Minute {
		l.host, l.example, l.exampleTook, l.exampleAt = printable.Excerpt(p.host), printable.Excerpt(p.uri), took, now
	}
}

// reorder gives a line that waits its place in the heaps. All usage fades at one rate, so a rank in
// which the fading is undone stays right as time passes. A request at the origin counts for a second more.
func (l *line) reorder(now time.Duration) {
	if l.waiters.Len() == 0 {
		return
	}
	l.rank = math.Log2(l.used.by(now)+float64(l.used.open)) + float64(now)/float64(halfLife)
	heap.Fix(&l.class.lightest, l.index[byUsage])
	heap.Fix(&l.class.longest, l.index[byLength])
}

func (l *line) push(w *waiter, now time.Duration) {
	w.inLine = l.waiters.PushBack(w)
	if l.waiters.Len() == 1 {
		heap.Push(&l.class.lightest, l)
		heap.Push(&l.class.longest, l)
	}
	l.reorder(now)
}

func (l *line) remove(w *waiter, now time.Duration) {
	if l.waiters.Len() == 1 {
		heap.Remove(&l.class.lightest, l.index[byUsage])
		heap.Remove(&l.class.longest, l.index[byLength])
	}
	l.waiters.Remove(w.inLine)
	w.inLine = nil
	l.reorder(now)
}

func (l *line) first() *waiter { return l.waiters.Front().Value.(*waiter) }
func (l *line) last() *waiter  { return l.waiters.Back().Value.(*waiter) }

// The orders of a lineHeap.
const (
	byUsage  = iota // the line whose turn is next comes first
	byLength        // the line that loses a request if the class is full comes first
)

// A lineHeap implements heap.Interface.
type lineHeap struct {
	order int
	lines []*line
}

func (h *lineHeap) top() *line { return h.lines[0] }
func (h *lineHeap) Len() int   { return len(h.lines) }

func (h *lineHeap) Less(i, j int) bool {
	a, b := h.lines[i], h.lines[j]
	if h.order == byLength {
		if a.waiters.Len() != b.waiters.Len() {
			return a.waiters.Len() > b.waiters.Len()
		}
		a, b = b, a
	}
	return a.rank < b.rank || a.rank == b.rank && a.first().came < b.first().came
}

func (h *lineHeap) Swap(i, j int) {
	h.lines[i], h.lines[j] = h.lines[j], h.lines[i]
	h.lines[i].index[h.order], h.lines[j].index[h.order] = i, j
}

func (h *lineHeap) Push(x any) {
	l := x.(*line)
	l.index[h.order] = len(h.lines)
	h.lines = append(h.lines, l)
}

func (h *lineHeap) Pop() any {
	last := h.lines[len(h.lines)-1]
	h.lines = h.lines[:len(h.lines)-1]
	return last
}
