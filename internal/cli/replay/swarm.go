package replay

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/printable"
)

// A Swarm is the requests, in a costly family of URLs, whose senders do not behave as people do.
type Swarm struct {
	Family   string   `json:"family"`   // a wider one, such as /wiki/*, if it spans many
	Families []string `json:"families"` // the busiest that it spans
	Cost
	Share       Share     `json:"share"`
	Addresses   int64     `json:"distinct_addresses"`
	Disallowed  bool      `json:"disallowed"` // by the * group, for most of its requests
	Stopped     int64     `json:"stopped"`    // requests that this module kept from the origin
	Through     int64     `json:"through"`    // requests that it logged as getting a disallowed URL with no pass
	Held        bool      `json:"held"`       // it kept out nearly all of the latest, so nothing is suggested
	Began       time.Time `json:"began,omitzero"`
	Signs       []string  `json:"signs"`
	Headers     []Header  `json:"headers"` // the commonest
	Example     string    `json:"example"`
	Approximate bool      `json:"approximate"` // the figures come from a sample
	Suggestion
}

// A Share is a part of the whole log's cost, from 0 to 1.
type Share struct {
	Requests   float64 `json:"requests"`
	Bytes      float64 `json:"bytes"`
	ServerTime float64 `json:"server_seconds"`
}

// isCostly asks more of requests alone, which may be for redirects that cost nothing.
func (s Share) isCostly() bool { return s.Bytes >= 0.02 || s.ServerTime >= 0.02 || s.Requests >= 0.1 }

// A Header is the requests that had one User-Agent.
type Header struct {
	Header   string `json:"header"`
	Requests int64  `json:"requests"`
}

const (
	minHits         = 30  // from which anything is concluded
	minSwarm        = 100 // requests
	maxLoneRequests = 10  // from an address that is taken for one of a swarm's
	maxSwarms       = 3   // on URLs with a query, and as many on those without
)

// widths group hits ever more loosely. A swarm on a wiki's titles, on the files in a
// repository or on a shop's filters spreads over more families than any one of them shows.
var widths = []func(*hit) string{
	func(h *hit) string { return h.family },
	func(h *hit) string { return h.path() + h.anyQuery() },
	func(h *hit) string { return topOf(h.path(), 2) + h.queryShape() },
	func(h *hit) string { return topOf(h.path(), 1) + h.queryShape() },
	(*hit).area,
	func(h *hit) string { return "/*" + h.queryShape() },
	func(h *hit) string { return "/*" + h.anyQuery() },
}

func (h *hit) area() string { return topOf(h.path(), 1) + h.anyQuery() }

// path returns the family's path, in which numbers and hashes are folded.
func (h *hit) path() string {
	path, _, _ := strings.Cut(h.family, "?")
	return path
}

func (h *hit) queryShape() string { return h.family[len(h.path()):] }

func (h *hit) query() string {
	_, query, _ := strings.Cut(h.uri, "?")
	return query
}

func (h *hit) anyQuery() string {
	if h.query() == "" {
		return ""
	}
	return "?*"
}

// topOf puts * for what follows a path's first n segments.
func topOf(path string, n int) string {
	for i := range len(path) {
		if path[i] != '/' {
			continue
		}
		if n--; n < 0 {
			return path[:i+1] + "*"
		}
	}
	return path
}

// A survey is one search of a sample for swarms.
type survey struct {
	*sample
	suspects crowd // hits from browsers, from made-up names and from borrowed ones
	people   crowd // those from visitors who showed that they are people
	site     habits
	madeUp   map[*hit]bool
	lone     map[*hit]bool  // those that could be a swarm's
	signs    map[*hit]signs // of the group in which a hit was found to be a swarm's
}

