package replay

import (
	"strconv"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/cli/accesslog"
)

// A Summary is the result of a replay, and the command's JSON output.
// Its strings are safe to print: what a log's text holds of control
// characters, bidi marks and invalid UTF-8 is escaped.
type Summary struct {
	Rules string    `json:"rules"`
	Host  string    `json:"host,omitempty"`
	Since time.Time `json:"since,omitzero"`
	Logs  []Log     `json:"logs"`
	From  time.Time `json:"from,omitzero"`
	To    time.Time `json:"to,omitzero"`

	Counts
	AI         Counts `json:"ai"`          // the categories that the word "ai" stands for
	Robots     int64  `json:"robots"`      // requests from crawlers and fetchers
	Timed      int64  `json:"timed"`       // requests whose server time the log gives
	OtherHosts int64  `json:"other_hosts"` // requests left out by Options.Host
	Earlier    int64  `json:"earlier"`     // requests left out by Options.Since
	Unreadable int64  `json:"unreadable"`  // lines

	Floods     []Flood `json:"floods"` // in order of time
	Swarms     []Swarm `json:"swarms"` // the busiest first
	Suggestion         // for all the swarms together, and empty if there is none

	Challenges Challenges       `json:"challenges"`
	Families   []Family         `json:"families"` // the busiest first
	Doubtful   []Doubt          `json:"doubtful"` // major search engines first, then the most refused
	Unbound    Unbound          `json:"unbound"`
	Clients    []Client         `json:"clients"`    // all but people, the most refused first
	Categories []Category       `json:"categories"` // people too, the busiest first
	Lines      []Line           `json:"lines"`      // the most broken first
	Addresses  Ranking[Address] `json:"addresses"`
	URLs       Ranking[URL]     `json:"urls"`
	Timeline   Timeline         `json:"timeline"`

	Skipped  []Skip   `json:"skipped"`  // the lines that are not requests, by cause
	Warnings []string `json:"warnings"` // what about these logs may skew the figures
	Caveats  []string `json:"caveats"`  // what a replay of these logs cannot know
}

// A Cost is what some set of requests took to serve.
type Cost struct {
	Requests   int64      `json:"requests"`
	Bytes      int64      `json:"bytes"`
	ServerTime ServerTime `json:"server_seconds"`
}

func (c *Cost) add(other Cost) {
	c.Requests += other.Requests
	c.Bytes += other.Bytes
	c.ServerTime += other.ServerTime
}

// A ServerTime is a sum of the times from a request to the end of its response, or of waits.
// It counts microseconds, since a busy site's sum can overflow a time.Duration.
type ServerTime int64

// Seconds returns the time in seconds.
func (t ServerTime) Seconds() float64 { return float64(t) / 1e6 }

// MarshalJSON writes the time in seconds.
func (t ServerTime) MarshalJSON() ([]byte, error) {
	return strconv.AppendFloat(nil, t.Seconds(), 'f', -1, 64), nil
}

// Counts are the cost of some set of requests, and the verdicts on them.
type Counts struct {
	Cost
	Violations int64 `json:"violations"` // disallowed requests, whether refused or exempt
	Refused    int64 `json:"refused"`
	BytesSaved int64 `json:"bytes_saved"` // what was sent in answer to the refused requests

	// These are what capacity did, as Caddy's log shows it.
	TurnedAway int64      `json:"turned_away"` // asked to press the button, or to come back, because the origin was full
	Waited     int64      `json:"waited"`
	WaitTime   ServerTime `json:"wait_seconds"`
}

func (c *Counts) add(other Counts) {
	c.Cost.add(other.Cost)
	c.Violations += other.Violations
	c.Refused += other.Refused
	c.BytesSaved += other.BytesSaved
	c.TurnedAway += other.TurnedAway
	c.Waited += other.Waited
	c.WaitTime += other.WaitTime
}

// A Log is one file that was read.
type Log struct {
	Name string `json:"name"`
	accesslog.Stats
}

