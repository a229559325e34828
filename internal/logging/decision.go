package logging

import (
	"go.uber.org/zap/zapcore"

	"github.com/caddyrobots/caddy-robots/internal/policy"
)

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
