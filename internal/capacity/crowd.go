package capacity

import (
	"slices"
	"time"

	"go.uber.org/zap"
)

const (
	crowdedAfter = time.Second      // of a queue that is never empty
	crowdedFor   = 10 * time.Second // after that ends, or after somebody is turned away

	spellLength = time.Minute
	// lastStretch is the end of a spell, whose requests show whether the flood goes on.
	lastStretch = 5 * time.Second

	maxFloods = 10
)

// A spell is a time in which every page of a class is turned away at once, to be asked. That takes a swarm off the origin altogether.
type spell struct {
	began       time.Time // zero while there is none
	ends        time.Duration
	asked       int64
	askedLately int // in the last stretch
}

func (s *spell) isOn() bool { return !s.began.IsZero() }

// urls names the kind of URL that a class of pages is for.
func (c *class) urls() string {
	if c.kind == disallowedPage {
		return "disallowed"
	}
	return "allowed"
}

// review finds which classes time has made crowded or calm, and which spells it has ended.
func (q *queue) review(now time.Duration) {
	q.anyCrowded, q.troubled = false, false
	for i := range q.classes {
		c := &q.classes[i]
		if c.waiting > 0 && now-c.waitingSince >= crowdedAfter {
			q.crowd(c, now, !c.isPeoples())
		}
		if now >= c.spell.ends {
			q.endSpell(c, now)
		}
		c.crowded = now < c.calmAt
		q.anyCrowded = q.anyCrowded || c.crowded
		q.troubled = q.troubled || c.crowded || c.spell.isOn()
	}
}

// crowd makes a class crowded, or keeps it so. A people's class that only waits, as a gallery does, is no flood.
func (q *queue) crowd(c *class, now time.Duration, isFlood bool) {
	if !c.crowded {
		q.memory.candidates.Purge()
		q.settings.Log.Warn("a class of requests is crowded, so it gets only part of the origin while that lasts", zap.Stringer("class", c))
	}
	c.crowded, c.calmAt = true, now+crowdedFor
	q.anyCrowded, q.troubled = true, true
	if !isFlood {
		return
	}
	at := q.start.Add(now)
	if len(q.floods) == 0 || at.Sub(q.flood().Ended) > time.Minute {
		q.floods = append(q.floods[max(0, len(q.floods)+1-maxFloods):], Flood{Began: at})
	}
	flood := q.flood()
	flood.Ended = at
	if !slices.Contains(flood.classes, c) {
		flood.classes = append(flood.classes, c)
	}
}

func (q *queue) flood() *Flood { return &q.floods[len(q.floods)-1] }

// turnAway counts a request that gets no place, and reports whether it gets the button. If it has tried for one, a spell starts.
func (q *queue) turnAway(c *class, t *ticket, now time.Duration, tried bool) (asked bool) {
	q.crowd(c, now, true)
	flood, at := q.flood(), q.start.Add(now)
	q.totals.TurnedAway++
	c.turnedAway++
	flood.TurnedAway++
	switch {
	case c.kind == search:
		flood.SearchEngines++
	case c.visitor == regular:
		flood.Regulars++
	}
	if c.mustNotBeHurt() && at.Sub(c.lastTurnedAway) > time.Minute {
		q.settings.Log.Warn("a regular visitor or a search engine was turned away; \"caddy robots status\" says more", zap.Stringer("class", c))
	}
	c.lastTurnedAway = at
	if t.canAsk {
		q.countInSpell(c, now, tried)
	}
	return t.canAsk
}

// countInSpell counts a browser that is asked, and starts or renews its class's spell.
func (q *queue) countInSpell(c *class, now time.Duration, tried bool) {
	s := &c.spell
	if !s.isOn() {
		s.began = q.start.Add(now)
		q.settings.Log.Warn("the origin is full, so a busy spell starts: browsers with no pass are asked to press the button",
			zap.String("urls", c.urls()), zap.Stringer("visitor", c.visitor), zap.Int("capacity", q.settings.Places), zap.Int("waiting", q.waiting))
	}
	s.asked++
	if s.ends-now <= lastStretch {
		s.askedLately++
	}
	// To end the spell while more come than the class could be served would only let the swarm fill its queue again.
	if tried || q.usual*time.Duration(s.askedLately) > lastStretch*time.Duration(q.swarmsShare()) {
		s.ends, s.askedLately = now+spellLength, 0
	}
}

func (q *queue) endSpell(c *class, now time.Duration) {
	if s := &c.spell; s.isOn() {
		q.settings.Log.Info("the busy spell has ended", zap.String("urls", c.urls()), zap.Stringer("visitor", c.visitor),
			zap.Duration("lasted", q.start.Add(now).Sub(s.began)), zap.Int64("browsers_asked", s.asked))
		*s = spell{}
	}
}
