package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/caddyrobots/caddy-robots/internal/cli/replay"
)

// A section is one table of the report, with the words around it.
// The text and the web page are drawn from the same sections.
type section struct {
	ID, Title string
	Subject   string   // a text from the log, which ends the title
	Lead      []string // what the table shows in sum
	Advice    string   // what it means, which a full screen may leave out
	Signs     []string
	Facts     []fact
	Rows      []row
	SortedBy  string // the column in whose descending order the rows come
	More      string // about the rows that were left out
	Footnote  string
	Remedy    string // what to do
	Config    string // the lines for that

	long    bool // it may have twice as many rows as the others
	ranking bool // the Summary itself holds only the first rows
}

// A fact is a text from the log, with its label.
type fact struct{ Label, Text string }

// A row names its own columns, which are the same for all of a section's rows.
type row []cell

type cell struct {
	Column string
	Text   string
	Value  int64 // what a number sorts by

	Number bool
	Code   bool // it holds a URL or a rule
	Name   bool // it names the row
	Heavy  bool // it is among the greatest of its column, so its row is always shown
}

func text(column, s string) cell { return cell{Column: column, Text: s} }

func name(column, s string) cell { return cell{Column: column, Text: s, Name: true} }

func number(column, s string, value int64) cell {
	return cell{Column: column, Text: s, Value: value, Number: true}
}

func count(column string, n int64) cell { return number(column, humanize.Comma(n), n) }

func bytes(column string, n int64) cell { return number(column, size(n), n) }

func seconds(column string, t replay.ServerTime) cell { return number(column, duration(t), int64(t)) }

func code(c cell) cell {
	c.Code = true
	return c
}

// when returns the cells of columns that only some reports need.
func when(needed bool, cells ...cell) row {
	if !needed {
		return nil
	}
	return cells
}

// costCells marks a count that may be too low with a +.
func costCells(s *replay.Summary, c replay.Cost, approximate bool) row {
	requests := count("Requests", c.Requests)
	if approximate {
		requests.Text += "+"
	}
	return append(row{requests, bytes("Sent", c.Bytes)}, when(s.Timed > 0, seconds("Time", c.ServerTime))...)
}

func queueCells(s *replay.Summary, c replay.Counts) row {
	return when(s.Waited+s.TurnedAway > 0, count("Waited", c.Waited), count("Turned away", c.TurnedAway))
}

// weights are the columns of costs by which no table is sorted.
var weights = []string{"Sent", "Time", "Turned away"}

func (sec *section) addRow(parts ...row) { sec.Rows = append(sec.Rows, slices.Concat(parts...)) }

// sections returns the report's tables that have something to say. Each is cut to so many rows.
func sections(s *replay.Summary, rows int) []section {
	var list []section
	for _, sec := range []section{
		challengeSection(s), unboundSection(s), clientSection(s), categorySection(s), lineSection(s), familySection(s), addressSection(s), urlSection(s),
	} {
		if len(sec.Rows) > 0 || len(sec.Lead) > 0 || sec.Footnote != "" {
			sec.cut(rows)
			list = append(list, sec)
		}
	}
	return list
}

// cut keeps the first rows, and those that took the most bytes or time.
func (sec *section) cut(limit int) {
	if sec.long {
		limit *= 2
	}
	sec.markHeavy(min(limit/3, 3))
	var kept []row
	for i, row := range sec.Rows {
		if i < limit || slices.ContainsFunc(row, func(c cell) bool { return c.Heavy }) {
			kept = append(kept, row)
		}
	}
	if left := len(sec.Rows) - len(kept); left > 0 && sec.ranking {
		sec.More = "--json lists more."
	} else if left > 0 {
		sec.More = more(left)
	}
	sec.Rows = kept
}

