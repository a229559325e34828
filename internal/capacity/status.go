package capacity

import "time"

// A Status is the state of a Queue. It is part of the admin route's JSON.
type Status struct {
	Places    int           `json:"places"`
	InUse     int           `json:"in_use"`
	Waiting   int           `json:"waiting"`
	Busy      []SpellStatus `json:"busy"`
	Observing bool          `json:"observing,omitempty"`
	Totals
}

// Totals are counted over a Queue's life.
type Totals struct {
	MostInUse   int     `json:"most_in_use"`
	Waited      int64   `json:"waited"`
	WaitSeconds float64 `json:"wait_seconds"`
	TurnedAway  int64   `json:"turned_away"` // asked to press, or to come back
}

// A SpellStatus is a busy spell that is under way.
type SpellStatus struct {
	URLs  string    `json:"urls"` // allowed or disallowed
	Began time.Time `json:"began"`
	Asked int64     `json:"asked"`
}

// Status returns the Queue's state.
func (q *Queue) Status() Status {
	q.mu.Lock()
	defer q.mu.Unlock()
	st := Status{Places: q.settings.Places, InUse: q.inUse(), Waiting: q.waiting, Busy: []SpellStatus{}, Observing: q.settings.Observe, Totals: q.totals}
	for side, s := range q.spells {
		if !s.began.IsZero() {
			st.Busy = append(st.Busy, SpellStatus{sideNames[side], s.began, s.asked})
		}
	}
	return st
}
