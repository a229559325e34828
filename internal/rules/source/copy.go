// Package source gets robots.txt and keeps it fresh: from a site's own
// http.Handler, from a file, or from text.
package source

import (
	"crypto/sha256"
	"encoding/hex"
	"time"

	"github.com/caddyrobots/caddy-robots/matcher"
)

// MaxBody is how much of a file is kept: enough for matcher.MaxSize in UTF-16.
const MaxBody = 2*matcher.MaxSize + 8

// A Result is the way in which a fetch ended.
type Result uint8

// The results. All but Failed replace the copy.
const (
	Failed    Result = iota // the last good copy stands
	Found                   // there is a file
	Missing                 // there is none
	Forbidden               // the origin hides it, so there are no rules
	Elsewhere               // its redirects cannot be followed, so there are no rules
	Results                 // their number
)

// String returns the result's name in logs and metrics.
func (r Result) String() string {
	return [...]string{"failed", "found", "missing", "forbidden", "elsewhere"}[r]
}

// An Answer is what one fetch gave.
type Answer struct {
	Result       Result
	Problem      string // why there is no file, if that is worth a warning
	Body         []byte
	Redirects    []string // the URLs on the same host to which /robots.txt led
	Reply        Reply
	CacheControl string

	Skipped   bool   // we did not ask, so the failure is not the origin's
	Harmful   bool   // it failed, so the origin's health checks may have counted it
	Publisher uint64 // the site, if any, that adds its own lines before crawlers get the file
}

// A Reply is what a client needs in order to be given the origin's failure or redirect.
type Reply struct {
	Status     int // 0 if the origin gave no answer
	Location   string
	RetryAfter string
}

// A Copy is what is known of one robots.txt. It never changes.
type Copy struct {
	Body         []byte
	Sum          string // a digest of Body
	Redirects    []string
	CacheControl string
	Fetched      time.Time // when Body was last confirmed; zero if there is no good copy

	// Lapses counts the answers in a row that had no rules, if one before them had.
	Lapses   int
	LapsedAt time.Time // when the first of them came

	// The last attempt.
	Checked      time.Time
	Loaded       time.Time // of the configuration that made it
	Result       Result
	Problem      string
	Reply        Reply
	Publisher    uint64
	HealthChecks string // those that it counted against, if any

	failures  int // in a row
	harms     int // harmful attempts in a row
	restricts bool
}

// IsGood reports whether the origin has ever said what its rules are.
func (c *Copy) IsGood() bool { return !c.Fetched.IsZero() }

// HasHadRules reports whether this file, or one before it, asked anything of any crawler.
func (c *Copy) HasHadRules() bool { return c.restricts || c.Lapses > 0 }

// after returns the copy that follows c, given a fetch that began at the given time.
func (c Copy) after(a Answer, began time.Time, f Fetcher) *Copy {
	c.Checked, c.Loaded, c.HealthChecks = began, f.Loaded, ""
	c.Result, c.Problem, c.Reply = a.Result, a.Problem, a.Reply
	if !a.Skipped {
		c.Publisher = a.Publisher
	}
	if a.Harmful {
		c.HealthChecks, c.Checked = f.HealthChecks, time.Now()
		c.harms++
	} else if !a.Skipped {
		c.harms = 0
	}
	if a.Result == Failed {
		c.Checked = time.Now() // a slow failure must not use up its own back-off
		c.failures++
		return &c
	}
	restricted := c.restricts
	if sum := Digest(a.Body); sum != c.Sum {
		c.Body, c.Sum, c.restricts = a.Body, sum, restricts(a.Body)
	}
	c.Redirects, c.CacheControl, c.Fetched, c.failures = a.Redirects, a.CacheControl, began, 0
	switch {
	case c.restricts:
		c.Lapses = 0
	case restricted:
		c.Lapses, c.LapsedAt = 1, began
	case c.Lapses > 0:
		c.Lapses++
	}
	return &c
}

// restricts reports whether a file asks anything of any crawler.
func restricts(body []byte) bool {
	for l := range matcher.Parse(body).Lines() {
		if l.Key == matcher.Disallow && l.Value != "" || l.Key == matcher.CrawlDelay {
			return true
		}
	}
	return false
}

// Size estimates the memory that the copy holds, beyond its fixed fields.
func (c *Copy) Size() int {
	n := cap(c.Body) + len(c.CacheControl) + len(c.Problem) + len(c.Reply.Location) + len(c.Reply.RetryAfter)
	for _, uri := range c.Redirects {
		n += len(uri)
	}
	return n
}

// Digest names some bytes. Stored keys hold its results, so it must not change.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}