// markHeavy marks the n greatest cells of each weight. Those that tie for the last place are not marked.
func (sec *section) markHeavy(n int) {
	if len(sec.Rows) <= n {
		return
	}
	for i, c := range sec.Rows[0] {
		if slices.Contains(weights, c.Column) {
			sorted := slices.SortedFunc(slices.Values(sec.Rows), func(a, b row) int { return cmp.Compare(b[i].Value, a[i].Value) })
			for _, row := range sorted[:n] {
				row[i].Heavy = row[i].Value > sorted[n][i].Value
			}
		}
	}
}

func more(n int) string { return "And " + humanize.Comma(int64(n)) + " more: --json lists them." }

func challengeSection(s *replay.Summary) section {
	c := &s.Challenges
	if c.Asked+c.Pressed+c.Busy+c.WouldAsk == 0 && len(c.Through) == 0 {
		return section{}
	}
	sec := section{ID: "challenges", Title: "The challenge, and who still gets through", SortedBy: "Requests", Lead: []string{fmt.Sprintf(
		"Caddy's log shows %s asked, %s pressed and %s unasked.", replay.Amount(c.Asked, "request"), humanize.Comma(c.Pressed), humanize.Comma(c.Unasked))}}
	if c.Busy > 0 {
		sec.Lead = append(sec.Lead, "It turned away "+replay.Amount(c.Busy, "request")+" because the origin was busy.")
	}
	if c.WouldAsk > 0 {
		sec.Lead = append(sec.Lead, "In observe mode, it let in "+replay.Amount(c.WouldAsk, "request")+" that it would have asked.")
	}
	if len(c.Through) > 0 {
		sec.Advice = replay.Amount(c.Unasked, "request") + " got through to a disallowed URL with no pass, neither refused nor asked."
	}
	for _, leak := range c.Through {
		sec.addRow(row{name("Who", leak.Who)}, costCells(s, leak.Cost, false), row{code(text("First URL", leak.Path)), text("What would stop them", leak.Remedy)})
	}
	return sec
}

func unboundSection(s *replay.Summary) section {
	u := &s.Unbound
	if u.Requests == 0 {
		return section{}
	}
	sec := addressRows(s, u.Addresses, true)
	sec.ID, sec.Title, sec.Advice = "unbound", "Disallowed URLs fetched by clients that no rule binds", u.Remedy
	from := ""
	if u.Addresses.Approximate {
		from = " from about " + replay.Amount(u.Distinct, "address")
	} else if u.Distinct > 0 {
		from = " from " + replay.Amount(u.Distinct, "address")
	}
	top := u.Lines[0]
	sec.Lead = []string{
		fmt.Sprintf("In all, %s%s took %s.", replay.Amount(u.Requests, "request"), from, shares(s, u.Cost)),
		fmt.Sprintf("%s passed as people's. Line %d (%s) covers %s.", sentenceStart(percent(u.People, u.Requests)), top.Line, top.Rule, percent(top.Requests, u.Requests)),
	}
	return sec
}

func sentenceStart(s string) string { return strings.ToUpper(s[:1]) + s[1:] }

// shares gives a cost's bytes and server time, each with its share of the whole.
func shares(s *replay.Summary, c replay.Cost) string {
	out := fmt.Sprintf("%s (%s of all bytes)", size(c.Bytes), percent(c.Bytes, s.Bytes))
	if s.Timed > 0 {
		out += fmt.Sprintf(" and %s (%s of server time)", duration(c.ServerTime), percent(int64(c.ServerTime), int64(s.ServerTime)))
	}
	return out
}

func clientSection(s *replay.Summary) section {
	sec := section{ID: "clients", Title: "Clients", SortedBy: "Violations", long: true}
	if hasExemptions(s) {
		sec.SortedBy = "Refused"
	}
	for _, c := range s.Clients {
		violations, reads := count("Violations", c.Violations), number("Read robots.txt", "yes", c.RobotsTxtReads)
		if !c.Judged {
			violations.Text, violations.Value = "not judged", -1
		}
		if c.RobotsTxtReads == 0 {
			reads.Text = "no"
		}
		sec.addRow(row{name("Client", c.Name), text("Category", c.Description())}, costCells(s, c.Cost, false),
			row{violations}, when(hasExemptions(s), count("Refused", c.Refused)), row{bytes("Saved", c.BytesSaved), reads}, queueCells(s, c.Counts))
	}
	return sec
}

