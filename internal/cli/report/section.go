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
	Columns   []column
	Rows      [][]cell
	More      string // about the rows that were left out
	Footnote  string
	Remedy    string // what to do
	Config    string // the lines for that

	long    bool // it may have twice as many rows as the others
	ranking bool // the Summary itself holds only the first rows
}

// A fact is a text from the log, with its label.
type fact struct{ Label, Text string }

type column struct {
	Title  string
	Number bool
	Code   bool // it holds a URL or a rule
	Name   bool // it names the row
	Sorted bool // the rows come in its descending order
	weight bool // it is a cost by which the rows are not sorted
	hidden bool
}

type cell struct {
	Text  string
	Value int64 // what a number sorts by
	Heavy bool  // it is among the greatest of its column, so its row is always shown
}

func text(s string) cell { return cell{Text: s} }

func count(n int64) cell { return cell{Text: humanize.Comma(n), Value: n} }

func bytes(n int64) cell { return cell{Text: size(n), Value: n} }

func seconds(t replay.ServerTime) cell { return cell{Text: duration(t), Value: int64(t)} }

// costCells are the cells under costColumns. A + marks a count that may be too low.
func costCells(c replay.Cost, approximate bool) []cell {
	cells := []cell{count(c.Requests), bytes(c.Bytes), seconds(c.ServerTime)}
	if approximate {
		cells[0].Text += "+"
	}
	return cells
}

func costColumns(s *replay.Summary, sorted bool) []column {
	return []column{
		{Title: "Requests", Number: true, Sorted: sorted},
		{Title: "Sent", Number: true, weight: true},
		{Title: "Time", Number: true, weight: true, hidden: s.Timed == 0},
	}
}

func queueColumns(s *replay.Summary) []column {
	hidden := s.Waited+s.TurnedAway == 0
	return []column{{Title: "Waited", Number: true, hidden: hidden}, {Title: "Turned away", Number: true, weight: true, hidden: hidden}}
}

// sections returns the report's tables that have something to say. Each is cut to so many rows.
func sections(s *replay.Summary, rows int) []section {
	var list []section
	for _, build := range []func(*replay.Summary) section{
		challengeSection, unboundSection, clientSection, categorySection, lineSection, familySection, addressSection, urlSection,
	} {
		sec := build(s)
		if len(sec.Rows) == 0 && len(sec.Lead) == 0 && sec.Footnote == "" {
			continue
		}
		limit := rows
		if sec.long {
			limit *= 2
		}
		sec.cut(limit)
		for i := len(sec.Columns) - 1; i >= 0; i-- {
			if sec.Columns[i].hidden {
				sec.Columns = slices.Delete(sec.Columns, i, i+1)
				for r := range sec.Rows {
					sec.Rows[r] = slices.Delete(sec.Rows[r], i, i+1)
				}
			}
		}
		list = append(list, sec)
	}
	return list
}

