package capacity

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
)

// A rig is a queue with a log that a test reads.
type rig struct {
	*queue
	t       testing.TB
	logs    *observer.ObservedLogs
	log     *zap.Logger
	clients clientID
	lost    int // regulars, for want of room
}

func newRig(t testing.TB, places int) *rig {
	core, logs := observer.New(zap.InfoLevel)
	r := &rig{t: t, logs: logs, log: zap.New(core)}
	r.queue = newQueue(func() { r.lost++ })
	r.resize(places)
	return r
}

func (r *rig) resize(places int) { r.configure(Settings{Places: places, Log: r.log}) }

func (r *rig) wantInUse(want int, when string) {
	r.t.Helper()
	synctest.Wait()
	if got := r.status("").InUse; got != want {
		r.t.Errorf("%s: %d places are in use, want %d", when, got, want)
	}
}

// A call is a request that does not block the test while it waits.
type call struct {
	place  *Place
	waiter *waiter
}

func (r *rig) ask(t ticket) *call {
	turn, _, w := r.arrive(context.Background(), &t)
	return &call{turn.Place, w}
}

// askMany sends requests of one class, each from another client.
func (r *rig) askMany(n int, v visitor, k kind) (all []*call) {
	for range n {
		r.clients++
		all = append(all, r.ask(ticket{client: r.clients, atLeast: v, kind: k, ownLine: lineID{sum: uint64(r.clients)}}))
	}
	return all
}

func (c *call) isPlaced() bool {
	if c.waiter != nil {
		select {
		case <-c.waiter.done:
			c.place = c.waiter.place
		default:
		}
	}
	return c.place != nil && !c.place.givenBack.Load()
}

// finish ends the calls that are at the origin, each with a page.
func finish(calls ...*call) {
	var placed []*Place
	for _, c := range calls {
		if c.isPlaced() {
			placed = append(placed, c.place)
		}
	}
	for _, p := range placed {
		p.gotPage = true
		p.Release()
	}
}

func (r *rig) wantPlaced(want int, who string, calls ...*call) {
	r.t.Helper()
	synctest.Wait()
	got := 0
	for _, c := range calls {
		if c.isPlaced() {
			got++
		}
	}
	if got != want {
		r.t.Errorf("%s: %d have a place, want %d", who, got, want)
	}
}

func TestWhoGoesWhileAllIsCalm(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, 4)
		r.wantPlaced(3, "new clients", r.askMany(5, newcomer, page)...)
		r.wantPlaced(1, "new clients of another kind", r.askMany(2, newcomer, service)...)
		known := r.askMany(7, returning, part)
		r.wantPlaced(4, "known clients", known...)
		time.Sleep(500 * time.Millisecond)
		r.wantPlaced(5, "known clients, after half a second", known...)
	})
}

func TestAFloodNeverTakesTheLastWorker(t *testing.T) {
	for places, want := range map[int][2]int{1: {1, 1}, 2: {1, 1}, 4: {2, 3}, 9: {4, 8}} {
		for i, k := range []kind{otherCrawler, pass} {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, places)
				flood := r.askMany(50, newcomer, k)
				time.Sleep(time.Second)
				finish(flood...)
				r.wantPlaced(want[i], fmt.Sprint(kindWords[k].plain, " at ", places), flood...)
				r.wantPlaced(1, "somebody else", r.askMany(1, newcomer, service)...)
			})
		}
	}
}

func TestSlowIsNotBusy(t *testing.T) {
	for name, tt := range map[string]struct {
		pollers     visitor
		after, took time.Duration
		isPage      bool
		want        int
	}{
		"a quick page shows room":          {returning, time.Second, time.Second, true, 0},
		"one that was sent too soon, not":  {returning, time.Second - 1, 0, true, 3},
		"nor a slow one":                   {returning, time.Second, time.Second + 1, true, 3},
		"nor a static file or an error":    {returning, time.Second, 0, false, 3},
		"and a flood's go on counting too": {newcomer, time.Second, 0, true, 3},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, 4)
			r.askMany(3, tt.pollers, part)
			if tt.pollers == newcomer {
				r.askMany(1, newcomer, part)
			}
			time.Sleep(tt.after)
			p := r.askMany(1, regular, page)[0].place
			time.Sleep(tt.took)
			p.gotPage = tt.isPage
			p.Release()
			r.wantInUse(tt.want, name)
		})
	}
}

func TestTheLineThatHasUsedLeastGoesNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, 1)
		costs := map[uint64]time.Duration{1: 900 * time.Millisecond, 2: 100 * time.Millisecond}
		used, calls := map[uint64]time.Duration{}, map[uint64]*call{}
		ask := func(line uint64) {
			r.clients++
			calls[line] = r.ask(ticket{client: r.clients, kind: otherCrawler, sharedLine: lineID{sum: line}})
		}
		ask(1)
		ask(2)
		for range 200 {
			for line, c := range calls {
				if c.isPlaced() {
					ask(line)
					time.Sleep(costs[line])
					used[line] += costs[line]
					finish(c)
					break
				}
			}
		}
		if share := float64(used[1]) / float64(used[1]+used[2]); share < 0.45 || share > 0.55 {
			t.Errorf("the origin's time went to %v", used)
		}
	})
}

