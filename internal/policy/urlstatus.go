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

var (
	decodeBrackets = strings.NewReplacer("%5B", "[", "%5b", "[", "%5D", "]", "%5d", "]")
	encodeBrackets = strings.NewReplacer("[", "%5B", "]", "%5D")
	decodeColons   = strings.NewReplacer("%3A", ":", "%3a", ":")
	encodeColons   = strings.NewReplacer(":", "%3A")
)

// Spellings returns a URL or a pattern as it is written, followed by its other spellings.
// Applications write [, ] and : in links both plainly and percent-encoded, and
// for crawlers those are different URLs (RFC 9309, section 2.2.2). Some encode
// the brackets and not the colon, or the reverse, so there are up to four.
func Spellings(text string) []string {
	all := []string{text}
	for _, brackets := range slices.Compact([]string{decodeBrackets.Replace(text), encodeBrackets.Replace(text)}) {
		for _, spelled := range []string{decodeColons.Replace(brackets), encodeColons.Replace(brackets)} {
			if !slices.Contains(all, spelled) {
				all = append(all, spelled)
			}
		}
	}
	return all
}

// URLStatus judges a URL as it was sent, and with its brackets and colons spelled either way.
func (p *Policy) URLStatus(req Request, rules *matcher.Rules) URLStatus {
	open := p.isOpen(&req, clean(req.URI))
	// Many sites redirect /robots.txt to their home page, which a swarm must not get for free.
	s := URLStatus{Vital: open && !slices.Contains(req.Redirects, req.URI)}
	spellings := []string{req.URI}
	if strings.ContainsAny(req.URI, "[]:%") {
		spellings = Spellings(req.URI)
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
		s.Exempt = s.Exempt || p.exempts(&req, cleaned)
		covered = covered || p.Challenge != nil &&
			slices.ContainsFunc(p.Challenge.Patterns, func(m matcher.Pattern) bool { return m.Match(req.URI) || m.Match(cleaned) })
	}
	s.Guarded = covered && s.Disallowed()
	return s
}
