// Package source gets robots.txt and keeps it fresh: from a site's own
// http.Handler, from a file, or from text. Clients choose the Host header,
// so all that it holds is bounded.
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
)

// Results lists every Result.
var Results = []Result{Failed, Found, Missing, Forbidden, Elsewhere}

// String returns the result's name in logs and metrics.
func (r Result) String() string {
	return [...]string{"failed", "found", "missing", "forbidden", "elsewhere"}[r]
}

// An Answer is what one fetch gave.
type Answer struct {
	Result    Result
	Problem   string // why there is no file, if that is worth a warning
	Body      []byte
	Redirects []string // the URLs on the same host to which /robots.txt led
	Reply     Reply
}

// A Reply is what a client needs in order to be given the origin's failure or redirect.
type Reply struct {
	Status     int
	Location   string
	RetryAfter string
}

// A Copy is what is known of one robots.txt. It is immutable once shared.
type Copy struct {
	Body      []byte
	Redirects []string
	Fetched   time.Time // when Body was last confirmed; zero if there is no good copy

	// The last attempt.
	Checked time.Time
	Loaded  time.Time // of the configuration that made it
	Result  Result
	Problem string
	Reply   Reply

	Review Review

	sum string // of Body
}

// A Review is what the owner of a Source found in a copy, kept for reporting.
type Review struct {
	Version     string // see File.Version
	Rules       int
	Diagnostics []matcher.Diagnostic
	ShutOut     []string // major search engines that may not index the home page
}

// after returns the copy that follows c, given a fetch that began at the given time.
func (c Copy) after(a Answer, began, loaded time.Time) *Copy {
	c.Checked, c.Loaded = began, loaded
	c.Result, c.Problem, c.Reply = a.Result, a.Problem, a.Reply
	if a.Result != Failed {
		c.Body, c.Redirects, c.Fetched, c.sum = a.Body, a.Redirects, began, digest(a.Body)
	}
	return &c
}

// Sum returns a digest of Body.
func (c *Copy) Sum() string { return c.sum }

// size estimates the memory that the copy holds.
func (c *Copy) size() int {
	n := cap(c.Body) + len(c.Problem) + len(c.Reply.Location) + len(c.Reply.RetryAfter)
	for _, uri := range c.Redirects {
		n += len(uri)
	}
	for _, d := range c.Review.Diagnostics {
		n += len(d.Message) + 64
	}
	return n
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}
