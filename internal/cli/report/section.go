package report

import (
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
	Lead      []string // what the table shows in sum
	Advice    string   // what it means, which a full screen may leave out
	Columns   []column
	Rows      [][]cell
	More      string // about the rows that were left out
	Footnote  string

	long    bool // it may have twice as many rows as the others
	ranking bool // the Summary itself holds only the first rows
}

type column struct {
	Title  string
	Number bool
	Code   bool // it holds a URL or a rule
	Name   bool // it names the row
	Sorted bool // the rows come in its descending order
	hidden bool
}

type cell struct {
	Text  string
	Value int64 // what a number sorts by
}

func text(s string) cell { return cell{Text: s} }

func count(n int64) cell { return cell{humanize.Comma(n), n} }

func bytes(n int64) cell { return cell{size(n), n} }

// costCells are the cells under costColumns. A + marks a count that may be too low.
func costCells(c replay.Cost, approximate bool) []cell {
	cells := []cell{count(c.Requests), bytes(c.Bytes), {duration(c.ServerTime), int64(c.ServerTime)}}
	if approximate {
		cells[0].Text += "+"
	}
	return cells
}

func costColumns(s *replay.Summary, sorted bool) []column {
	return []column{
		{Title: "Requests", Number: true, Sorted: sorted},
		{Title: "Sent", Number: true},
		{Title: "Time", Number: true, hidden: s.Timed == 0},
	}
}

// sections returns the report's tables that have something to say. Each is cut to so many rows.
func sections(s *replay.Summary, rows int) []section {
	var list []section
	for _, build := range []func(*replay.Summary) section{unboundSection, clientSection, categorySection, lineSection, addressSection, urlSection} {
		sec := build(s)
		if len(sec.Rows) == 0 && len(sec.Lead) == 0 && sec.Footnote == "" {
			continue
		}
		limit := rows
		if sec.long {
			limit *= 2
		}
		if len(sec.Rows) > limit {
			sec.Rows, sec.More = sec.Rows[:limit], more(len(sec.Rows)-limit)
			if sec.ranking {
				sec.More = "--json lists more."
			}
		}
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

func more(n int) string { return "And " + humanize.Comma(int64(n)) + " more: --json lists them." }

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
		fmt.Sprintf("%s passed as people's. Line %d (%s) covers %s.", percentAtStart(u.People, u.Requests), top.Line, top.Rule, percent(top.Requests, u.Requests)),
	}
	return sec
}

func percentAtStart(part, whole int64) string {
	p := percent(part, whole)
	return strings.ToUpper(p[:1]) + p[1:]
}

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
	})
	for _, c := range s.Clients {
		violations, reads := count(c.Violations), cell{"yes", c.RobotsTxtReads}
		if !c.Judged {
			violations = cell{"not judged", -1}
		}
		if c.RobotsTxtReads == 0 {
			reads.Text = "no"
		}
		sec.Rows = append(sec.Rows, slices.Concat([]cell{text(c.Name), text(category(c))}, costCells(c.Cost, false),
			[]cell{violations, count(c.Refused), bytes(c.BytesSaved), reads}))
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
	sec.Columns = slices.Concat([]column{{Title: "Category", Name: true}}, costColumns(s, true), []column{{Title: "Refused", Number: true}})
	for _, c := range s.Categories {
		sec.Rows = append(sec.Rows, slices.Concat([]cell{text(c.Name)}, costCells(c.Cost, false), []cell{count(c.Refused)}))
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
			{strconv.Itoa(l.Line), int64(l.Line)},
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
	return fmt.Sprintf("There were too many %s to count each, so this is approximate. A count with + may be up to %s too low, and those seen once are left out.",
		what, humanize.Comma(missed))
}
