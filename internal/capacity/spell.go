package capacity

import (
	"time"

	"go.uber.org/zap"
)

const (
	spellLength = time.Minute
	// lastStretch is the end of a spell, whose requests show whether the flood goes on.
	lastStretch = 5 * time.Second
)

var sideNames = [...]string{"allowed", "disallowed"}

// A spell is a time in which every Browser is turned away at once, to be asked. That takes a swarm off the origin altogether.
type spell struct {
	began, ends time.Time // zero while there is none
	asked       int64
	askedLately int // in the last stretch
}

// beBusy starts a spell, or renews it.
func (q *Queue) beBusy(side int, now time.Time) {
	s := &q.spells[side]
	if s.began.IsZero() {
		s.began = now
		q.clock.AfterFunc(spellLength, func() { q.endSpell(side) })
		q.settings.Log.Warn("the origin is full, so a busy spell starts: browsers with no pass are asked to press the button",
			zap.String("urls", sideNames[side]), zap.Int("capacity", q.settings.Places), zap.Int("waiting", q.waiting))
	}
	s.asked++
	s.ends, s.askedLately = now.Add(spellLength), 0
}

// askedInSpell reports whether a spell is on, and if so counts a Browser that it turns away.
func (q *Queue) askedInSpell(side int, now time.Time) bool {
	s := &q.spells[side]
	if s.began.IsZero() || q.settings.Observe {
		return false
	}
	q.totals.TurnedAway++
	if s.ends.Sub(now) <= lastStretch {
		s.askedLately++
	}
	// To end the spell while more come than the origin can serve would only let the swarm fill the line again.
	if q.usual.Seconds()*float64(s.askedLately) > lastStretch.Seconds()*float64(q.share(side)) {
		q.beBusy(side, now)
	} else {
		s.asked++
	}
	return true
}

// endSpell ends a spell, or waits on if it has been renewed.
func (q *Queue) endSpell(side int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	s, now := &q.spells[side], q.clock.Now()
	if left := s.ends.Sub(now); left > 0 {
		q.clock.AfterFunc(left, func() { q.endSpell(side) })
		return
	}
	q.settings.Log.Info("the busy spell has ended",
		zap.String("urls", sideNames[side]), zap.Duration("lasted", now.Sub(s.began)), zap.Int64("browsers_asked", s.asked))
	*s = spell{}
}
