package replay

import (
	"slices"

	"github.com/caddyrobots/caddy-robots/internal/cli/accesslog"
	"github.com/caddyrobots/caddy-robots/internal/policy"
)

// A sign is one way in which a group of visitors is unlike people, as a report words it.
type sign string

const (
	oneEach        sign = "Each address made about one request."
	noStyles       sign = "They loaded no styles or images."
	noReferer      sign = "They sent no Referer, so they followed no link on the site."
	freshURLs      sign = "Their URLs hardly ever repeat."
	fewHeaders     sign = "They share a few identical User-Agent headers."
	strangeHeaders sign = "They send User-Agent headers that the site's people hardly ever do."
	madeUpNames    sign = "Their names seem made up: each was seen once."
	suddenStart    sign = "They started suddenly."
	noPeople       sign = "Hardly anybody else opens these URLs."
	borrowedName   sign = "Their name is that of a program which fetches a page when a person asks."
)

var signOrder = []sign{oneEach, noStyles, noReferer, freshURLs, fewHeaders, strangeHeaders, madeUpNames, suddenStart, noPeople, borrowedName}

// signs says which were seen.
type signs map[sign]bool

// habits are what a site's people do. A sign counts only where they differ: with its
// images on a CDN, nobody loads any, and with Referrer-Policy, nobody may send a Referer.
type habits struct {
	known                    bool // the log has enough people to tell
	loadStyles, sendReferers bool
	headers                  map[string]crowd
	clock                    []int64 // the times of the traffic against which a start is sudden
}

func (v *survey) habits() habits {
	return habits{
		known:        len(v.people) >= minHits,
		loadStyles:   v.people.share(func(h *hit) bool { return h.visitor.styled }) >= 0.5,
		sendReferers: v.people.share((*hit).hasReferer) >= 0.2,
		headers:      v.people.by((*hit).header),
		clock:        append(v.suspects.where(func(h *hit) bool { return !v.lone[h] }), v.searches.hits...).times(),
	}
}

// observe returns the signs that the lone hits of a group show, and when those hits began.
func (v *survey) observe(lone, group crowd) (seen signs, since int64) {
	site, seen := v.site, signs{}
	// With no people to compare, it takes more to be unlike them.
	mostEach, mostHeaders := 1.5, 3
	if site.known {
		mostEach, mostHeaders = 2.5, 10
	}
	seen[oneEach] = float64(len(lone)) <= mostEach*lone.addresses()
	seen[madeUpNames] = lone.share(func(h *hit) bool { return v.madeUp[h] }) >= 0.5
	seen[noReferer] = lone.share(func(h *hit) bool { return h.referer == accesslog.RefererAbsent }) >= 0.85
	seen[freshURLs] = lone.share(func(h *hit) bool { return h.isFresh }) >= 0.75
	if lone.arePages() {
		seen[noStyles] = (site.loadStyles || !site.known) && lone.share((*hit).isPerson) < 0.1
		seen[noPeople] = 10*len(lone) >= 9*len(group)
	}

	headers, covered := lone.commonest(mostHeaders, (*hit).header)
	if few, most := lone.commonest(2, (*hit).header); most >= 0.9 {
		headers = few
	}
	alike := 0
	for _, header := range headers {
		alike += len(site.headers[header])
	}
	seen[fewHeaders] = covered >= 0.9 && (!site.known || 2*alike <= len(v.people))
	// Where people's own headers seldom repeat, a new one means nothing.
	seen[strangeHeaders] = !seen[fewHeaders] && !seen[madeUpNames] && site.known && 20*len(site.headers) <= len(v.people) &&
		lone.share(func(h *hit) bool { return site.headers[h.header()] == nil }) >= 0.8

	// Where people came at the same moment, it was news and no swarm.
	if people := group.where((*hit).isPerson); len(people) >= max(minHits, len(lone)/5) {
		site.clock = people.times()
	}
	since, seen[suddenStart] = start(lone, site.clock)
	return seen, since
}

// arePages is false for downloads and an API's answers, which have no styles to load, whoever asks for them.
func (c crowd) arePages() bool {
	return c.thin(minHits).share(func(h *hit) bool { return policy.IsStatic(h.uri) || serviceWord.MatchString(h.uri) }) < 0.5
}

// isSwarm weighs the signs that the lone hits of a group show.
// Any two have an innocent cause, such as bookmarks and a full cache, so it takes three.
func (v *survey) isSwarm(seen signs, lone, group crowd) bool {
	site, points := v.site, 0
	oddHeaders, unstyled := seen[fewHeaders] || seen[strangeHeaders], seen[noStyles] && site.known
	unreferred := seen[noReferer] && (site.sendReferers || !site.known)
	for _, telling := range []bool{oddHeaders, unstyled, unreferred, seen[noPeople], seen[freshURLs], seen[suddenStart]} {
		if telling {
			points++
		}
	}
	switch {
	case seen[madeUpNames]:
		return points > 0
	case points < 3, !seen[suddenStart] && !lone.arePages():
		return false
	case !seen[oneEach]: // somebody who opens several pages has followed a link, or loaded an image
		return oddHeaders && unstyled && unreferred && lone.addresses() >= minHits
	case lone.share((*hit).hasReferer) > 0.15: // they may have followed a link on a page that this log does not have
		return oddHeaders && points > 3
	case oddHeaders:
		return true
	case !unreferred:
		return false
	case seen[noStyles]: // some people always come once, with everything cached, but they are a steady minority
		return seen[suddenStart] || 3*len(lone) >= 2*len(group)
	}
	// People who were each sent a link of their own show all the other signs, but their links differ only in opaque values.
	_, alike := lone.thin(1000).commonest(minHits, func(h *hit) string { return opaque.ReplaceAllString(h.uri, "*") })
	return seen[suddenStart] && alike < 0.5
}

// start returns the Unix time at which the hits began, or 0, and whether that was sudden. It counts time in
// the ticks of other traffic, so that a site's morning is no sudden start. The start is where the hits lag most behind those.
func start(hits crowd, ticks []int64) (unix int64, sudden bool) {
	times := hits.times()
	if len(times) == 0 {
		return 0, false
	}
	ticksBefore := func(i int) int {
		n, _ := slices.BinarySearch(ticks, times[i])
		return n
	}
	first, mostLag := 0, 0
	for i := range times {
		if lag := ticksBefore(i)*len(times) - i*len(ticks); lag > mostLag {
			first, mostLag = i, lag
		}
	}
	// The rate before the start is compared with the rate over half of what came after.
	half := (len(times) - first) / 2
	before, during := ticksBefore(first), ticksBefore(first+half)-ticksBefore(first)
	if before < minHits || half < minHits/3 || half*before < 8*(first+1)*max(during, 1) {
		return times[0], false
	}
	return times[first], true
}

func (c crowd) times() []int64 {
	var times []int64
	for _, h := range c {
		if h.unix > 0 {
			times = append(times, h.unix)
		}
	}
	slices.Sort(times)
	return times
}
