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

// plainDecision serves most people's requests, which spares them a copy on the heap.
var plainDecision = new(gate.Decision)

func exchangeOf(ctx context.Context) *exchange {
	x, _ := caddyhttp.GetVar(ctx, exchangeVar).(*exchange)
	return x
}

// passUnlogged is record for a request that this module made, which no log or metric counts.
func (x *exchange) passUnlogged() {
	x.announce()
	caddyhttp.SetVar(x.r.Context(), caddyhttp.LogSkipVar, true)
}

// announce shows the decision to later handlers, matchers and placeholders.
func (x *exchange) announce() {
	ctx := x.r.Context()
	caddyhttp.SetVar(ctx, exchangeVar, x)
	ctx.Value(caddy.ReplacerCtxKey).(*caddy.Replacer).Map(x.placeholder)
}

// record announces the decision, and hands it to the access log and the metrics.
func (x *exchange) record() {
	x.announce()
	if x.server.Logs != nil {
		x.r.Context().Value(caddyhttp.ExtraLogFieldsCtxKey).(*caddyhttp.ExtraLogFields).Add(zap.Object("robots", x))
	}
	metrics.count(x.decision, x.site.policy.Observe)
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
		if verdict, known := x.site.StarVerdict(x.facts()); known {
			return !verdict.Allowed, true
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
	if verdict, known := x.site.StarVerdict(x.facts()); known {
		enc.AddBool("disallowed", !verdict.Allowed)
	}
	return err
}
