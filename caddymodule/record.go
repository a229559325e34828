package caddymodule

import (
	"context"
	"strings"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/caddyrobots/caddy-robots/internal/logging"
	"github.com/caddyrobots/caddy-robots/internal/rules"
)

// exchangeVar is the request variable that holds the exchange, once a handler has decided.
const exchangeVar = "robots.record"

func exchangeOf(ctx context.Context) *exchange {
	x, _ := caddyhttp.GetVar(ctx, exchangeVar).(*exchange)
	return x
}

// SkipLog implements site.Server.
func (x *exchange) SkipLog() {
	ctx := x.r.Context()
	x.announce()
	caddyhttp.SetVar(ctx, caddyhttp.LogSkipVar, true)
	if rules.OwnFetchOf(ctx) != nil {
		// This makes reverse_proxy pass on the scheme and the host that we gave.
		caddyhttp.SetVar(ctx, caddyhttp.TrustedProxyVarKey, true)
	}
}

// announce shows the decision to later handlers, matchers and placeholders.
func (x *exchange) announce() {
	ctx := x.r.Context()
	caddyhttp.SetVar(ctx, exchangeVar, x)
	if replacer, ok := ctx.Value(caddy.ReplacerCtxKey).(*caddy.Replacer); ok {
		replacer.Map(x.placeholder)
	}
}

// Record implements site.Server. It announces the decision, and hands it to the access log and the metrics.
func (x *exchange) Record() {
	x.announce()
	metrics.count(&x.Decision, x.handler.policy.Observe)
	if x.server.Logs == nil {
		return
	}
	if fields, ok := x.r.Context().Value(caddyhttp.ExtraLogFieldsCtxKey).(*caddyhttp.ExtraLogFields); ok {
		fields.Add(zap.Object("robots", x))
	}
}

// placeholder is a caddy.ReplacerFunc.
func (x *exchange) placeholder(key string) (any, bool) {
	name, ok := strings.CutPrefix(key, "http.robots.")
	if !ok {
		return nil, false
	}
	switch d := &x.Decision; name {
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
		return d.Verification, true
	case "disallowed":
		if disallowed, known := x.Disallowed(); known {
			return disallowed, true
		}
		return "", true
	}
	return nil, false
}

// MarshalLogObject writes the access log's robots object.
func (x *exchange) MarshalLogObject(enc zapcore.ObjectEncoder) error {
	err := logging.Decision{Decision: &x.Decision}.MarshalLogObject(enc)
	if x.handler.policy.Observe {
		enc.AddBool("observed", true)
	}
	if disallowed, known := x.Disallowed(); known {
		enc.AddBool("disallowed", disallowed)
	}
	if x.Turn.Waited > 0 {
		enc.AddFloat64("waited", x.Turn.Waited.Seconds())
	}
	if x.Turn.Visitor != "" {
		enc.AddString("visitor", x.Turn.Visitor)
	}
	if x.Turn.GaveUp {
		enc.AddBool("gave_up", true)
	}
	return err
}
