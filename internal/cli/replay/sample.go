package replay

import (
	"math"
	"math/rand/v2"
	"path"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/cli/accesslog"
)

const (
	maxHits       = 30_000 // that may be a person's or a swarm's
	maxSearchHits = 10_000
	maxVisitors   = 25_000 // in each of two generations
)

// A hit is one request that read something other than a style, a script or an image.
type hit struct {
	Cost
	*knownURL
	unix    int64 // 0 if the log gives no time
	client  *identity
	visitor *visitor
	referer accesslog.Referer
	party   uint8 // in a flood

	isRobot       bool // its client is a crawler or a fetcher
	isRefused     bool // by the replay
	isFollowed    bool // by a link inside the site, as far as the log shows
	isFresh       bool // nobody has lately asked for the URL
	gotThrough    bool // to a disallowed URL, with no pass, as this module's log shows
	wasStopped    bool // by this module
	wasTurnedAway bool // because the origin was full
}

// A visitor is what one address has done, before and after the hits that point to it.
type visitor struct {
	lastURL, firstReferer uint64 // their hashes
	requests              int32
	styled                bool // it loaded a style, a script or an image
	clicked               bool // it followed a link, or pressed the button
}

func (v *visitor) isPerson() bool { return v.styled || v.clicked }

// A sample is a fair choice among a log's hits. What a swarm has in common, and so
// what would have to be counted, is known only once the whole log has been read.
type sample struct {
	visits, searches reservoir
	recent, older    map[sender]*visitor
}

func newSample() sample {
	random := newRandom()
	return sample{
		visits:   reservoir{size: maxHits, random: random},
		searches: reservoir{size: maxSearchHits, random: random},
		recent:   map[sender]*visitor{},
	}
}

// newRandom has a fixed seed, so that one log always gives one report.
func newRandom() *rand.Rand { return rand.New(rand.NewPCG(1, 1)) }

func (s *sample) isPartial() bool { return s.visits.weight() > 1 || s.searches.weight() > 1 }

var assetTypes = strings.Fields(".css .js .mjs .png .jpg .jpeg .gif .webp .avif .svg .woff .woff2 .ttf")

// record takes any request, and completes its hit.
func (s *sample) record(req *accesslog.Request, h hit) {
	urlPath, _, _ := strings.Cut(req.URI, "?")
	ext := strings.ToLower(path.Ext(urlPath))
	isAsset, into := slices.Contains(assetTypes, ext), &s.visits
	switch {
	case h.client.Entry != nil && h.client.Category == crawler.Search:
		into = &s.searches
	case h.client.Entry != nil && !h.client.fetchesOnDemand() || !req.Addr.IsValid():
		return
	case ext == ".ico" || strings.HasPrefix(urlPath, "/apple-touch-icon"):
		return // a site serves these itself even when a CDN has its other images
	default:
		v := s.visitor(senderOf(req.Addr))
		// If no page asked for this file, it may be only a page's subject, as in /blame/main.js.
		isAsset = isAsset && (v.requests > 0 || req.Referer != accesslog.RefererAbsent)
		v.styled = v.styled || isAsset
		// Anybody can claim a Referer, so it shows a click only after a request for another URL, which came from elsewhere.
		// The same URL twice is a retry, or one request that two servers have written to one log.
		referer := xxhash.Sum64String(req.RefererURL)
		if v.requests == 0 {
			v.lastURL, v.firstReferer = h.hash, referer
		}
		followed := v.lastURL != h.hash && req.Referer == accesslog.RefererSent && referer != v.firstReferer
		h.isFollowed = followed || v.lastURL != h.hash && req.Referer == accesslog.RefererUnlogged
		v.lastURL, v.clicked = h.hash, v.clicked || followed || hadPass(req.Handled)
		v.requests = min(v.requests+1, math.MaxInt32-1)
		h.visitor = v
	}
	// A redirect leaves nothing to load, and links in mail are often made to be followed once.
	if isAsset || req.Redirected || req.Method != "GET" && req.Method != "HEAD" && req.Method != "" {
		return
	}
	into.offer(h)
}

// visitor remembers the addresses that were active lately.
func (s *sample) visitor(addr sender) *visitor {
	if v := s.recent[addr]; v != nil {
		return v
	}
	v := s.older[addr]
	if v == nil {
		v = new(visitor)
	}
	if len(s.recent) == maxVisitors {
		s.older, s.recent = s.recent, map[sender]*visitor{}
	}
	s.recent[addr] = v
	return v
}

// A reservoir keeps each hit with the same chance, by Vitter's Algorithm R.
type reservoir struct {
	size   int
	random *rand.Rand
	seen   int64
	hits   crowd
}

func (r *reservoir) offer(h hit) {
	r.seen++
	if len(r.hits) < r.size {
		r.hits = append(r.hits, new(h))
	} else if i := r.random.Int64N(r.seen); i < int64(r.size) {
		*r.hits[i] = h
	}
}

// weight returns how many requests each hit stands for.
func (r *reservoir) weight() float64 { return max(float64(r.seen)/float64(r.size), 1) }

// scale turns a sum over hits into an estimate for the whole log.
func (r *reservoir) scale(sum float64) int64 { return int64(math.Round(sum * r.weight())) }

// A crowd is some of a sample's hits.
type crowd []*hit

func (c crowd) where(test func(*hit) bool) crowd {
	return slices.DeleteFunc(slices.Clone(c), func(h *hit) bool { return !test(h) })
}

// share returns the part of the hits that pass a test, or 0 if there are none.
func (c crowd) share(test func(*hit) bool) float64 {
	return float64(len(c.where(test))) / float64(max(len(c), 1))
}

// thin returns about n hits, evenly spread, for work that is too slow to do on all.
func (c crowd) thin(n int) crowd {
	var out crowd
	for i := 0; i < len(c); i += max(len(c)/n, 1) {
		out = append(out, c[i])
	}
	return out
}

func (c crowd) by(key func(*hit) string) map[string]crowd {
	groups := map[string]crowd{}
	for _, h := range c {
		k := key(h)
		groups[k] = append(groups[k], h)
	}
	return groups
}

// commonest returns the n keys that most hits have, and the part of the hits that have those.
func (c crowd) commonest(n int, key func(*hit) string) ([]string, float64) {
	counts := map[string]int64{}
	for _, h := range c {
		counts[key(h)]++
	}
	keys, covered := busiest(counts, n), int64(0)
	for _, k := range keys {
		covered += counts[k]
	}
	return keys, float64(covered) / float64(max(len(c), 1))
}

// addresses counts each address as the part of its requests that are among the hits.
func (c crowd) addresses() (n float64) {
	for _, h := range c {
		n += 1 / float64(h.visitor.requests)
	}
	return n
}

func (h *hit) header() string   { return h.client.header }
func (h *hit) isPerson() bool   { return h.visitor.isPerson() }
func (h *hit) isArrival() bool  { return !h.isFollowed }
func (h *hit) hasReferer() bool { return h.referer == accesslog.RefererSent }
