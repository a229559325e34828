package gate

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"go.uber.org/zap/zapcore"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/challenge"
	"github.com/caddyrobots/caddy-robots/internal/identity/verify"
	"github.com/caddyrobots/caddy-robots/internal/policy"
)

// A Decision is the outcome for one request. The zero Decision lets a person pass.
type Decision struct {
	policy.Decision

	// These are set only where the site has a use for them.
	Standing policy.Standing
	Row      challenge.Row
	Proof    challenge.Proof

	host    *host  // nil if no rules were needed
	layout  string // of the file that decided
	checked bool   // by verify
	outcome verify.Outcome
}

// IsPlain reports whether a person simply passes, as on most requests.
func (d *Decision) IsPlain() bool {
	return d.Cause == policy.Unbound && d.Client.Kind() == crawler.Person
}

// isUnasked reports whether a request gets a disallowed URL with no pass, and with no leave from the owner.
func (d *Decision) isUnasked() bool {
	return d.Standing.Disallowed() && !d.Standing.Exempt && !d.HasOwnLeave() && !d.Proof.HasPass()
}

// Verification returns what verify found, or "" if it did not check.
func (d *Decision) Verification() string {
	if !d.checked {
		return ""
	}
	return d.outcome.String()
}

// identity says whose delay budget and whose copy of the file a request counts
// for. A verified crawler has its own, which no impostor can touch.
func (d *Decision) identity(f *Facts) string {
	name := strings.ToLower(d.Name())
	switch {
	case d.outcome == verify.Verified:
		return name + ":verified"
	case name == "":
		return fmt.Sprintf("%.8x:unnamed", sha256.Sum256([]byte(f.UserAgent)))
	}
	return name + ":claimed"
}

// MarshalLogObject writes the fields that every log has for a decision.
func (d *Decision) MarshalLogObject(enc zapcore.ObjectEncoder) error {
	enc.AddString("client", d.Name())
	enc.AddString("category", d.Client.Category.String())
	enc.AddString("action", d.Action().String())
	enc.AddString("cause", d.Cause.String())
	if line := d.Line(); line != 0 {
		enc.AddString("rule", d.Rule())
		enc.AddInt("line", line)
	}
	if d.checked {
		enc.AddString("verification", d.Verification())
	}
	return nil
}
