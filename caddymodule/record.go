package caddymodule

import (
	"context"
	"net/http"
	"strconv"
	"strings"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/caddyrobots/caddy-robots/internal/gate/source"
	"github.com/caddyrobots/caddy-robots/internal/gate/verify"
	"github.com/caddyrobots/caddy-robots/internal/policy"
)

// recordVar is the request variable that holds the record.
const recordVar = "robots.record"

// A record is one request's Decision, and the facts that logs need beside it.
type record struct {
	policy.Decision
	host      source.Key
	version   string       // of the file that decided
	published *source.File // what the client would read; set with grace only

	checked bool // by verify
	outcome verify.Outcome
}

// All people share one record, so that their requests allocate nothing.
var (
	personRecord       = new(record)
	personPlaceholders = personRecord.placeholder
)

func recordOf(ctx context.Context) *record {
	rec, _ := caddyhttp.GetVar(ctx, recordVar).(*record)
	return rec
}

// record hands a decision to placeholders, the access log, metrics and the log.
func (s *site) record(r *http.Request, rec *record, uri string) {
	ctx := r.Context()
	caddyhttp.SetVar(ctx, recordVar, rec)
	repl := ctx.Value(caddy.ReplacerCtxKey).(*caddy.Replacer)
	if serverOf(r).Logs != nil {
		ctx.Value(caddyhttp.ExtraLogFieldsCtxKey).(*caddyhttp.ExtraLogFields).Add(zap.Object("robots", rec))
	}
	if rec == personRecord {
		repl.Map(personPlaceholders)
		metrics.people.Inc()
		return
	}
	repl.Map(rec.placeholder)
	metrics.count(&rec.Decision)
	if rec.Action() == policy.Allow {
		return
	}
	// If a flood has used up the log's allowance, the next refusal tries again.
	if t := s.refusals.add(s, rec); !t.logged.Load() && !t.logged.Swap(true) {
		t.logged.Store(s.logRefusal(r, rec, uri))
	}
}

func (s *site) logRefusal(r *http.Request, rec *record, uri string) (logged bool) {
	message := "refused"
	if rec.Action() == policy.Throttle {
		message = "throttled"
	}
	if s.policy.Observe {
		message = "would have " + message
	}
	entry := s.log.Check(zap.InfoLevel, message+" a client; its next ones for this line are only counted")
	if entry == nil {
		return false
	}
	entry.Write(zap.String("host", rec.host.Site()), zap.String("uri", shortened(uri)), zap.Inline(rec),
		zap.Stringer("client_ip", clientAddr(r)), zap.String("reason", rec.Explain()))
	return true
}

// shortened bounds a client's text, and escapes what a terminal might obey.
func shortened(text string) string {
	const maxLogged = 256
	if len(text) > maxLogged {
		text = text[:maxLogged] + "..."
	}
	quoted := strconv.QuoteToASCII(text)
	return quoted[1 : len(quoted)-1]
}

func (rec *record) verification() string {
	if !rec.checked {
		return ""
	}
	return rec.outcome.String()
}

// placeholder is a caddy.ReplacerFunc.
func (rec *record) placeholder(key string) (any, bool) {
	name, ok := strings.CutPrefix(key, "http.robots.")
	if !ok {
		return nil, false
	}
	switch name {
	case "client":
		return rec.Name(), true
	case "category":
		return rec.Client.Category.String(), true
	case "action":
		return rec.Action().String(), true
	case "rule":
		return rec.Rule(), true
	case "line":
		return rec.Line(), true
	case "cause":
		return rec.Cause.String(), true
	case "verification":
		return rec.verification(), true
	}
	return nil, false
}

// MarshalLogObject writes the placeholders' values.
func (rec *record) MarshalLogObject(enc zapcore.ObjectEncoder) error {
	enc.AddString("client", rec.Name())
	enc.AddString("category", rec.Client.Category.String())
	enc.AddString("action", rec.Action().String())
	enc.AddString("cause", rec.Cause.String())
	if line := rec.Line(); line != 0 {
		enc.AddString("rule", rec.Rule())
		enc.AddInt("line", line)
	}
	if rec.checked {
		enc.AddString("verification", rec.verification())
	}
	return nil
}
