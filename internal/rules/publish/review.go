package publish

import (
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/rules/source"
	"github.com/caddyrobots/caddy-robots/matcher"
)

// A Review is what was found in a published file. It never changes.
type Review struct {
	At              time.Time
	Version, Layout string // see File
	Rules           int
	Diagnostics     []matcher.Diagnostic
	ShutOut         []string // major search engines that may not index the home page

	originSum string
	loaded    time.Time // of the configuration that made it
	badLines  int       // how many of the Diagnostics are of the origin's own lines
}

// A Reviewer looks for mistakes in a file, and logs those that are news.
type Reviewer struct {
	Policy   *policy.Policy
	Schedule source.Schedule
	Log      *zap.Logger
}

// Review returns the review of the file that a copy is published as. The last
// review of the same host, which may be the zero Review, says what is not news.
func (r Reviewer) Review(last *Review, held *source.Copy, draft Draft, file *File) *Review {
	changed, reloaded := file.Version != last.Version, last.loaded.Before(r.Schedule.Loaded)
	if !reloaded && file.Layout == last.Layout && held.Sum == last.originSum {
		return last
	}
	origin := file.Rules
	if draft.isEdited() {
		origin = matcher.Parse(draft.Origin) // an Edit drops an HTML page and an overlong tail
	}
	bad, hidden := origin.Diagnostics(), r.Policy.HiddenNoIndex(file.Rules)
	next := &Review{
		At: time.Now(), Version: file.Version, Layout: file.Layout, Rules: file.Rules.Len(), Diagnostics: slices.Concat(bad, hidden),
		originSum: held.Sum, loaded: r.Schedule.Loaded, badLines: len(bad),
	}
	if changed {
		r.Log.Info("loaded robots.txt", zap.Stringer("result", held.Result), zap.Int("rules", next.Rules))
	}
	// A page in place of the file is news each time, and leaves the version as a 404 would.
	becamePage := origin.IsHTML() && !slices.Equal(bad, last.Diagnostics[:last.badLines])
	if becamePage || changed && len(bad) > 0 && file.FirstReport() {
		r.logDiagnostics("problem in robots.txt", bad)
	}
	if changed || reloaded {
		r.logDiagnostics("crawlers cannot see a noindex", hidden)
		if r.Policy.MaxDelay > 0 && held.Lapses == 0 && !slices.ContainsFunc(slices.Collect(file.Rules.Lines()), isDelay) {
			r.Log.Warn(`"crawl_delay" does nothing, since robots.txt has no Crawl-delay line`)
		}
	}
	next.ShutOut = r.shutOut(file.Rules, last.ShutOut)
	return next
}

func (r Reviewer) logDiagnostics(message string, diagnostics []matcher.Diagnostic) {
	for _, d := range diagnostics {
		if !d.Advice {
			r.Log.Warn(message, zap.Int("line", d.Line), zap.String("problem", d.Message))
		}
	}
}

// shutOut returns the search engines that the rules shut out, and warns of those that are new.
func (r Reviewer) shutOut(rules *matcher.Rules, known []string) (all []string) {
	var newly []string
	var first matcher.Rule
	for _, x := range r.Policy.ShutOut(rules) {
		all = append(all, x.Client)
		if slices.Contains(known, x.Client) {
			continue
		}
		newly = append(newly, x.Client)
		if len(newly) == 1 {
			first = x.Rule
		}
	}
	if len(newly) > 0 {
		r.Log.Warn("robots.txt now shuts out major search engines; was a staging file deployed?",
			zap.Strings("clients", newly), zap.Int("line", first.Line), zap.Stringer("rule", first))
	}
	return all
}

func isDelay(l matcher.Line) bool { return l.Key == matcher.CrawlDelay }

// Size estimates the memory that the review holds, beyond its fixed fields.
func (r *Review) Size() (n int) {
	for _, d := range r.Diagnostics {
		n += len(d.Message) + 64
	}
	return n
}
