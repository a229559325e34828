package capacity

import (
	"time"

	"go.uber.org/zap"
)

const (
	// leeway is how many more requests than places may pile up, as a page's frames do.
	leeway = 10
	// proof is how many pages show a flood. Each one more lets the origin's own queue grow longer.
	proof = 4
)

// An excuse lets requests through without a place, because they look like ones for images or files. A scraper
// can look so too, and still get pages. So an excuse is doubted when it gets mostly pages, and they pile up.
type excuse struct {
	atOrigin     int
	pages        int       // how far pages have lately outnumbered other answers, up to proof
	doubtedUntil time.Time // until then its requests need places like any others
}

// accepts reports whether a request with the given excuse needs no place, and if so counts it.
func (q *Queue) accepts(name string, now time.Time) bool {
	e := q.excuses[name]
	if e == nil {
		e = new(excuse)
		q.excuses[name] = e
	}
	if now.Before(e.doubtedUntil) && !q.settings.Observe {
		return false
	}
	e.atOrigin++
	return true
}

// answered takes note of what an excused request has got.
func (q *Queue) answered(name string, isPage bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	e, now := q.excuses[name], q.clock.Now()
	if !isPage {
		e.pages = max(e.pages-1, 0)
		return
	}
	if e.pages = min(e.pages+1, proof); e.pages < proof || e.atOrigin-leeway <= q.settings.Places || q.settings.Observe {
		return
	}
	if !now.Before(e.doubtedUntil) {
		q.settings.Log.Warn("requests that need no place are filling the origin with pages, so they need places while that lasts", zap.String("requests", name))
	}
	e.doubtedUntil = now.Add(spellLength)
}
