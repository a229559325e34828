package caddymodule

import (
	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/htmlfilter"
	"github.com/caddyrobots/caddy-robots/internal/gate"
)

// A page is the response.Observer of one response.
type page struct {
	log       *zap.Logger // sampled harder than the site's: one template's fault is on every page
	host, uri string
}

// Region counts a region, and warns if it hid the rest of the page.
func (p *page) Region(r htmlfilter.Region) {
	metrics.regions.Inc()
	if r.Unclosed {
		metrics.unclosed.Inc()
		p.warn("an unclosed region hid the rest of a page", zap.String("family", r.Family), zap.Int64("offset", r.Start))
	}
}

// Unfiltered counts and logs a page that passed whole.
func (p *page) Unfiltered(reason, detail string) {
	metrics.unfiltered.WithLabelValues(reason).Inc()
	p.warn("a page passed unfiltered", zap.String("reason", detail))
}

func (p *page) warn(message string, fields ...zap.Field) {
	p.log.Warn(message, append([]zap.Field{zap.String("host", gate.ForLog(p.host)), zap.String("uri", gate.ForLog(p.uri))}, fields...)...)
}