// A Skip is the lines of all logs that were not counted as requests for one cause.
type Skip accesslog.Skip

// A Category is the requests of all the clients that have one purpose.
type Category struct {
	Name string `json:"name"`
	Counts
}

// A Client is one name's requests.
type Client struct {
	Name       string `json:"name"`
	Category   string `json:"category"`
	Catalogued bool   `json:"catalogued"`
	Judged     bool   `json:"judged"` // a group binds it; otherwise it can have no violations
	Counts
	RobotsTxtReads int64 `json:"robots_txt_reads"`
}

// Description returns the category, and says if the catalogue does not know the name.
func (c Client) Description() string {
	if c.Catalogued {
		return c.Category
	}
	return c.Category + ", uncatalogued"
}

// A Doubt is a refused client that the operator may want to let in.
type Doubt struct {
	Client
	Why      string    `json:"why"`
	Header   string    `json:"header"` // of its first refused request
	Examples []Example `json:"examples"`
}

// An Example is a refused request.
type Example struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	Rule string `json:"rule"`
}

// A Line is a rule of robots.txt that requests broke.
type Line struct {
	Line       int      `json:"line"`
	Rule       string   `json:"rule"`
	Violations int64    `json:"violations"`
	Refused    int64    `json:"refused"`
	BytesSaved int64    `json:"bytes_saved"`
	Clients    []string `json:"clients"` // the three that broke it most
}

// Unbound is the requests for URLs that the * group disallows, from clients
// that no group binds. People are such clients, and so is a scraper that poses as one.
// It leaves out those that this module kept from the origin.
type Unbound struct {
	Cost
	People    int64            `json:"people"`             // requests from clients that pass as people
	Distinct  int64            `json:"distinct_addresses"` // an estimate if Addresses is approximate
	Addresses Ranking[Address] `json:"addresses"`
	Lines     []UnboundLine    `json:"lines"` // the busiest first
	Remedy    string           `json:"remedy"`
}

// An UnboundLine is the part of Unbound that one rule disallows.
type UnboundLine struct {
	Line int    `json:"line"`
	Rule string `json:"rule"`
	Cost
}

// A Ranking lists the addresses or URLs with the most requests, and then those with the most bytes or server time.
type Ranking[Row Address | URL] struct {
	Rows []Row `json:"top"`

	// Approximate says that there were too many to count them all. A row that
	// is approximate itself, or is not listed, may then lack MaxMissed requests.
	Approximate bool  `json:"approximate"`
	MaxMissed   int64 `json:"max_missed"`
}

// An Address is the requests from one IPv4 address, or one IPv6 /64.
type Address struct {
	Address string `json:"address"`
	Cost
	Approximate bool `json:"approximate"` // the Cost may be too low

	// These describe its first request.
	Client string `json:"client"` // its name, or else its category
	Header string `json:"header"`
	Path   string `json:"path"`
}

// A URL is the requests for one path and query.
type URL struct {
	Path string `json:"path"`
	Cost
	Approximate bool `json:"approximate"` // the Cost may be too low
}

// A Timeline is the requests over time, in UTC.
type Timeline struct {
	Step    Step     `json:"step,omitempty"`
	Periods []Period `json:"periods"` // in order and without gaps
	Omitted int64    `json:"omitted"` // requests with no date, or one far from the others
}

// A Period is one step of a Timeline. Its counts add up to its requests.
type Period struct {
	Start      time.Time `json:"start"`
	People     int64     `json:"people"`  // allowed, from people and unknown clients
	Allowed    int64     `json:"allowed"` // allowed, from crawlers and fetchers
	Refused    int64     `json:"refused"`
	TurnedAway int64     `json:"turned_away"` // by capacity, and not a swarm's
	Swarm      int64     `json:"swarm"`       // not refused; an estimate if the swarm's own figures are
}

// Requests returns the number of requests in the period.
func (p Period) Requests() int64 { return p.People + p.Allowed + p.Refused + p.TurnedAway + p.Swarm }
