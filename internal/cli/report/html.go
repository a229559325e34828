package report

import (
	"crypto/sha256"
	_ "embed" // the page's parts
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/caddyrobots/caddy-robots/internal/cli/replay"
)

// How much of each list the page holds.
const (
	pageDoubts = 50
	pageRows   = 250
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string
	//go:embed sort.js
	sortJS string
)

// pageTemplate is parsed late, as every Caddy with this module would pay at start-up.
var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"amount":   replay.Amount,
		"comma":    humanize.Comma,
		"duration": duration,
		"percent":  percent,
		"period":   periodName,
		"size":     size,
	}).Parse(pageHTML))
})

// A page is what the template sees. Its Doubtful hides the Summary's, and is cut.
type page struct {
	*replay.Summary
	Headline, Scope, DoubtAdvice, NoDoubts, Worst string
	Notes                                         []string

	Doubtful           []replay.Doubt
	MoreDoubts         string
	Findings, Sections []section
	FromSwarms         int64

	AllChart, RefusedChart *chart

	Policy string
	Style  template.CSS
	Script template.JS
}

// IsHTML reports whether r holds a page that HTML wrote.
func IsHTML(r io.Reader) bool {
	head, _ := io.ReadAll(io.LimitReader(r, 256)) // what cannot be read is not known to be ours
	return strings.Contains(string(head), `<meta name="generator" content="caddy robots replay">`)
}

// HTML writes the report as one page that needs no other file.
func HTML(w io.Writer, s replay.Summary) error {
	// Browsers hash a script after they turn a Windows checkout's CRLF into LF.
	script := strings.ReplaceAll(sortJS, "\r\n", "\n")
	hash := sha256.Sum256([]byte(script))
	p := page{
		Summary:      &s,
		Headline:     headline(&s),
		Scope:        scope(&s),
		DoubtAdvice:  doubtAdvice,
		Worst:        worstPeriod(s.Timeline),
		Notes:        notes(&s),
		NoDoubts:     noDoubts,
		Findings:     append(floodSections(&s, pageDoubts), swarmSections(&s)...),
		FromSwarms:   min(swarmRequests(s.Swarms), s.Requests),
		Sections:     sections(&s, pageRows),
		AllChart:     newChart("Bar chart of all requests. The table below has its figures.", s.Timeline, refusedSeries, turnedAwaySeries, swarmSeries, allowedSeries, peopleSeries),
		RefusedChart: newChart("Bar chart of refusals. The table below has its figures.", s.Timeline, refusedSeries),

		// Strangers wrote the log, so the page may load nothing and run only our script.
		Policy: "default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src 'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "'",
		Style:  template.CSS(pageCSS),
		Script: template.JS(script),
	}
	p.Doubtful, p.MoreDoubts = topDoubts(&s, pageDoubts)
	if err := pageTemplate().Execute(w, p); err != nil {
		return fmt.Errorf("cannot write the report: %w", err)
	}
	return nil
}
