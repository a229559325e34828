package caddymodule

import (
	"slices"

	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/internal/gate/source"
	"github.com/caddyrobots/caddy-robots/matcher"
)

// reviewer returns the function that counts a host's fetches and logs what changed.
func (s *site) reviewer(host string) func(previous, next *source.Copy) {
	return func(previous, next *source.Copy) {
		metrics.fetches.WithLabelValues(next.Result.String()).Inc()
		log := s.logFor(host)
		logOutcome(log, previous, next)
		if next.Result != source.Failed {
			s.review(log, previous, next)
		}
	}
}

// logOutcome reports a problem when it begins and when it ends.
func logOutcome(log *zap.Logger, previous, next *source.Copy) {
	problem := zap.String("error", next.Problem)
	switch {
	case next.Problem == previous.Problem:
	case next.Problem == "":
		log.Info("robots.txt is available again")
	case next.Result != source.Failed:
		log.Warn("no robots.txt to enforce, so everyone passes", problem)
	case next.Fetched.IsZero():
		log.Warn("cannot get robots.txt, so everyone passes", problem)
	default:
		log.Warn("cannot get robots.txt, so the last good copy stands", problem, zap.Time("fetched", next.Fetched))
	}
}

func (s *site) review(log *zap.Logger, previous, next *source.Copy) {
	file := s.files.Published(next, s.policy.Block)
	changed := file.Version != previous.Review.Version
	reloaded := previous.Loaded.Before(s.fresh.Loaded) || previous.Fetched.Before(s.fresh.Loaded)
	if !changed && !reloaded {
		return
	}
	diagnostics := file.Rules.Diagnostics()
	hidden := s.policy.HiddenNoIndex(file.Rules)
	next.Review = source.Review{Version: file.Version, Rules: file.Rules.Len(), Diagnostics: slices.Concat(diagnostics, hidden)}

	if changed {
		log.Info("loaded robots.txt", zap.Stringer("result", next.Result), zap.Int("rules", file.Rules.Len()))
		if file.FirstReport() {
			logDiagnostics(log, "problem in robots.txt", diagnostics)
		}
	}
	logDiagnostics(log, "crawlers cannot see a noindex", hidden)
	if s.policy.MaxDelay > 0 && !hasDelay(file.Rules) {
		log.Warn(`"crawl_delay" does nothing, since robots.txt has no Crawl-delay line`)
	}
	s.reviewSearchEngines(log, file.Rules, previous, next)
}

func logDiagnostics(log *zap.Logger, message string, diagnostics []matcher.Diagnostic) {
	for _, d := range diagnostics {
		if !d.Advice {
			log.Warn(message, zap.Int("line", d.Line), zap.String("problem", d.Message))
		}
	}
}

func (s *site) reviewSearchEngines(log *zap.Logger, rules *matcher.Rules, previous, next *source.Copy) {
	var newly []string
	var first matcher.Rule
	for _, x := range s.policy.ShutOut(rules) {
		next.Review.ShutOut = append(next.Review.ShutOut, x.Client)
		if slices.Contains(previous.Review.ShutOut, x.Client) {
			continue
		}
		if newly = append(newly, x.Client); len(newly) == 1 {
			first = x.Rule
		}
	}
	if len(newly) > 0 {
		log.Warn("robots.txt now shuts out major search engines; was a staging file deployed?",
			zap.Strings("clients", newly), zap.Int("line", first.Line), zap.Stringer("rule", first))
	}
}

func hasDelay(rules *matcher.Rules) bool {
	for l := range rules.Lines() {
		if l.Key == matcher.CrawlDelay {
			return true
		}
	}
	return false
}
