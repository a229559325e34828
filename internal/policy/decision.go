package policy

import (
	"fmt"
	"strconv"
	"time"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/printable"
	"github.com/caddyrobots/caddy-robots/matcher"
)

// An Action is what a request gets.
type Action uint8

// The actions.
const (
	Allow Action = iota
	Refuse
	Throttle
	Ask     // to press a button
	Decline // a prefetch, which the browser then makes again when somebody clicks
)

// String returns the action's name in logs, metrics and placeholders.
func (a Action) String() string {
	return [...]string{"allow", "refuse", "throttle", "challenge", "decline"}[a]
}

// A Cause is what settled a Decision.
type Cause uint8

// The causes.
const (
	Unbound    Cause = iota // no robots.txt binds this client
	Open                    // the URL is open to everyone
	Permitted               // robots.txt allows it
	Exempt                  // exempt spared it a refusal
	Grace                   // the rule is newer than the client's copy
	Disallowed              // robots.txt disallows it
	Impostor                // the client is not who it claims to be
	TooFast                 // the client is faster than its Crawl-delay
	Challenged              // the * group disallows it, and the client passes as a person
	Pressed                 // the request is the press of the button
	Remembered              // the client has pressed it before
	Retried                 // the client was asked for this URL a moment ago, and has come back for it
	Prefetched              // it would be challenged, but nobody is there to see the button
	Busy                    // the origin has no place for the request
	BusyAsked               // the same, for a browser, which gets a better turn by pressing the button
)

// String returns the cause's name in logs and metrics.
func (c Cause) String() string {
	return [...]string{
		"unbound", "open", "permitted", "exempt", "grace", "disallowed", "impostor", "too-fast", "challenged", "pressed", "remembered",
		"retried", "prefetch", "busy", "busy",
	}[c]
}

// A Decision is the outcome for one request. The zero Decision is a person's.
type Decision struct {
	Client crawler.Client
	Cause  Cause

	Agent   matcher.Agent // the client as robots.txt saw it
	Group   matcher.Group
	Verdict matcher.Verdict
	Cleaned string // the URL's cleaned form, if that is what was disallowed
	ActsAs  string // the catalogue name whose group decided, if not the client's own

	// Delay is the pace to which the client is held, after every cap.
	// Its Interval is zero when there is none to enforce.
	Delay      matcher.Delay
	RetryAfter time.Duration

	URL          URLStatus // set where the policy Guards
	Verification string    // what "verify" found, or "" if it did not check

	evidence string // against an impostor
}

// Action returns what the request gets.
func (d *Decision) Action() Action {
	switch d.Cause {
	case Disallowed, Impostor:
		return Refuse
	case TooFast, Busy:
		return Throttle
	case Challenged, BusyAsked:
		return Ask
	case Prefetched:
		return Decline
	}
	return Allow
}

// PassesAsPerson reports whether nothing marks the client as a program. Besides people, that is a headless
// browser that gives no name of its own, as scrapers' do. One that a group names has been judged by it.
func (d *Decision) PassesAsPerson() bool {
	return (d.Client.Kind() == crawler.Person || d.Client.Name == "HeadlessChrome") && d.Group.Name() == ""
}

// HasOwnLeave reports whether a group that names the client allows it the URL, whatever the * group says.
func (d *Decision) HasOwnLeave() bool {
	return d.Cause == Permitted && d.Group.Name() != "" && d.Group.Name() != "*"
}

// IsVerified reports whether the client has proved its name.
func (d *Decision) IsVerified() bool { return d.Verification == "verified" }

// IsUnasked reports whether a request is for a disallowed URL, with no pass and with no leave from the owner.
func (d *Decision) IsUnasked() bool {
	return d.URL.Disallowed() && !d.URL.Exempt && !d.HasOwnLeave() && d.Cause != Remembered
}

// TurnAway records that the origin has no place for the request. No line of robots.txt is to blame for that.
func (d *Decision) TurnAway(cause Cause, retryAfter time.Duration) {
	d.Cause, d.Verdict, d.RetryAfter = cause, matcher.Verdict{}, retryAfter
}

// Line returns the number of the deciding line, or 0 if there is none.
func (d *Decision) Line() int {
	if d.Cause == TooFast {
		return d.Delay.Line
	}
	return d.Verdict.Rule.Line
}

// Rule returns the deciding line as printable text, or "" if there is none.
func (d *Decision) Rule() string {
	if d.Cause == TooFast {
		return "Crawl-delay: " + strconv.FormatFloat(d.Group.Delay().Interval.Seconds(), 'f', -1, 64)
	}
	return d.Verdict.Rule.String()
}

// Name returns the client's name in printable form: an uncatalogued client chose it.
func (d *Decision) Name() string {
	return printable.Text(d.Client.Name)
}

// Explain says in one sentence why the request gets its action.
func (d *Decision) Explain() string {
	name := d.Name()
	if name == "" {
		name = "this client"
	}
	line := func() string { return "robots.txt line " + strconv.Itoa(d.Line()) }
	switch {
	case d.Cause == Unbound:
		return "robots.txt binds only robots."
	case d.Cause == Open:
		return "This URL is open to everyone."
	case d.Cause == Challenged:
		return line() + " disallows this URL for robots, so a client that passes as a person must press a button: " + d.Rule()
	case d.Cause == Pressed || d.Cause == Remembered:
		return "The client has pressed the button."
	case d.Cause == Retried:
		return "The client has come back for the URL that it was asked for."
	case d.Cause == Prefetched:
		return "This page cannot be fetched ahead of a click. Reload it to go on."
	case d.Cause == Busy:
		return "The site is busy, so please try again in a few seconds."
	case d.Cause == BusyAsked:
		return "The site is busy, so a browser with no pass must press a button."
	case d.Cause == Impostor:
		return fmt.Sprintf("This request claims to be from %s, but %s.", name, d.evidence)
	case d.Cause == TooFast:
		return fmt.Sprintf("%s asks %s to slow down: %s", line(), name, d.Rule())
	case d.Cause == Exempt && d.Line() == 0:
		return "The request is exempt from verification."
	case d.Cause == Exempt:
		return fmt.Sprintf("The request is exempt from %s: %s", line(), d.Rule())
	case d.Cause == Grace:
		return fmt.Sprintf("%s is newer than the copy that %s may hold: %s", line(), name, d.Rule())
	case d.Cause == Disallowed && d.Cleaned != "":
		return line() + " disallows another spelling of this URL for " + name + ": " + d.Rule()
	case d.Cause == Disallowed:
		return line() + " disallows this URL for " + name + ": " + d.Rule()
	case d.ActsAs != "":
		return fmt.Sprintf("%s sends the same header, and robots.txt allows it this URL.", d.ActsAs)
	case d.Verdict.Unlisted:
		return fmt.Sprintf("%s reads the home page even when excluded, and gets it marked noindex, nofollow.", name)
	case d.Line() != 0 && !d.Verdict.Rule.Allow:
		return name + " may fetch style sheets and scripts even where they are disallowed."
	case d.Line() != 0:
		return fmt.Sprintf("%s allows this URL for %s: %s", line(), name, d.Rule())
	case d.Group.Name() == "":
		return fmt.Sprintf("No group of robots.txt binds %s.", name)
	}
	return "No rule of its group matches this URL."
}
