package caddymodule

import (
	"context"
	"strings"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/caddyrobots/caddy-robots/internal/gate"
)

// exchangeVar is the request variable that holds the exchange, once a handler has decided.
const exchangeVar = "robots.record"

func exchangeOf(ctx context.Context) *exchange {
	x, _ := caddyhttp.GetVar(ctx, exchangeVar).(*exchange)
	return x
}

// Overlook implements edge.Server.
func (x *exchange) Overlook() {
	ctx := x.r.Context()
	x.announce(new(gate.Decision))
	caddyhttp.SetVar(ctx, caddyhttp.LogSkipVar, true)
	if gate.OwnFetchOf(ctx) != nil {
		// This makes reverse_proxy pass on the scheme and the host that we gave.
		caddyhttp.SetVar(ctx, caddyhttp.TrustedProxyVarKey, true)
	}
}

// announce shows the decision to later handlers, matchers and placeholders.
func (x *exchange) announce(d *gate.Decision) {
	ctx := x.r.Context()
	x.decision = d
	caddyhttp.SetVar(ctx, exchangeVar, x)
	ctx.Value(caddy.ReplacerCtxKey).(*caddy.Replacer).Map(x.placeholder)
}

// Record implements edge.Server. It announces the decision, and hands it to the access log and the metrics.
func (x *exchange) Record(d *gate.Decision) {
	x.announce(d)
	if x.server.Logs != nil {
		x.r.Context().Value(caddyhttp.ExtraLogFieldsCtxKey).(*caddyhttp.ExtraLogFields).Add(zap.Object("robots", x))
	}
	metrics.count(d, x.site.policy.Observe)
}

// placeholder is a caddy.ReplacerFunc.
func (x *exchange) placeholder(key string) (any, bool) {
	name, ok := strings.CutPrefix(key, "http.robots.")
	if !ok {
		return nil, false
	}
	switch d := x.decision; name {
	case "client":
		return d.Name(), true
	case "category":
		return d.Client.Category.String(), true
	case "action":
		return d.Action().String(), true
	case "rule":
		return d.Rule(), true
	case "line":
		return d.Line(), true
	case "cause":
		return d.Cause.String(), true
	case "verification":
		return d.Verification(), true
	case "disallowed":
		if disallowed, known := x.site.Disallows(x.Facts()); known {
			return disallowed, true
		}
		return "", true
	}
	return nil, false
}

// MarshalLogObject writes the access log's robots object.
func (x *exchange) MarshalLogObject(enc zapcore.ObjectEncoder) error {
	err := x.decision.MarshalLogObject(enc)
	if x.site.policy.Observe {
		enc.AddBool("observed", true)
	}
	if disallowed, known := x.site.Disallows(x.Facts()); known {
		enc.AddBool("disallowed", disallowed)
	}
	return err
}
