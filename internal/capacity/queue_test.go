package capacity

import (
	"context"
	"slices"
	"strconv"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

// A rig is a Queue with a clock and a log that a test controls.
type rig struct {
	*Queue
	t    *testing.T
	time *expect.Clock
	logs *observer.ObservedLogs
}

func newRig(t *testing.T, places int) *rig {
	core, logs := observer.New(zap.InfoLevel)
	clock := expect.NewClock()
	q := New(Clock{clock.Now, clock.AfterFunc})
	q.Configure(Settings{Places: places, Log: zap.New(core)})
	return &rig{q, t, clock, logs}
}

func (r *rig) resize(places int, observe bool) {
	r.Configure(Settings{Places: places, Observe: observe, Log: r.settings.Log})
}

// The states of a ticket.
const (
	placed = "placed"
	waits  = "waits"
	away   = "turned away"
)

// A ticket is a request that does not block the test while it waits.
type ticket struct {
	place  *Place
	waiter *waiter
}

func (r *rig) ask(req Request) *ticket {
	place, w := r.arrive(req)
	return &ticket{place, w}
}

func (r *rig) askMany(n int, line Line) (all []*ticket) {
	for range n {
		all = append(all, r.ask(Request{Line: line}))
	}
	return all
}

func (k *ticket) state() string {
	if k.waiter != nil {
		select {
		case k.place = <-k.waiter.answer:
			k.waiter = nil
		default:
			return waits
		}
	}
	if k.place == nil {
		return away
	}
	return placed
}

func (r *rig) want(state, who string, tickets ...*ticket) {
	r.t.Helper()
	for _, k := range tickets {
		if got := k.state(); got != state {
			r.t.Fatalf("%s: %s, want %s", who, got, state)
		}
	}
}

func (r *rig) wantLog(want int, text string) {
	r.t.Helper()
	if got := r.logs.FilterMessageSnippet(text).Len(); got != want {
		r.t.Errorf("%d log lines say %q, want %d", got, text, want)
	}
}

func TestDisallowedURLsHoldHalfThePlacesAndAtLeastOne(t *testing.T) {
	for places, half := range map[int]int{1: 1, 2: 1, 3: 1, 4: 2, 9: 4} {
		r := newRig(t, places)
		flood := r.askMany(places+1, Line{Disallowed: true})
		r.want(placed, "within the half", flood[:half]...)
		r.want(waits, "past the half", flood[half:]...)
		rest := r.askMany(places-half+1, Line{})
		r.want(placed, "an allowed URL", rest[:places-half]...)
		r.want(waits, "past the number", rest[places-half])
	}
}

func TestEachFreePlaceGoesToTheNextLine(t *testing.T) {
	r := newRig(t, 1)
	holder := r.ask(Request{})
	names := map[*ticket]string{}
	for _, who := range []string{"swarm 1", "swarm 2", "swarm 3", "ann 1", "ann 2", "bob 1"} {
		names[r.ask(Request{Line: Line{Kind: Regular, Name: who[:3]}})] = who
	}
	var order []string
	for range len(names) {
		holder.place.release()
		for k, who := range names {
			if k.state() == placed {
				holder, order = k, append(order, who)
				delete(names, k)
			}
		}
	}
	if want := []string{"swarm 1", "ann 1", "bob 1", "swarm 2", "ann 2", "swarm 3"}; !slices.Equal(order, want) {
		t.Errorf("served %q, want %q", order, want)
	}
}

func TestNoLineHasTwoTurnsRunningWhileAnotherWaits(t *testing.T) {
	r := newRig(t, 1)
	swarm := r.askMany(3, Line{Kind: Newcomer})
	swarm[0].place.release()
	r.want(placed, "the swarm, while it is alone", swarm[1])
	first, second := r.ask(Request{Line: Line{Kind: Regular}}), r.ask(Request{Line: Line{Kind: Named}})
	swarm[1].place.release()
	r.want(placed, "a line that has just formed", first)
	first.place.release()
	r.want(placed, "the swarm, after one other", swarm[2])
	r.want(waits, "a second new line", second)
}

func TestNoLineStarves(t *testing.T) {
	r := newRig(t, 1)
	holder, served := r.ask(Request{}), make(map[Line]int)
	lines := []Line{{Disallowed: true}, {Kind: Named}, {Kind: Part}}
	waiting := make(map[*ticket]Line)
	for _, line := range lines {
		for _, k := range r.askMany(30, line) {
			waiting[k] = line
		}
	}
	for range 30 {
		holder.place.release()
		for k, line := range waiting {
			if k.state() == placed {
				holder, served[line] = k, served[line]+1
				delete(waiting, k)
			}
		}
	}
	for _, line := range lines {
		if served[line] != 10 {
			t.Errorf("%+v had %d of 30 turns", line, served[line])
		}
	}
}

func TestALineThatMayNotHaveAPlaceHoldsUpNoOther(t *testing.T) {
	r := newRig(t, 2)
	flood, allowed := r.askMany(2, Line{Disallowed: true}), r.askMany(2, Line{})
	allowed[0].place.release()
	r.want(placed, "the allowed URL", allowed[1])
	r.want(waits, "the disallowed URL", flood[1])
}

func TestEachKindWaitsItsTime(t *testing.T) {
	for kind, seconds := range map[Kind]time.Duration{Regular: 30, Newcomer: 30, Named: 10, Browser: 2, Part: 10, Other: 10} {
		r := newRig(t, 1)
		r.ask(Request{})
		k := r.ask(Request{Line: Line{Kind: kind}})
		r.time.Advance(seconds*time.Second - 1)
		r.want(waits, "just before its time", k)
		r.time.Advance(1)
		r.want(away, "at its time", k)
		if st := r.Status(); st.Waiting != 0 || st.Waited != 1 || st.WaitSeconds != float64(seconds) || st.TurnedAway != 1 {
			t.Errorf("kind %d: %+v", kind, st)
		}
	}
}

func TestLinesAreBounded(t *testing.T) {
	r := newRig(t, 1)
	r.ask(Request{})
	for i := range 20 {
		line := r.askMany(101, Line{Kind: Named, Name: strconv.Itoa(i)})
		r.want(waits, "in a line of 100", line[:100]...)
		r.want(away, "one more in the line", line[100])
	}
	r.want(away, "one more than 2,000", r.ask(Request{}))
	r.time.Advance(10 * time.Second)
	if len(r.lines)+len(r.turns)+r.time.Pending() != 0 {
		t.Errorf("%d lines, %d turns and %d timers are left", len(r.lines), len(r.turns), r.time.Pending())
	}
}

func TestAClientThatHangsUpLeavesItsLine(t *testing.T) {
	r := newRig(t, 1)
	r.ask(Request{})
	ctx, hangUp := context.WithCancel(t.Context())
	hangUp()
	if r.Take(ctx, Request{Line: Line{Kind: Browser}}) != nil {
		t.Error("it got a place")
	}
	if st := r.Status(); st.Waiting+len(st.Busy)+r.time.Pending() != 0 {
		t.Errorf("it left %+v", st)
	}
}

func TestANewNumberKeepsPlacesAndLines(t *testing.T) {
	r := newRig(t, 2)
	all := r.askMany(5, Line{})
	r.resize(3, false)
	r.want(placed, "after a rise", all[2])
	r.resize(1, false)
	all[0].place.release()
	all[1].place.release()
	r.want(waits, "after a fall", all[3:]...)
	all[2].place.release()
	r.want(placed, "once there is room", all[3])
}

func TestInObserveModeNobodyWaits(t *testing.T) {
	r := newRig(t, 1)
	r.askMany(102, Line{Kind: Browser})
	r.resize(1, true)
	r.want(placed, "a browser, though a spell is on", r.askMany(3, Line{Kind: Browser})...)
	if st := r.Status(); st.MostInUse != 104 || st.Waiting != 0 {
		t.Errorf("got %+v", st)
	}
}