func categorySection(s *replay.Summary) section {
	if s.Requests == 0 {
		return section{}
	}
	sec := section{ID: "categories", Title: "Categories", SortedBy: "Requests", long: true, Lead: []string{"No client named itself as an AI crawler or assistant."}}
	if s.AI.Requests > 0 {
		sec.Lead[0] = fmt.Sprintf("AI crawlers and assistants made %s of requests, and took %s.", percent(s.AI.Requests, s.Requests), shares(s, s.AI.Cost))
	}
	if len(s.Swarms) > 0 {
		sec.Advice = "A swarm is counted here as what it poses as, which is usually a person."
	}
	for _, c := range s.Categories {
		sec.addRow(row{name("Category", c.Name)}, costCells(s, c.Cost, false), row{count("Refused", c.Refused)}, queueCells(s, c.Counts))
	}
	return sec
}

func lineSection(s *replay.Summary) section {
	sec := section{ID: "lines", Title: "Lines most broken", SortedBy: "Violations"}
	for _, l := range s.Lines {
		sec.addRow(row{number("Line", strconv.Itoa(l.Line), int64(l.Line)), code(name("Rule", l.Rule)), count("Violations", l.Violations)},
			when(hasExemptions(s), count("Refused", l.Refused)), row{bytes("Saved", l.BytesSaved), text("Mostly by", strings.Join(l.Clients, ", "))})
	}
	return sec
}

func addressSection(s *replay.Summary) section {
	sec := addressRows(s, s.Addresses, false)
	sec.ID, sec.Title = "addresses", "Busiest addresses"
	return sec
}

func addressRows(s *replay.Summary, r replay.Ranking[replay.Address], withPath bool) section {
	sec := section{SortedBy: "Requests", ranking: true, Footnote: approximation(r.MaxMissed, "addresses")}
	for _, a := range r.Rows {
		sec.addRow(row{name("Address", a.Address)}, costCells(s, a.Cost, a.Approximate),
			row{text("First seen as", a.Client)}, when(withPath, code(text("First URL", a.Path))))
	}
	return sec
}

func familySection(s *replay.Summary) section {
	sec := section{ID: "families", Title: "Busiest families of URLs", SortedBy: "Requests", ranking: true}
	for _, f := range s.Families {
		disallowed := number("Disallowed", "partly", 1)
		switch f.DisallowedRequests {
		case 0:
			disallowed.Text, disallowed.Value = "no", 0
		case f.Requests:
			disallowed.Text, disallowed.Value = "yes", 2
		}
		sec.addRow(costCells(s, f.Cost, f.Approximate), row{count("URLs", f.URLs), count("Addresses", f.Addresses), disallowed, code(name("Family", f.Family))})
		if f.Approximate {
			sec.Footnote = "There were too many families to count each. A count with + may be too low."
		}
	}
	return sec
}

func urlSection(s *replay.Summary) section {
	sec := section{ID: "urls", Title: "Busiest URLs", SortedBy: "Requests", ranking: true, Footnote: approximation(s.URLs.MaxMissed, "URLs")}
	for _, u := range s.URLs.Rows {
		sec.addRow(costCells(s, u.Cost, u.Approximate), row{code(name("URL", u.Path))})
	}
	return sec
}

func approximation(missed int64, what string) string {
	if missed == 0 {
		return ""
	}
	return fmt.Sprintf("There were too many %s to count each, so this is approximate. A count with + may be up to %s too low, and those seen once are left out unless they were costly.",
		what, humanize.Comma(missed))
}
