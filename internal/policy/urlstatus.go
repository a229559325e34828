package policy

import (
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/matcher"
)

// A URLStatus is what the rules and the settings say of a request's URL, whoever asks for it.
type URLStatus struct {
	Verdict matcher.Verdict // the * group's, on the spelling that it disallows if there is one
	Guarded bool            // it is disallowed, and the challenge's patterns cover it
	Vital   bool            // it is /robots.txt or an ACME challenge, which never wait
	Exempt  bool            // exempt covers the request
}

// Disallowed reports whether the * group disallows the URL in some spelling.
func (s *URLStatus) Disallowed() bool { return !s.Verdict.Allowed && s.Verdict.Rule.Line != 0 }

// Applications escape these characters in links, while owners write them plainly in rules.
var (
	plainSpelling   = strings.NewReplacer("%5B", "[", "%5b", "[", "%5D", "]", "%5d", "]", "%3A", ":", "%3a", ":")
	escapedSpelling = strings.NewReplacer("[", "%5B", "]", "%5D", ":", "%3A")
)

// URLStatus judges a URL as it was sent, and with its brackets and colons spelled either way.
func (p *Policy) URLStatus(req Request, rules *matcher.Rules) URLStatus {
	open := p.isOpen(req, clean(req.URI))
	// Many sites redirect /robots.txt to their home page, which a swarm must not get for free.
	s := URLStatus{Vital: open && !slices.Contains(req.Redirects, req.URI)}
	spellings := []string{req.URI}
	if strings.ContainsAny(req.URI, "[]:%") {
		spellings = slices.Compact([]string{plainSpelling.Replace(req.URI), req.URI, escapedSpelling.Replace(req.URI)})
	}
	if p.IgnoreCase && !open {
		rules = rules.IgnoringCase()
	}
	covered := p.Challenge != nil && len(p.Challenge.Patterns) == 0
	for _, req.URI = range spellings {
		cleaned := clean(req.URI)
		if !open && !s.Disallowed() {
			s.Verdict, _ = matchBothForms(rules.For(matcher.Agent{}), req.URI, cleaned) // only * binds an agent with no name
		}
		s.Exempt = s.Exempt || p.exempts(req, cleaned)
		covered = covered || p.Challenge != nil &&
			slices.ContainsFunc(p.Challenge.Patterns, func(m matcher.Pattern) bool { return m.Match(req.URI) || m.Match(cleaned) })
	}
	s.Guarded = covered && s.Disallowed()
	return s
}
