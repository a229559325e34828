package capacity

import "time"

// quickAnswer is the time within which an answer shows that the origin has room.
const quickAnswer = time.Second

// mayGo reports whether a class may send a request to the origin now. A flood
// never takes the last worker, and whoever is not part of it walks past.
func (q *queue) mayGo(c *class, t *ticket, now time.Duration) bool {
	places, mayProbe := q.settings.Places, now >= c.probeAt()
	switch {
	case c.crowded:
		crowds, swarms := q.heldByCrowded()
		// Long polls must not keep a page from its styles. A client whose answers are slow would only fill the origin.
		finishesPage := c.kind.isPart() && c.visitor != newcomer && mayProbe && q.memory.isQuick(t.client)
		return crowds == 0 || finishesPage || q.taken < places-1 && (c.isPeoples() || swarms < q.swarmsShare())
	case c.visitor == regular, c.visitor == returning && !q.anyCrowded:
		return q.taken < 2*places || mayProbe
	case c.visitor == returning && !q.memory.isQuick(t.client):
		return c.counted.Len() == 0 // during a flood, it may be one of the swarm's first comers
	}
	return q.taken < places-1 || c.counted.Len() == 0
}

// swarmsShare returns how many places the crowded classes that are not people's may hold between them.
func (q *queue) swarmsShare() int { return max(1, q.settings.Places/2) }

// heldByCrowded counts the places of all crowded classes, and of those among them that are not people's.
func (q *queue) heldByCrowded() (crowds, swarms int) {
	for i := range q.classes {
		if c := &q.classes[i]; c.crowded {
			crowds += c.counted.Len()
			if !c.isPeoples() {
				swarms += c.counted.Len()
			}
		}
	}
	return crowds, swarms
}

// next returns the class that has used the least of the origin's time among those that may go, or nil.
func (q *queue) next(now time.Duration) (least *class) {
	for i := range q.classes {
		c := &q.classes[i]
		if c.waiting > 0 && q.mayGo(c, &c.lightest.top().first().ticket, now) && (least == nil || c.used.by(now) < least.used.by(now)) {
			least = c
		}
	}
	return least
}

// nextChange returns when the passing of time next changes who may go, or never.
func (q *queue) nextChange(now time.Duration) time.Duration {
	next := never
	consider := func(at time.Duration) {
		if at > now {
			next = min(next, at)
		}
	}
	for i := range q.classes {
		c := &q.classes[i]
		consider(c.calmAt)
		consider(c.spell.ends)
		if c.waiting > 0 {
			consider(c.waitingSince + crowdedAfter)
			consider(c.probeAt())
		}
	}
	return next
}

// seat gives a request a place.
func (q *queue) seat(t *ticket, l *line, now time.Duration) *Place {
	p := &Place{queue: q, line: l, client: t.client, host: t.host, uri: t.uri, observe: t.observe, log: q.settings.Log, sent: now}
	p.counted = l.class.counted.PushBack(p)
	q.taken++
	q.totals.MostInUse = max(q.totals.MostInUse, q.taken)
	l.class.used.change(now, +1)
	l.used.change(now, +1)
	q.memory.note(t.client, now, !q.anyCrowded)
	return p
}

// uncount stops a place from counting, and reports whether it still did.
func (q *queue) uncount(p *Place, now time.Duration) bool {
	p.line.noteCost(p, now)
	if p.counted == nil {
		return false
	}
	p.line.class.counted.Remove(p.counted)
	p.line.class.used.change(now, -1)
	p.counted = nil
	q.taken--
	return true
}

// vacate gives a place back, and reports whether it still counted. gotPage says that the origin has made a whole page for it.
func (q *queue) vacate(p *Place, gotPage bool) bool {
	now := q.lock()
	defer q.unlock(now)
	took := now - p.sent
	if gotPage {
		q.learnFromPage(p, now)
	}
	if q.usual == 0 {
		q.usual = took
	}
	q.usual += (took - q.usual) / 8
	p.line.used.change(now, -1)
	p.line.reorder(now)
	q.memory.answered(p.client, now, took <= quickAnswer)
	return q.uncount(p, now)
}

// learnFromPage tells slow from busy. A long poll or a hung search holds a place and costs the origin nothing.
// When a page that was sent a second after it comes back within a second, the origin has room, and the older request
// stops counting. A flood's requests go on counting, since that room is the worker which we have kept from them.
func (q *queue) learnFromPage(page *Place, now time.Duration) {
	hung, quick := q.hasHung(now), now-page.sent <= quickAnswer
	q.lastPage = now
	for i := range q.classes {
		c := &q.classes[i]
		if hung {
			q.endSpell(c, now) // no swarm was to blame
		}
		if hung && quick {
			c.crowded, c.calmAt, c.waitingSince = false, 0, now
		}
		if !quick || q.mayBeSwarm(c) {
			continue
		}
		for p := c.oldest(); p != nil && page.sent-p.sent >= time.Second; p = c.oldest() {
			q.uncount(p, now)
		}
	}
}

// mayBeSwarm reports whether a class is crowded, or holds the returning clients of one that is.
func (q *queue) mayBeSwarm(c *class) bool {
	return c.visitor != regular && (c.crowded || q.class(newcomer, c.kind).crowded)
}

// hasHung reports whether the origin has lately made no page for anybody, with every place taken and a regular among those who wait for it.
func (q *queue) hasHung(now time.Duration) bool {
	const silence = 2 * time.Second
	if now-q.lastPage < silence || q.taken < q.settings.Places {
		return false
	}
	for i := range q.classes {
		if c := &q.classes[i]; c.visitor == regular && c.oldest() != nil && now-c.oldest().sent >= silence {
			return true
		}
	}
	return false
}
