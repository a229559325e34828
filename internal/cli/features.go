package cli

import (
	"fmt"
	"strings"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/rules/publish"
	"github.com/caddyrobots/caddy-robots/matcher"
)

const observeEffect = "the server changes no response; this is what it would do in enforce mode"

// A feature is an option of the site, and what it means for one client or request.
type feature struct {
	Name   string `json:"name"`
	Effect string `json:"effect"`
}

func (f feature) String() string { return f.Name + ": " + f.Effect }

// clientFeatures returns the options that bear on all of a client's requests.
func clientFeatures(p *policy.Policy, c crawler.Client) []feature {
	list := []feature{}
	if p.Observe {
		list = append(list, feature{"observe", observeEffect})
	}
	if d := (policy.Decision{Client: c}); p.Challenge != nil && d.PassesAsPerson() {
		list = append(list, feature{"challenge", challengeEffect(p.Challenge)})
	}
	if p.Capacity > 0 {
		list = append(list, feature{"capacity", "the answers are for a quiet site; while the origin is full, a request waits its turn and may be turned away"})
	}
	if !p.CanBind(c) {
		return list
	}
	if p.Agent(c).IgnoresStar != c.Agent().IgnoresStar {
		list = append(list, feature{"treat_as_crawler", "the * group binds this client too"})
	}
	if p.IgnoreCase {
		list = append(list, feature{"ignore_case", "patterns match in any letter case"})
	}
	if p.Verify && !identityOf(c).UsageToken {
		list = append(list, feature{"verify", verification(c.Entry)})
	}
	return list
}

func challengeEffect(c *policy.Challenge) string {
	effect := "the answers are for a visitor who has not pressed the button yet"
	if !c.Strict {
		effect += "; over HTTPS, a click inside the site is not asked"
	}
	return effect
}

func verification(e *crawler.Entry) string {
	if e != nil && e.Signs.Agent != "" && len(e.DNS)+len(e.Ranges) == 0 {
		return "the server knows this client by its signature, whatever its User-Agent header says (not checked here)"
	}
	if e == nil || len(e.DNS)+len(e.Ranges) == 0 {
		return "no addresses are known for this client, so it is taken at its word"
	}
	if e.OnDevice {
		return "this client may run on people's own devices, so it is never an impostor"
	}
	var methods []string
	if len(e.Ranges) > 0 {
		methods = append(methods, "its ranges")
	}
	if len(e.DNS) > 0 {
		methods = append(methods, "reverse DNS under "+strings.Join(e.DNS, ", "))
	}
	return "the server checks the address against " + strings.Join(methods, " and ") + ", and refuses an impostor (not checked here)"
}

// pathFeatures returns the options that bear on one decision.
func pathFeatures(p *policy.Policy, req policy.Request, d *policy.Decision, file robotsFile) []feature {
	list, rules := []feature{}, file.rules
	if option := publish.AddedBy(rules, d.Line()); option != "" && p.Edits() {
		adder := strings.Replace(option, "disallow", "disallow or a preset", 1)
		list = append(list, feature{option, fmt.Sprintf("line %d is one that %s adds to the published file", d.Line(), adder)})
	}
	if isExempt(p, req, rules) {
		return append(list, feature{"exempt", "the request is judged and counted, but never refused or throttled"})
	}
	if p.Grace > 0 && d.Cause == policy.Disallowed {
		effect := "this client is excepted, so even a new line binds it at once"
		if p.GetsGrace(d.Client) {
			effect = "while the line is new, it binds only once the client has fetched robots.txt again, or after " + shortDuration(p.Grace)
		}
		list = append(list, feature{"grace", effect})
	}
	if asked := d.Group.Delay(); asked.Interval > 0 && d.Action() == policy.Allow {
		list = append(list, feature{"crawl_delay", fmt.Sprintf("line %d asks for %s between requests; %s", asked.Line, asked.Interval, pacing(p, d))})
	}
	return list
}

// isExempt asks what an impostor would get: a Decision shows an exemption only when it lifts a refusal.
func isExempt(p *policy.Policy, req policy.Request, rules *matcher.Rules) bool {
	req.Impostor = "supposed"
	return p.Decide(req, rules).Cause == policy.Exempt
}

func pacing(p *policy.Policy, d *policy.Decision) string {
	switch {
	case p.MaxDelay == 0:
		return "this option is off, so it is not enforced"
	case d.Delay.Interval == 0:
		return "this request is spared, since the client's vendor does not apply the line to it"
	}
	return fmt.Sprintf("faster than one every %s gets 429, after a short burst", d.Delay.Interval)
}