func TestASpellLastsAsLongAsTheFlood(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, 4) // a swarm's half makes 10 pages a second
		come := func(perSecond, seconds int) {
			for range perSecond * seconds {
				r.clients++
				go func(t ticket) {
					if turn, _ := r.take(context.Background(), &t); turn.Place != nil {
						time.Sleep(200 * time.Millisecond)
						turn.Place.Release()
					}
				}(ticket{client: r.clients, kind: page, canAsk: true, brief: true})
				time.Sleep(time.Second / time.Duration(perSecond))
			}
		}
		want := func(ended int) {
			t.Helper()
			if a, b := r.logs.FilterMessageSnippet("spell starts").Len(), r.logs.FilterMessageSnippet("spell has ended").Len(); a != 1 || b != ended {
				t.Errorf("%d spells have started, and %d have ended", a, b)
			}
		}
		come(25, 300)
		want(0)
		come(8, 61)
		want(1)
		time.Sleep(time.Second)
	})
}

func TestASpellThatSlowRequestsStartedEndsOnAQuietSite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, 1)
		newcomersPage := func() *call {
			r.clients++
			return r.ask(ticket{client: r.clients, kind: page, canAsk: true, brief: true})
		}
		slow := newcomersPage()
		newcomersPage()
		time.Sleep(20 * time.Second)
		finish(slow)
		for range 25 { // each is asked, presses, and gets a quick page
			time.Sleep(2 * time.Second)
			finish(newcomersPage(), r.askMany(1, newcomer, pass)[0])
		}
		if busy := r.status("").Busy; len(busy) > 0 || r.status("").TurnedAway < 20 {
			t.Errorf("the spells are %+v", busy)
		}
	})
}

func TestAClientIsForgottenAfterAWeekAway(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, ann := newRig(t, 1), ticket{client: 1}
		finish(r.ask(ann))
		time.Sleep(time.Hour)
		for _, step := range []struct {
			away time.Duration
			want visitor
		}{{0, regular}, {rememberFor - 2*time.Hour, regular}, {2 * time.Hour, newcomer}} {
			time.Sleep(step.away)
			if got := r.recognise(&ann); got != step.want {
				t.Errorf("after %v more, it is %s", step.away, got)
			}
		}
	})
}

func liveHeap() float64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / (1 << 20)
}

func TestAMillionNewClientsAndFullClassesTakeBoundedMemory(t *testing.T) {
	if testing.Short() {
		t.Skip("it is long")
	}
	// Neither swarm crowds the origin. The slower one makes regulars for a day, so only a client that has come twice outlasts it.
	for gap, visits := range map[time.Duration]int{100 * time.Microsecond: 1, 100 * time.Millisecond: 2} {
		synctest.Test(t, func(t *testing.T) {
			before, r, ann := liveHeap(), newRig(t, 4), ticket{client: 1 << 40}
			for range visits {
				finish(r.ask(ann))
				time.Sleep(2 * time.Minute)
			}
			for i := range uint64(1_000_000) {
				stranger := ticket{client: clientID(i)}
				if i >= 1_000_000-maxLines {
					stranger.sharedLine.sum, stranger.name, stranger.uri = i, strings.Repeat("x", 1000), strings.Repeat("x", 1000)
				}
				r.ask(stranger).place.Release()
				if i%1000 == 0 {
					time.Sleep(1000 * gap)
				}
			}
			r.clients = 1 << 20
			for i := range r.classes {
				r.askMany(600, r.classes[i].visitor, r.classes[i].kind)
			}
			grown, st := liveHeap()-before, r.status("")
			t.Logf("with %d waiting, the heap has grown by %.0f MiB", st.Waiting, grown)
			if grown > 40 || r.recognise(&ann) != regular || r.lost == 0 {
				t.Errorf("the regular is %s, and the bound was reported %d times", r.recognise(&ann), r.lost)
			}
			r.stop()
		})
	}
}

// BenchmarkTurn shows that a request costs no more when many wait.
func BenchmarkTurn(b *testing.B) {
	for _, waiting := range []int{10, 100, 499} {
		b.Run(fmt.Sprint(waiting, " waiting"), func(b *testing.B) {
			r := newRig(b, 1)
			holder := r.askMany(1+waiting, newcomer, pass)[0].place
			for b.Loop() {
				r.clients++
				r.ask(ticket{client: r.clients, kind: pass, sharedLine: lineID{sum: uint64(r.clients)}})
				holder.Release()
				holder = r.class(newcomer, pass).oldest()
			}
			r.stop()
		})
	}
}
