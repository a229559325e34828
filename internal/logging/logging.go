// Package logging keeps the log short. Clients can cause most messages, so each is written only so often.
package logging

import (
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/caddyrobots/caddy-robots/internal/policy"
)

// Loggers write to one log, and differ in how often they repeat a message. They take
// 1.7 MB, so all the sites of a configuration share them.
type Loggers struct {
	*zap.Logger             // 200 times a minute
	Page        *zap.Logger // 10 times a minute, since one template's fault is on every page
	Minutely    *zap.Logger // once a minute, for a trouble that comes and goes
	Once        *zap.Logger // once, for a mistake in the configuration
}

// New returns the Loggers for a log.
func New(log *zap.Logger) *Loggers {
	const century = 100 * 365 * 24 * time.Hour
	atMost := func(times int, within time.Duration) *zap.Logger {
		return log.WithOptions(zap.WrapCore(func(core zapcore.Core) zapcore.Core {
			return zapcore.NewSamplerWithOptions(core, within, times, 0)
		}))
	}
	return &Loggers{atMost(200, time.Minute), atMost(10, time.Minute), atMost(1, time.Minute), atMost(1, century)}
}

// A Decision is a policy.Decision as logs show it.
type Decision struct{ *policy.Decision }

// MarshalLogObject writes the fields that every log has for a decision.
func (d Decision) MarshalLogObject(enc zapcore.ObjectEncoder) error {
	enc.AddString("client", d.Name())
	enc.AddString("category", d.Client.Category.String())
	enc.AddString("action", d.Action().String())
	enc.AddString("cause", d.Cause.String())
	if line := d.Line(); line != 0 {
		enc.AddString("rule", d.Rule())
		enc.AddInt("line", line)
	}
	if d.Verification != "" {
		enc.AddString("verification", d.Verification)
	}
	return nil
}
