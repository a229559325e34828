package capacity

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

const (
	maxHosts    = 100
	maxTopLines = 5
)

// An OriginStatus is the state of one origin's places. It is part of the admin route's JSON.
type OriginStatus struct {
	Site      string        `json:"site"`
	Hosts     []string      `json:"hosts,omitempty"` // that have been asked for; left out if they are many
	Places    int           `json:"places"`
	InUse     int           `json:"in_use"`
	Waiting   int           `json:"waiting"`
	Busy      []SpellStatus `json:"busy"`
	Observing bool          `json:"observing,omitempty"`
	Totals

	Classes []ClassStatus `json:"classes,omitempty"` // but for the quiet ones that no alert watches
	Lines   []LineStatus  `json:"lines,omitempty"`   // those that have lately used most of the origin's time
	Floods  []Flood       `json:"floods,omitempty"`  // the latest, oldest first
}

// Totals are counted since the start.
type Totals struct {
	MostInUse   int     `json:"most_in_use"`
	Waited      int64   `json:"waited"`
	WaitSeconds float64 `json:"wait_seconds"`
	TurnedAway  int64   `json:"turned_away"` // asked to press, or to come back
}

// A SpellStatus is the busy spells that are under way on one kind of URL.
type SpellStatus struct {
	URLs  string    `json:"urls"` // allowed or disallowed
	Began time.Time `json:"began"`
	Asked int64     `json:"asked"`
}

// A ClassName names a class for programs and for people.
type ClassName struct {
	Visitor string `json:"visitor"`
	Kind    string `json:"kind"`
	Class   string `json:"class"`
}

func (c *class) name() ClassName {
	return ClassName{c.visitor.String(), kindWords[c.kind].name, c.String()}
}

// A ClassStatus is the state of one class.
type ClassStatus struct {
	ClassName
	Crowded        bool      `json:"crowded"`
	Waiting        int       `json:"waiting"`
	TurnedAway     int64     `json:"turned_away"`
	LastTurnedAway time.Time `json:"last_turned_away,omitzero"`
}

// A LineStatus is what one line has lately cost the origin.
type LineStatus struct {
	ClassName
	Client  string  `json:"client"` // a catalogue name, a browser's User-Agent, or empty
	Share   float64 `json:"share"`  // of all that the origin's time was used
	Places  float64 `json:"places"` // how many it has held, on average
	Host    string  `json:"host"`
	Example string  `json:"example"` // its slowest URL
	Seconds float64 `json:"seconds"` // how long that has taken
}

// A Flood is a time in which some class that is not people's was crowded, or somebody was turned away.
type Flood struct {
	Began   time.Time `json:"began"`
	Ended   time.Time `json:"ended,omitzero"` // left out while it goes on
	Classes []string  `json:"classes"`

	TurnedAway    int64 `json:"turned_away"`
	Regulars      int64 `json:"regulars_turned_away"`
	SearchEngines int64 `json:"search_engines_turned_away"` // false ones too

	classes []*class
}

func (q *queue) status(name string) OriginStatus {
	now := q.lock()
	defer q.unlock(now)
	st := OriginStatus{
		Site: name, Places: q.settings.Places, InUse: q.taken, Waiting: q.waiting, Busy: []SpellStatus{},
		Observing: q.settings.Observe, Totals: q.totals, Lines: q.topLines(now),
	}
	if len(q.hosts) < maxHosts {
		st.Hosts = slices.Sorted(maps.Keys(q.hosts))
	}
	for i := range q.classes {
		c := &q.classes[i]
		// An alert can see a first increase only in a series that starts at zero.
		if c.crowded || c.turnedAway > 0 || c.mustNotBeHurt() {
			st.Classes = append(st.Classes, ClassStatus{c.name(), c.crowded, c.waiting, c.turnedAway, c.lastTurnedAway})
		}
		if c.spell.isOn() {
			st.Busy = withSpell(st.Busy, c)
		}
	}
	for _, flood := range q.floods {
		for _, c := range flood.classes {
			flood.Classes = append(flood.Classes, c.String())
		}
		if q.start.Add(now).Sub(flood.Ended) < crowdedFor {
			flood.Ended = time.Time{}
		}
		st.Floods = append(st.Floods, flood)
	}
	return st
}

// withSpell adds a class's spell to those on the same kind of URL.
func withSpell(spells []SpellStatus, c *class) []SpellStatus {
	i := slices.IndexFunc(spells, func(s SpellStatus) bool { return s.URLs == c.urls() })
	if i < 0 {
		return append(spells, SpellStatus{c.urls(), c.spell.began, c.spell.asked})
	}
	spells[i].Asked += c.spell.asked
	if c.spell.began.Before(spells[i].Began) {
		spells[i].Began = c.spell.began
	}
	return spells
}

func (q *queue) topLines(now time.Duration) (top []LineStatus) {
	const leastSeconds = 0.01
	var total float64
	for _, l := range q.lines.Values() {
		used := l.used.by(now)
		total += used
		if used < leastSeconds || len(top) == maxTopLines && used <= top[maxTopLines-1].Share {
			continue
		}
		top = append(top, LineStatus{l.class.name(), l.name, used, used / meanLife, l.host, l.example, l.exampleTook.Seconds()})
		slices.SortFunc(top, func(a, b LineStatus) int { return cmp.Compare(b.Share, a.Share) })
		top = top[:min(len(top), maxTopLines)]
	}
	for i := range top {
		top[i].Share /= total
	}
	return top
}