func (s *sample) survey() *survey {
	v := &survey{sample: s, madeUp: map[*hit]bool{}, lone: map[*hit]bool{}, signs: map[*hit]signs{}}
	all := s.visits.hits
	names := all.where(func(h *hit) bool { return !h.client.isBrowser() }).by(func(h *hit) string {
		product, _, _ := strings.Cut(h.header(), "/")
		return cmp.Or(h.client.Name, product)
	})
	for _, hits := range names {
		if len(hits) == 1 && hits[0].client.requests == 1 && hits[0].client.Entry == nil {
			v.madeUp[hits[0]] = true
		}
	}
	// Every log has some rare names, but not so many.
	if s.visits.scale(float64(len(v.madeUp))) < 2*minSwarm {
		clear(v.madeUp)
	}
	v.suspects = all.where(func(h *hit) bool { return h.client.isBrowser() || v.madeUp[h] })
	v.people = v.suspects.where(func(h *hit) bool { return h.isPerson() && !v.madeUp[h] })

	// The readers of a popular article may well come once each, so its URL is left out.
	once := all.where(func(h *hit) bool { return !h.isPerson() && h.visitor.requests <= maxLoneRequests })
	repeats := map[uint64]int{}
	for _, h := range once {
		repeats[h.hash]++
	}
	for _, h := range once {
		v.lone[h] = repeats[h.hash] <= max(5, len(once)/100) && !tracker.MatchString(h.uri)
	}
	maps.Copy(v.lone, v.madeUp)
	v.excusePersonalLinks(all)
	v.site = v.habits()
	for _, hits := range names {
		v.accuseName(hits.where(func(h *hit) bool { return h.client.Entry != nil && v.lone[h] }))
	}
	return v
}

// excusePersonalLinks takes one path with one opaque value for one page, as in a newsletter's /news?subscriber=7.
// Such URLs are pages of their own only if people click on them inside the site, or search engines fetch them.
func (v *survey) excusePersonalLinks(all crowd) {
	type link struct{ before, after string } // the value
	counts := map[link]int{}
	for _, h := range all.where(v.isLone).thin(1000) {
		for _, at := range opaque.FindAllStringIndex(h.uri, -1) {
			counts[link{h.uri[:at[0]], h.uri[at[1]:]}]++
		}
	}
	maps.DeleteFunc(counts, func(_ link, n int) bool { return n < 5 })
	areas, searches := all.by((*hit).area), v.searches.hits
	for l := range counts {
		isLink := func(h *hit) bool {
			rest, starts := strings.CutPrefix(h.uri, l.before)
			value, ends := strings.CutSuffix(rest, l.after)
			return starts && ends && value != "" && !strings.ContainsAny(value, "/?&;=")
		}
		group := all.where(isLink)
		// Only a lone parameter, which a newsletter puts on each of its links, may be spread over many paths.
		isSpread := 10*len(group) < len(areas[group[0].area()]) && (l.after != "" || strings.Count(l.before, "=") != 1)
		isOpaque := group.thin(100).share(func(h *hit) bool { return opaque.MatchString(h.uri[len(l.before) : len(h.uri)-len(l.after)]) }) >= 0.5
		isPage := group.where((*hit).isPerson).share(func(h *hit) bool { return h.isFollowed }) >= 0.25 || len(searches.where(isLink)) >= minHits/3
		if isOpaque && !isSpread && !isPage && applicationOf(group.thin(minHits)) == "" {
			for _, h := range group {
				v.lone[h] = false
			}
		}
	}
}

// accuseName takes the lone hits of one catalogued fetcher. One that really fetches for people
// comes back to popular pages, and makes fewer requests than they do.
func (v *survey) accuseName(hits crowd) {
	since, sudden := start(hits, v.site.clock)
	if !v.site.known || len(hits) < len(v.people) || !hits.arePages() || hits.share(func(h *hit) bool { return h.isFresh }) < 0.75 {
		return
	}
	seen := signs{oneEach: float64(len(hits)) <= 2.5*hits.addresses(), freshURLs: true, suddenStart: sudden, borrowedName: true}
	for _, h := range hits.where(func(h *hit) bool { return h.unix >= since }) {
		v.signs[h], v.suspects = seen, append(v.suspects, h)
	}
}

func (v *survey) isLone(h *hit) bool    { return v.lone[h] }
func (v *survey) isAccused(h *hit) bool { return v.signs[h] != nil }

