package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/temoto/robotstxt"

	"github.com/caddyrobots/caddy-robots/matcher"
)

const (
	temoto    = "temoto/robotstxt"
	manyRules = 14_000 // as many as fit in 500 KiB
	agentName = "ExampleBot"
)

var agent = matcher.Agent{Name: agentName}

// parsing includes one verdict, so that no work can be put off until then.
func parsing(s site, rules int) job {
	return func() error {
		parsed := matcher.Parse(s.robots)
		if parsed.For(agent).Match(s.urls[0]).Rule.Line == 0 || parsed.Len() != rules {
			return fmt.Errorf("read %d of %d rules, or none matches %s", parsed.Len(), rules, s.urls[0])
		}
		return nil
	}
}

func benchParse(s *suite) error {
	site := newSite(manyRules)
	allowed := matcher.Parse(site.robots).For(agent).Match(site.urls[0]).Allowed
	return s.compare(contest{
		work: fmt.Sprintf("Parsing a %d KiB robots.txt", len(site.robots)>>10), beside: temoto, items: 1,
		ours: parsing(site, manyRules),
		peer: func() error {
			parsed, err := robotstxt.FromBytes(site.robots)
			if err == nil && parsed.TestAgent(site.urls[0], agentName) != allowed {
				return errors.New("the verdicts differ")
			}
			return err
		},
	})
}

// matching returns our job and temoto's. Each finds the group for every URL, as
// a server must, and has to agree with temoto's first verdicts.
func matching(s site) (ours, peer job, err error) {
	rules := matcher.Parse(s.robots)
	theirs, err := robotstxt.FromBytes(s.robots)
	if err != nil {
		return nil, nil, err
	}
	want := make([]bool, len(s.urls))
	for i, url := range s.urls {
		want[i] = theirs.TestAgent(url, agentName)
	}
	judging := func(allows func(url string) bool) job {
		return func() error {
			for i, url := range s.urls {
				if allows(url) != want[i] {
					return fmt.Errorf("the verdicts on %s differ", url)
				}
			}
			return nil
		}
	}
	return judging(func(url string) bool { return rules.For(agent).Match(url).Allowed }),
		judging(func(url string) bool { return theirs.TestAgent(url, agentName) }), nil
}

func benchMatch(s *suite) error {
	compare := func(work string, rules int) error {
		site := newSite(rules)
		ours, peer, err := matching(site)
		if err != nil {
			return err
		}
		return s.compare(contest{work: work, beside: temoto, ours: ours, peer: peer, items: len(site.urls)})
	}
	if err := compare("Matching, 20 rules", 20); err != nil {
		return err
	}
	return compare("Matching, 14,000 rules with 10% wildcards", manyRules)
}

func benchRuleGrowth(s *suite) error {
	few, many := newSite(manyRules/10), newSite(manyRules)
	if err := s.grow("Parsing, 1,400 to 14,000 rules", 1, parsing(few, manyRules/10), parsing(many, manyRules)); err != nil {
		return err
	}
	matchFew, _, errFew := matching(few)
	matchMany, _, errMany := matching(many)
	if err := errors.Join(errFew, errMany); err != nil {
		return err
	}
	return s.grow("Matching, 1,400 to 14,000 rules", len(few.urls), matchFew, matchMany)
}

// benchWildcards times the inputs that make a simple matcher hang.
func benchWildcards(s *suite) error {
	// Each part of this pattern fits nearly everywhere, and the last fits only at the end.
	oneRule := "Disallow: /" + strings.Repeat("*a", 49) + "*aaaab"
	if err := timeWildcards(s, "50 wildcards in one rule", oneRule, "b"); err != nil {
		return err
	}
	var filters strings.Builder
	for i := range 19_000 {
		fmt.Fprintf(&filters, "Disallow: /*?filter%d=\n", i)
	}
	return timeWildcards(s, "19,000 rules with a wildcard each", filters.String(), "?filter0=")
}

// timeWildcards times the longest path that is matched, with and without the end that the rules disallow.
func timeWildcards(s *suite, what, rules, end string) error {
	group := matcher.Parse([]byte("User-agent: *\n" + rules)).For(agent)
	run := "/" + strings.Repeat("a", matcher.MaxPath-1-len(end))
	judging := func(url string, allowed bool) job {
		return func() error {
			if v := group.Match(url); v.Allowed != allowed || v.Unfinished {
				return errors.New("the verdict is wrong")
			}
			return nil
		}
	}
	seconds, err := s.time(judging(run+end, false), judging(run+"a", true))
	if err != nil {
		return err
	}
	s.report.notes = append(s.report.notes, fmt.Sprintf(
		"%s against an 8 KB path take %s when they match and %s when they do not.",
		what, each(seconds[0], 1), each(seconds[1], 1)))
	return nil
}
