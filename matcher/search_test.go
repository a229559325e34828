package matcher

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
)

// repeated returns n lines, with the format's verb numbered from 0.
func repeated(format string, n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format, i)
	}
	return b.String()
}

func starGroup(lines string) Group { return Parse([]byte("User-agent: *\n" + lines)).For(Agent{}) }

// padded repeats text up to the longest path that is matched whole, and ends it as given.
func padded(text, end string) string {
	return ("/" + strings.Repeat(text, MaxPath))[:MaxPath-len(end)] + end
}

const filters = 19_000

func TestThousandsOfWildcardsGiveTheRightVerdict(t *testing.T) {
	oneRecord := starGroup(repeated("Disallow: /*?filter%d=\n", filters))
	manyRecords := starGroup(repeated("Disallow: /*?filter%d=\nUser-agent: *\n", 12_000))
	for _, g := range []Group{oneRecord, manyRecords} {
		for path, want := range map[string]string{
			"/shoes?colour=red":                          "",
			"/shoes?filter7=red":                         "/*?filter7=",
			padded("a", ""):                              "",
			padded("a", "?filter0="):                     "/*?filter0=",
			padded("?filter", ""):                        "",
			padded("?filter", "?filter11999="):           "/*?filter11999=",
			"/shoes?q=1" + repeated("&filter%d=on", 500): "",
		} {
			if v := g.Match(path); v.Rule.Pattern != want || v.Allowed != (want == "") || v.Unfinished {
				t.Errorf("%.30s…%s: got %+v, want the rule %q", path, path[len(path)-14:], v, want)
			}
		}
	}
}

// Each of these rules passes the sieve, and then searches the whole path in vain.
var (
	hardRules = strings.Repeat("Disallow: /*aaaab*aaaab\n", 1000)
	hardPath  = padded("a", "b")
)

func TestRunningOutOfWork(t *testing.T) {
	// Records are searched in the file's order.
	const then = "User-agent: *\n"
	for name, tt := range map[string]struct {
		rules string
		want  Verdict
	}{
		"allows, and says so": {hardRules, Verdict{Allowed: true, Unfinished: true}},
		"a plain ban stands if no untried rule could lift it": {
			hardRules + then + "Disallow: /", Verdict{Rule: Rule{Line: 1003, Pattern: "/"}},
		},
		"an untried Allow gets the benefit of the doubt": {
			hardRules + then + "Disallow: /\nAllow: /*ab", Verdict{Allowed: true, Unfinished: true},
		},
		"an untried Allow that is too short to win does not": {
			hardRules + then + "Disallow: /aaaaa\nAllow: /*ab", Verdict{Rule: Rule{Line: 1003, Pattern: "/aaaaa"}},
		},
	} {
		if got := starGroup(tt.rules).Match(hardPath); got != tt.want {
			t.Errorf("%s: got %+v, want %+v", name, got, tt.want)
		}
	}
}

func TestWorkIsBounded(t *testing.T) {
	s := search{path: hardPath}
	for _, rec := range starGroup(strings.Repeat(hardRules+"User-agent: *\n", 19)).records {
		rec.offer(&s)
	}
	if s.work <= maxWork || s.work > maxWork+2*MaxPath {
		t.Errorf("searched %d bytes, want just over %d", s.work, maxWork)
	}
}

func TestTheSieveNeverRulesOutAMatch(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	text := func(letters string, n int) string {
		b := make([]byte, r.IntN(n))
		for i := range b {
			b[i] = letters[r.IntN(len(letters))]
		}
		return string(b)
	}
	matches := 0
	for range 5000 {
		path := "/" + text("ab/", 40)
		p, _ := NewPattern("*"+text("aabb/*", 8)+text("$", 2), false)
		if p.Match(path) {
			matches++
			if !newSieve(path).mayMatch(p.text) {
				t.Fatalf("%s matches %s, but the sieve rules it out", p.text, path)
			}
		}
	}
	if matches < 500 {
		t.Errorf("only %d patterns matched", matches)
	}
}

func TestAParsedFileIsSmall(t *testing.T) {
	const n = 4000
	for _, tt := range []struct {
		what, file string
		limit      int // bytes for each, beside the file's text
	}{
		{"rule", "User-agent: *\n" + repeated("Disallow: /folder/%d/\n", n), 40},
		{"rule that needs escaping", "User-agent: *\n" + repeated("Disallow: /é/%d/\n", n), 140},
		{"name", repeated("User-agent: Example%dBot\n", n) + "Disallow: /", 56},
		{"name of two words", repeated("User-agent: Example%d Bot\n", n) + "Disallow: /", 110},
		{"record with one name and one rule", repeated("User-agent: Example%dBot\nDisallow: /\n", n), 140},
	} {
		data := []byte(tt.file)
		var before, after runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&before)
		rules := Parse(data)
		rules.For(Agent{Dialect: Yandex})
		runtime.GC()
		runtime.ReadMemStats(&after)
		each := (int(after.HeapAlloc) - int(before.HeapAlloc) - len(data)) / n
		t.Logf("%d bytes for each %s", each, tt.what)
		if each > tt.limit {
			t.Errorf("that is over %d", tt.limit)
		}
		runtime.KeepAlive(rules)
		runtime.KeepAlive(data)
	}
}

func BenchmarkThousandsOfWildcards(b *testing.B) {
	numbered := repeated("Disallow: /*?filter%d=\n", filters)
	for _, bc := range []struct{ name, rules, path string }{
		{"ShortURL", numbered, "/shoes/running?colour=red&size=42"},
		{"LongURL", numbered, padded("?filter", "")},
		{"URLMadeToPassTheSieve", numbered, padded(repeated("?filter%d&", 200)+repeated("%03d=", 1000), "")},
		{"RulesMadeToPassTheSieve", strings.Repeat(hardRules, 19), hardPath},
		{"LongParts", strings.Repeat("Disallow: /*"+strings.Repeat("a", 70)+"ba\n", 5800), padded("a", "")[:MaxPath-9] + "baaaaabab"},
		{"ShortParts", strings.Repeat("Disallow: /"+strings.Repeat("*a", 200)+"*ba*ba\n", 1200), padded("a", "ba")},
		{"ManyRecords", strings.Repeat("Disallow:*aaaab*aaaab\nUser-agent:*\n", 14_000), hardPath},
	} {
		g := starGroup(bc.rules)
		b.Run(bc.name, func(b *testing.B) {
			for b.Loop() {
				g.Match(bc.path)
			}
		})
	}
}
