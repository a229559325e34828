package capacity

import (
	"testing"
	"time"
)

var (
	allowedPage    = Request{Line: Line{Kind: Browser}}
	disallowedPage = Request{Line: Line{Kind: Browser, Disallowed: true}}
)

// startSpell makes a browser wait in vain, on an origin that takes 0.2 s for a page.
func (r *rig) startSpell(page Request) {
	first := r.ask(Request{})
	r.time.Advance(200 * time.Millisecond)
	first.place.release()
	holders := r.askMany(r.share(page.side()), Line{Disallowed: page.Disallowed})
	k := r.ask(page)
	r.time.Advance(2 * time.Second)
	r.want(away, "the browser that found no place", k)
	for _, holder := range holders {
		holder.place.taken = r.time.Now().Add(-200 * time.Millisecond)
		holder.place.release()
	}
}

func TestASpellAsksBrowsersOfItsOwnSideForAMinute(t *testing.T) {
	for page, other := range map[Request]Request{allowedPage: disallowedPage, disallowedPage: allowedPage} {
		r := newRig(t, 4)
		r.startSpell(page)
		r.time.Advance(time.Minute - 1)
		r.want(away, "a browser in the spell, with room", r.ask(page))
		r.want(placed, "a browser on the other side", r.ask(other))
		r.want(placed, "a named client", r.ask(Request{Line: Line{Kind: Named, Disallowed: page.Disallowed}}))
		if busy := r.Status().Busy; len(busy) != 1 || busy[0].URLs != sideNames[page.side()] || busy[0].Asked != 2 {
			t.Errorf("the status has %+v", busy)
		}
		r.time.Advance(1)
		r.want(placed, "a browser after the spell", r.ask(page))
		r.wantLog(1, "spell starts")
		r.wantLog(1, "spell has ended")
	}
}

func TestASpellLastsAsLongAsTheFlood(t *testing.T) {
	r := newRig(t, 4) // it makes 20 pages a second
	r.startSpell(allowedPage)
	visit := func(perSecond, seconds int) {
		for range perSecond * seconds {
			r.ask(allowedPage)
			r.time.Advance(time.Second / time.Duration(perSecond))
		}
	}
	visit(25, 600)
	r.wantLog(1, "spell starts")
	r.wantLog(0, "spell has ended")
	visit(15, 61)
	r.wantLog(1, "spell has ended")
}

func TestDisallowedURLsInTheOnlyPlaceStartNoSpellOnAllowedOnes(t *testing.T) {
	r := newRig(t, 1)
	slow := r.askMany(3, Line{Disallowed: true})
	person := r.ask(allowedPage)
	for _, k := range slow[:2] {
		r.time.Advance(3 * time.Second)
		r.want(waits, "the person", person)
		r.want(placed, "the slow page", k)
		k.place.release()
	}
	r.want(placed, "the person", person)
	r.wantLog(0, "spell starts")
}