// cut keeps the first rows, and those that took the most bytes or time.
func (sec *section) cut(limit int) {
	heavy := min(limit/3, 3)
	for i, c := range sec.Columns {
		if !c.weight || len(sec.Rows) <= heavy {
			continue
		}
		sorted := slices.SortedFunc(slices.Values(sec.Rows), func(a, b []cell) int { return cmp.Compare(b[i].Value, a[i].Value) })
		for _, row := range sorted[:heavy] {
			row[i].Heavy = row[i].Value > sorted[heavy][i].Value
		}
	}
	var kept [][]cell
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

func more(n int) string { return "And " + humanize.Comma(int64(n)) + " more: --json lists them." }

func challengeSection(s *replay.Summary) section {
	c := &s.Challenges
	if c.Asked+c.Pressed+c.Busy+c.WouldAsk == 0 && len(c.Through) == 0 {
		return section{}
	}
	sec := section{ID: "challenges", Title: "The challenge, and who still gets through", Lead: []string{fmt.Sprintf(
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
	sec.Columns = slices.Concat([]column{{Title: "Who", Name: true}}, costColumns(s, true), []column{{Title: "First URL", Code: true}, {Title: "What would stop them"}})
	for _, leak := range c.Through {
		sec.Rows = append(sec.Rows, slices.Concat([]cell{text(leak.Who)}, costCells(leak.Cost, false), []cell{text(leak.Path), text(leak.Remedy)}))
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
	if u.Distinct > 0 {
		from = " from " + addressCount(u)
	}
	top := u.Lines[0]
	sec.Lead = []string{
		fmt.Sprintf("In all, %s%s took %s.", replay.Amount(u.Requests, "request"), from, shares(s, u.Cost)),
		fmt.Sprintf("%s passed as people's. Line %d (%s) covers %s.", sentenceStart(percent(u.People, u.Requests)), top.Line, top.Rule, percent(top.Requests, u.Requests)),
	}
	return sec
}

func sentenceStart(s string) string { return strings.ToUpper(s[:1]) + s[1:] }

func addressCount(u *replay.Unbound) string {
	if u.Addresses.Approximate {
		return "about " + replay.Amount(u.Distinct, "address")
	}
	return replay.Amount(u.Distinct, "address")
}

// shares gives a cost's bytes and server time, each with its share of the whole.
func shares(s *replay.Summary, c replay.Cost) string {
	out := fmt.Sprintf("%s (%s of all bytes)", size(c.Bytes), percent(c.Bytes, s.Bytes))
	if s.Timed > 0 {
		out += fmt.Sprintf(" and %s (%s of server time)", duration(c.ServerTime), percent(int64(c.ServerTime), int64(s.ServerTime)))
	}
	return out
}

func clientSection(s *replay.Summary) section {
	sec := section{ID: "clients", Title: "Clients", long: true}
	sec.Columns = slices.Concat([]column{{Title: "Client", Name: true}, {Title: "Category"}}, costColumns(s, false), []column{
		{Title: "Violations", Number: true, Sorted: !hasExemptions(s)},
		{Title: "Refused", Number: true, Sorted: true, hidden: !hasExemptions(s)},
		{Title: "Saved", Number: true},
		{Title: "Read robots.txt", Number: true},
	}, queueColumns(s))
	for _, c := range s.Clients {
		violations, reads := count(c.Violations), cell{Text: "yes", Value: c.RobotsTxtReads}
		if !c.Judged {
			violations = cell{Text: "not judged", Value: -1}
		}
		if c.RobotsTxtReads == 0 {
			reads.Text = "no"
		}
		sec.Rows = append(sec.Rows, slices.Concat([]cell{text(c.Name), text(category(c))}, costCells(c.Cost, false),
			[]cell{violations, count(c.Refused), bytes(c.BytesSaved), reads, count(c.Waited), count(c.TurnedAway)}))
	}
	return sec
}

func categorySection(s *replay.Summary) section {
	if s.Requests == 0 {
		return section{}
	}
	sec := section{ID: "categories", Title: "Categories", long: true, Lead: []string{"No client named itself as an AI crawler or assistant."}}
	if s.AI.Requests > 0 {
		sec.Lead[0] = fmt.Sprintf("AI crawlers and assistants made %s of requests, and took %s.", percent(s.AI.Requests, s.Requests), shares(s, s.AI.Cost))
	}
	if len(s.Swarms) > 0 {
		sec.Advice = "A swarm is counted here as what it poses as, which is usually a person."
	}
	sec.Columns = slices.Concat([]column{{Title: "Category", Name: true}}, costColumns(s, true), []column{{Title: "Refused", Number: true}}, queueColumns(s))
	for _, c := range s.Categories {
		sec.Rows = append(sec.Rows, slices.Concat([]cell{text(c.Name)}, costCells(c.Cost, false), []cell{count(c.Refused), count(c.Waited), count(c.TurnedAway)}))
	}
	return sec
}

func lineSection(s *replay.Summary) section {
	sec := section{ID: "lines", Title: "Lines most broken", Columns: []column{
		{Title: "Line", Number: true},
		{Title: "Rule", Name: true, Code: true},
		{Title: "Violations", Number: true, Sorted: true},
		{Title: "Refused", Number: true, hidden: !hasExemptions(s)},
		{Title: "Saved", Number: true},
		{Title: "Mostly by"},
	}}
	for _, l := range s.Lines {
		sec.Rows = append(sec.Rows, []cell{
			{Text: strconv.Itoa(l.Line), Value: int64(l.Line)},
			text(l.Rule), count(l.Violations), count(l.Refused), bytes(l.BytesSaved), text(strings.Join(l.Clients, ", ")),
		})
	}
	return sec
}

func addressSection(s *replay.Summary) section {
	sec := addressRows(s, s.Addresses, false)
	sec.ID, sec.Title = "addresses", "Busiest addresses"
	return sec
}

func addressRows(s *replay.Summary, r replay.Ranking[replay.Address], withPath bool) section {
	sec := section{ranking: true, Footnote: approximation(r.MaxMissed, "addresses")}
	sec.Columns = slices.Concat([]column{{Title: "Address", Name: true}}, costColumns(s, true),
		[]column{{Title: "First seen as"}, {Title: "First URL", Code: true, hidden: !withPath}})
	for _, a := range r.Rows {
		sec.Rows = append(sec.Rows, slices.Concat([]cell{text(a.Address)}, costCells(a.Cost, a.Approximate), []cell{text(a.Client), text(a.Path)}))
	}
	return sec
}

func familySection(s *replay.Summary) section {
	sec := section{ID: "families", Title: "Busiest families of URLs", ranking: true}
	sec.Columns = append(costColumns(s, true), column{Title: "URLs", Number: true}, column{Title: "Addresses", Number: true},
		column{Title: "Disallowed", Number: true}, column{Title: "Family", Name: true, Code: true})
	for _, f := range s.Families {
		disallowed := cell{Text: "partly", Value: 1}
		switch f.DisallowedRequests {
		case 0:
			disallowed = cell{Text: "no"}
		case f.Requests:
			disallowed = cell{Text: "yes", Value: 2}
		}
		sec.Rows = append(sec.Rows, append(costCells(f.Cost, f.Approximate), count(f.URLs), count(f.Addresses), disallowed, text(f.Family)))
		if f.Approximate {
			sec.Footnote = "There were too many families to count each. A count with + may be too low."
		}
	}
	return sec
}

func urlSection(s *replay.Summary) section {
	sec := section{ID: "urls", Title: "Busiest URLs", ranking: true, Footnote: approximation(s.URLs.MaxMissed, "URLs")}
	sec.Columns = append(costColumns(s, true), column{Title: "URL", Name: true, Code: true})
	for _, u := range s.URLs.Rows {
		sec.Rows = append(sec.Rows, append(costCells(u.Cost, u.Approximate), text(u.Path)))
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