// accuse tries the narrowest groups first, so that a swarm does not drag in the people around it.
func (v *survey) accuse() {
	for _, width := range widths {
		for _, group := range v.suspects.where(func(h *hit) bool { return !v.isAccused(h) }).by(width) {
			lone := group.where(v.isLone)
			if len(lone) < minHits {
				continue
			}
			seen, since := v.observe(lone, group)
			isSwarm := v.isSwarm(seen, lone, group)
			// Those who forge a Referer must not hide others with the same headers who send none.
			if plain := lone.where(func(h *hit) bool { return !h.hasReferer() }); !isSwarm && seen[fewHeaders] && len(plain) >= minHits {
				if again, from := v.observe(plain, group); again[fewHeaders] && v.isSwarm(again, plain, group) {
					isSwarm, lone, seen, since = true, plain, again, from
				}
			}
			for _, h := range lone {
				if isSwarm && h.unix >= since {
					v.signs[h] = seen
				} else if 3*len(lone) <= len(group) {
					v.lone[h] = false // the people around it vouch for it better than a wider group could
				}
			}
		}
	}
}

// findSwarms adds the swarms to a summary that has its totals and its timeline, with one suggestion for them all.
func (s *sample) findSwarms(out *Summary) {
	v := s.survey()
	v.accuse()
	var crowds []crowd
	for _, kind := range v.suspects.where(v.isAccused).by((*hit).anyQuery) {
		if areas := kind.by((*hit).area); len(areas) <= maxSwarms {
			crowds = slices.AppendSeq(crowds, maps.Values(areas))
		} else {
			crowds = append(crowds, kind)
		}
	}
	slices.SortFunc(crowds, func(a, b crowd) int { return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(a[0].uri, b[0].uri)) })

	all, loose := []string{}, crowd{}
	for _, members := range crowds {
		swarm := v.describe(members, out.Cost)
		if swarm.Requests < minSwarm || !swarm.Share.isCostly() {
			continue
		}
		if !swarm.Held {
			one := v.close(members)
			swarm.Suggestion = v.suggest(one, members)
			all, loose = append(all, one...), append(loose, members...)
		}
		out.Swarms = append(out.Swarms, swarm)
		out.Timeline.markSwarms(members, s.visits.weight())
	}
	if len(loose) > 0 {
		out.Suggestion = v.suggest(all, loose)
	}
}

func (v *survey) describe(members crowd, total Cost) Swarm {
	var sum Cost
	for _, h := range members {
		sum.add(h.Cost)
	}
	scale := v.visits.scale
	latest := slices.SortedStableFunc(slices.Values(members), func(a, b *hit) int { return cmp.Compare(a.unix, b.unix) })[len(members)*9/10:]
	out := Swarm{
		Family:     members.family(),
		Cost:       Cost{scale(float64(sum.Requests)), min(scale(float64(sum.Bytes)), total.Bytes), min(ServerTime(scale(float64(sum.ServerTime))), total.ServerTime)},
		Addresses:  max(scale(members.addresses()), 1),
		Disallowed: members.share(func(h *hit) bool { return h.disallower != nil }) > 0.5,
		Stopped:    scale(float64(len(members.where(func(h *hit) bool { return h.wasStopped })))),
		Through:    scale(float64(len(members.where(func(h *hit) bool { return h.gotThrough })))),
		Held:       crowd(latest).share(func(h *hit) bool { return h.wasStopped }) >= 0.9,
		Example:    pathExcerpt(members[len(members)/2].uri), Approximate: v.visits.weight() > 1,
	}
	part := func(some, all int64) float64 { return float64(some) / float64(max(all, 1)) }
	out.Share = Share{part(out.Requests, total.Requests), part(out.Bytes, total.Bytes), part(int64(out.ServerTime), int64(total.ServerTime))}

	families, _ := members.commonest(5, widths[0])
	for _, name := range families {
		out.Families = append(out.Families, pathExcerpt(name))
	}
	headers, _ := members.commonest(3, (*hit).header)
	for _, header := range headers {
		senders := members.where(func(h *hit) bool { return h.header() == header })
		requests := scale(float64(len(senders)))
		if v.madeUp[senders[0]] {
			requests = 1 // it stands only for itself
		}
		out.Headers = append(out.Headers, Header{printable.Excerpt(header), requests})
	}
	if began, _ := start(members, v.site.clock); began > 0 {
		out.Began = time.Unix(began, 0).UTC()
	}
	for _, s := range signOrder {
		if members.share(func(h *hit) bool { return v.signs[h][s] }) >= 0.5 {
			out.Signs = append(out.Signs, string(s))
		}
	}
	return out
}
