package publish

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/matcher"
)

// ParseList reads a block list, which has the format of robots.txt,
// and returns the names that it disallows wholly.
func ParseList(data []byte) ([]string, error) {
	if len(data) > matcher.MaxSize {
		return nil, fmt.Errorf("the list is over %d KiB, which is more than a robots.txt can hold", matcher.MaxSize>>10)
	}
	rules := matcher.Parse(data)
	var names []string
	allowed := make(map[string]bool) // the names for which some record opens a path
	for _, rec := range rules.Records() {
		shuts := slices.ContainsFunc(rec.Lines, func(l matcher.Line) bool {
			return l.Key == matcher.Disallow && slices.Contains([]string{"/", "/*", "*"}, l.Value)
		})
		opens := slices.ContainsFunc(rec.Lines, func(l matcher.Line) bool {
			return l.Key == matcher.Allow && l.Value != "" && l.Value != "/robots.txt"
		})
		for _, l := range rec.Names {
			name, _, _ := strings.Cut(l.Value, "/")
			name = strings.TrimSpace(name)
			if opens {
				allowed[strings.ToLower(name)] = true
			} else if shuts {
				names = append(names, strings.Clone(name))
			}
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return allowed[strings.ToLower(name)] })
	switch text := strings.TrimSpace(strings.TrimPrefix(string(data), "\ufeff")); {
	case text == "":
		return nil, errors.New("the list is empty")
	case strings.HasPrefix(text, "<"):
		return nil, errors.New("the list is an HTML page; use the address of the raw text")
	case len(names) == 0:
		return nil, errors.New(`the list blocks nobody; it must be a robots.txt, with "User-agent:" lines and then "Disallow: /"`)
	}
	return names, nil
}

// IsURL reports whether a block list's location is a URL, and not a path.
func IsURL(location string) bool {
	scheme, _, ok := strings.Cut(strings.ToLower(location), "://")
	return ok && (scheme == "http" || scheme == "https")
}

// plainName matches a name that every crawler reads as one name. It has nothing
// that could end the line, start a comment or another field, or act as a wildcard.
var plainName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9 !&'()+.@_~-]{0,63}$`)

// A listFilter says which of a list's names must not be blocked.
// A list is somebody else's work, so it gets less trust than the owner's words.
type listFilter struct {
	policy           *policy.Policy
	majors, excepted []*crawler.Entry
}

func newListFilter(p *policy.Policy) listFilter {
	f := listFilter{policy: p}
	for e := range p.Catalog.Entries() {
		if e.Major {
			f.majors = append(f.majors, e)
		}
		if p.Block.Excepts(e.Client()) {
			f.excepted = append(f.excepted, e)
		}
	}
	return f
}

// objection returns why a name cannot be blocked, or "".
func (f listFilter) objection(name string) string {
	word, _, _ := strings.Cut(name, " ")
	switch {
	case word == "*":
		return "stands for every crawler"
	case !plainName.MatchString(name):
		return "is not a plain name"
	case policy.NamesBrowser(name) || policy.NamesBrowser(word):
		return "is a browser's name"
	}
	line := matcher.Line{Key: matcher.UserAgent, Value: name}
	for _, e := range f.majors {
		agent := e.Client().Agent()
		namesFallback := func(fallback string) bool { return line.Names(matcher.Agent{Name: fallback, Dialect: agent.Dialect}) }
		if line.Names(agent) || slices.ContainsFunc(agent.Fallbacks, namesFallback) {
			return "would shut out " + e.Name + ", a major search engine"
		}
	}
	return ""
}

// isExcepted reports whether a name stands for a client that "except" leaves out.
func (f listFilter) isExcepted(name string) bool {
	line := matcher.Line{Key: matcher.UserAgent, Value: name}
	// A list gives only a name, so its category is that of a robot's usual header with that name.
	return f.policy.Block.Excepts(crawler.Client{Name: name, Category: crawler.Other}) ||
		f.policy.Block.Excepts(f.policy.Catalog.Identify("Mozilla/5.0 (compatible; "+name+"/1.0; +https://example.com/)")) ||
		slices.ContainsFunc(f.excepted, func(e *crawler.Entry) bool { return line.Names(e.Client().Agent()) })
}
