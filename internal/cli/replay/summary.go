package replay

import "time"

// A Summary is the result of a replay, and the command's JSON output.
// Its strings are safe to print: what a log's text holds of control
// characters, bidi marks and invalid UTF-8 is escaped.
type Summary struct {
	Rules string    `json:"rules"`
	Host  string    `json:"host,omitempty"`
	Logs  []Log     `json:"logs"`
	From  time.Time `json:"from,omitzero"`
	To    time.Time `json:"to,omitzero"`

	Counts
	Robots     int64 `json:"robots"`      // requests from crawlers and fetchers
	OtherHosts int64 `json:"other_hosts"` // requests left out by Options.Host
	Unreadable int64 `json:"unreadable"`  // lines

	Doubtful []Doubt  `json:"doubtful"` // major search engines first, then the most refused
	Clients  []Client `json:"clients"`  // all but people, the most refused first
	Lines    []Line   `json:"lines"`    // the most broken first
	Timeline Timeline `json:"timeline"`

	Warnings []string `json:"warnings"` // what about these logs may skew the figures
	Caveats  []string `json:"caveats"`  // what no replay can know
}

// Counts are the figures for some set of requests.
type Counts struct {
	Requests   int64 `json:"requests"`
	Violations int64 `json:"violations"` // disallowed requests, whether refused or exempt
	Refused    int64 `json:"refused"`
	Bytes      int64 `json:"bytes"`
	BytesSaved int64 `json:"bytes_saved"` // what was sent in answer to the refused requests
}

// A Log is one file that was read.
type Log struct {
	Name            string `json:"name"`
	Lines           int64  `json:"lines"`
	Requests        int64  `json:"requests"`
	Pathless        int64  `json:"pathless"` // requests for no path, which are not judged
	Unreadable      int64  `json:"unreadable"`
	FirstUnreadable int64  `json:"first_unreadable,omitempty"` // a line number
	Damaged         bool   `json:"damaged,omitempty"`          // its gzip data breaks off
}

// A Client is one name's requests.
type Client struct {
	Name       string `json:"name"`
	Category   string `json:"category"`
	Catalogued bool   `json:"catalogued"`
	Counts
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

// A Timeline is the requests over time, in UTC.
type Timeline struct {
	Step    Step     `json:"step,omitempty"`
	Periods []Period `json:"periods"` // in order and without gaps
	Omitted int64    `json:"omitted"` // requests with no date, or one far from the others
}

// A Period is one step of a Timeline. People, Allowed and Refused add up to its requests.
type Period struct {
	Start   time.Time `json:"start"`
	People  int64     `json:"people"`  // allowed, from people and unknown clients
	Allowed int64     `json:"allowed"` // allowed, from crawlers and fetchers
	Refused int64     `json:"refused"`
}

// Requests returns the number of requests in the period.
func (p Period) Requests() int64 { return p.People + p.Allowed + p.Refused }
