package matcher

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// A verdictCase gives the deciding line: negative if it disallows, 0 for none.
type verdictCase struct {
	name, robots string
	agent        Agent
	path         string
	want         int
}

func signedLine(v Verdict) int {
	if v.Allowed {
		return v.Rule.Line
	}
	return -v.Rule.Line
}

func checkVerdicts(t *testing.T, tests []verdictCase) {
	t.Helper()
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			for form, data := range savedForms([]byte(tt.robots)) {
				if got := signedLine(Parse(data).For(tt.agent).Match(tt.path)); got != tt.want {
					t.Errorf("%s: got line %d, want %d", form, got, tt.want)
				}
			}
		})
	}
}

const all = "User-agent: *\n"

var foo = Agent{Name: "FooBot"}

func TestStandard(t *testing.T) {
	long := strings.Repeat("x", MaxPath)
	checkVerdicts(t, []verdictCase{
		{"an empty file allows", "", foo, "/a", 0},
		{"a pattern is a prefix", all + "Disallow: /a", foo, "/ab", -2},
		{"paths keep their case", all + "Disallow: /a", foo, "/A", 0},
		{"the longest pattern wins", all + "Allow: /a\nDisallow: /a/b\nAllow: /", foo, "/a/b", -3},
		{"Allow wins a tie", all + "Disallow: /a\nAllow: /a", foo, "/a", 3},
		{"of equal rules the first is named", all + "Disallow: /a\nDisallow: /a", foo, "/a", -2},
		{"an empty Disallow matches nothing", all + "Disallow:", foo, "/a", 0},
		{"a pattern needs its slash", all + "Disallow: a", foo, "/a", 0},
		{"a pattern may start with a wildcard", all + "Disallow: *.gif", foo, "/a.gif", -2},
		{"$ anchors", all + "Disallow: /*.gif$", foo, "/a.gif?x", 0},
		{"$ takes the last occurrence", all + "Disallow: /*.gif$", foo, "/a.gif/b.gif", -2},
		{"a bare ? counts", all + "Disallow: /*?", foo, "/a?", -2},
		{"%3F is not ?", all + "Disallow: /a?b", foo, "/a%3Fb", 0},
		{"unreserved escapes are decoded", all + "Disallow: /%7Eann", foo, "/~%61nn", -2},
		{"escapes ignore case", all + "Disallow: /a%2fb", foo, "/a%2Fb", -2},
		{"UTF-8 is escaped", all + "Disallow: /*é", foo, "/caf%c3%a9", -2},
		{"legacy bytes are escaped", all + "Disallow: /\xb3\xf3d\xbc", foo, "/%B3%F3d%BC", -2},
		{"spaces are escaped", all + "Disallow: /a b", foo, "/a%20b", -2},
		{"a literal * and $ match their escapes", all + "Disallow: /%2A%24", foo, "/*$", -2},
		{"robots.txt is open", all + "Disallow: /", foo, "/robots.txt", 0},
		{"an empty path is the root", all + "Disallow: /$", foo, "", -2},
		{"a long URL is judged by its start", all + "Disallow: /a", foo, "/a" + long, -2},
		{"a long URL may end in what is allowed", all + "Disallow: /\nAllow: /*.js$", foo, "/" + long + ".js", 3},
		{"a long URL does not end where it is cut", all + "Disallow: /*x$", foo, "/" + long + "y", 0},

		{"a named group replaces *", all + "Disallow: /\nUser-agent: foobot\nDisallow: /b", foo, "/a", 0},
		{"groups merge", "User-agent: FooBot\nDisallow: /a\nUser-agent: FooBot\nDisallow: /b", foo, "/b", -4},
		{"a version is dropped", "User-agent: FooBot/2.1\nDisallow: /", foo, "/", -2},
		{"a trailing * is dropped", "User-agent: FooBot*\nDisallow: /", foo, "/", -2},
		{"the first word matches", "User-agent: FooBot images\nDisallow: /", foo, "/", -2},
		{"a name may hold spaces", "User-agent: Sogou web spider\nDisallow: /", Agent{Name: "sogou web spider"}, "/", -2},
		{"part of a name is no match", "User-agent: Foo\nDisallow: /", foo, "/", 0},
		{"digits count", "User-agent: MJ12bot\nDisallow: /", Agent{Name: "MJ"}, "/", 0},
		{"an empty name binds nobody", "User-agent:\nDisallow: /", Agent{}, "/", 0},
		{
			"fallbacks go in the agent's order", "User-agent: c\nDisallow: /\nUser-agent: b\nDisallow: /",
			Agent{Name: "a", Fallbacks: []string{"b", "c"}},
			"/", -4,
		},
		{"an agent may ignore *", all + "Disallow: /", Agent{Name: "a", IgnoresStar: true}, "/", 0},
		{"Crawl-delay ends the names", all + "Crawl-delay: 1\nUser-agent: b\nDisallow: /", foo, "/", 0},
		{"other lines do not", all + "Host: a\n\nUser-agent: b\nDisallow: /", foo, "/", -5},
		{"a rule before any group is ignored", "Disallow: /\n" + all, foo, "/", 0},
		{"a missing colon is forgiven", "User-agent *\nDisallow /a", foo, "/a", -2},
		{"prose is not a rule", all + "Disallow /a please", foo, "/a", 0},
		{"misspellings are forgiven", "useragent: *\ndissalow: /a # old", foo, "/a", -2},
	})
}

func TestDialects(t *testing.T) {
	google, slurp, classic := Agent{Dialect: Google}, Agent{Name: "Slurp", Dialect: Slurp}, Agent{Dialect: Classic}
	mojeek, baidu := Agent{Name: "MojeekBot", Dialect: Mojeek}, Agent{Dialect: Baidu}
	const named = "User-agent: MojeekBot\n"
	const index = all + "Disallow: /\nAllow: /d/index.html"
	checkVerdicts(t, []verdictCase{
		{"Google: an index page allows its folder", index, google, "/d/", 3},
		{"Google: but not the folder's other pages", index, google, "/d/a", -2},
		{"others: an index page is only itself", index, foo, "/d/", -2},
		{"Slurp: a name that contains its own", "User-agent: Yahoo! Slurp\nDisallow: /a", slurp, "/a", -2},
		{"Slurp: the first record only", "User-agent: Slurp\nDisallow: /a\nUser-agent: Slurp\nDisallow: /b", slurp, "/b", 0},
		{"Slurp: the first * record only", all + "Disallow: /a\n" + all + "Disallow: /b", slurp, "/b", 0},
		{"Slurp: reads the home page", all + "Disallow: /", slurp, "/", 2},
		{"Mojeek: the first record that names it", all + "Allow: /\n" + named + "Disallow: /a", mojeek, "/a", -4},
		{"Mojeek: and no second one", named + "Disallow: /a\n" + named + "Disallow: /b", mojeek, "/b", 0},
		{"Mojeek: the first * record only", all + "Disallow: /a\n" + all + "Disallow: /b", mojeek, "/b", 0},
		{"Mojeek: part of a name is no match", "User-agent: NotMojeekBot\nDisallow: /", mojeek, "/", 0},
		{"Baidu: an earlier Allow opens", all + "Allow: /a\nDisallow: /a/b", baidu, "/a/b", 2},
		{"Baidu: from an earlier record too", all + "Allow: /*.html\n" + all + "Disallow: /archive/", baidu, "/archive/a.html", 2},
		{"Baidu: so does a longer Allow", all + "Disallow: /a\nAllow: /a/b", baidu, "/a/b", 3},
		{"Baidu: both readings forbid", all + "Disallow: /\nAllow: /a\nDisallow: /a/b", baidu, "/a/b", -4},
		{"Baidu: an earlier Allow of another path is no matter", all + "Allow: /b\nDisallow: /a", baidu, "/a", -3},
		{"classic: a blank line ends a record", all + "\nDisallow: /", classic, "/", 0},
		{"classic: a comment does not", all + "# note\nDisallow: /", classic, "/", -3},
		{"classic: there is no Allow", all + "Disallow: /\nAllow: /a", classic, "/a", -2},
		{"classic: * is a character", all + "Disallow: /*.gif", classic, "/a.gif", 0},
	})
	if v := Parse([]byte(all + "Disallow: /")).For(slurp).Match("/"); !v.Unlisted {
		t.Errorf("Slurp's home page is not marked: %+v", v)
	}
}

func TestIgnoringCase(t *testing.T) {
	rules := Parse([]byte(all + "Disallow: /Admin/*.ASP%c3")).IgnoringCase()
	if got := signedLine(rules.For(foo).Match("/aDMIN/x.%41sp%C3")); got != -2 {
		t.Errorf("got line %d, want -2", got)
	}
}

func TestDelayAndSitemaps(t *testing.T) {
	rules := Parse([]byte(all + "Crawl-delay: 9\nSitemap: http://a/s.xml\n" + all + "Crawl-delay: 0.5\nCrawl-delay: -1\nCrawl-delay: NaN"))
	if got, want := rules.For(foo).Delay(), (Delay{5, 500 * time.Millisecond}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := rules.Sitemaps(); !slices.Equal(got, []string{"http://a/s.xml"}) {
		t.Errorf("got %q", got)
	}
}

func TestALargeFileIsReadToItsLastWholeLine(t *testing.T) {
	const head, cut = all + "Disallow: /a\n", "\nDisallow: /"
	robots := head + strings.Repeat("#", MaxSize-len(head)-len(cut)) + cut + "b\n"
	g := Parse([]byte(robots)).For(foo)
	if g.Match("/a").Allowed || !g.Match("/b").Allowed {
		t.Errorf("/a: %+v, /b: %+v", g.Match("/a"), g.Match("/b"))
	}
}

func TestMatchDoesNotAllocate(t *testing.T) {
	rules := Parse([]byte("User-agent: Slurp\n" + all + "Disallow: /*?q=\nAllow: /a"))
	for d := range Dialect(len(dialectNames)) {
		agent := Agent{Name: "Slurp", Dialect: d}
		if n := testing.AllocsPerRun(10, func() { rules.For(agent).Match("/caf%C3%A9?q=1") }); n != 0 {
			t.Errorf("%v: %v allocations", d, n)
		}
	}
}

// The index must find what trying every rule as a regular expression finds.
func TestIndexAgreesWithRegexps(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	text := func(alphabet string) string {
		b := []byte{'/'}
		for range rng.IntN(6) {
			b = append(b, alphabet[rng.IntN(len(alphabet))])
		}
		return string(b)
	}
	for range 300 {
		robots := all
		var rules []Rule
		var exprs []*regexp.Regexp
		for i := range rng.IntN(30) {
			r := Rule{Line: i + 2, Allow: rng.IntN(2) == 0, Pattern: text("ab/*") + []string{"", "", "$"}[rng.IntN(3)]}
			rules, robots = append(rules, r), robots+r.String()+"\n"
			exprs = append(exprs, regexp.MustCompile("^"+strings.ReplaceAll(r.Pattern, "*", ".*")))
		}
		g := Parse([]byte(robots)).For(foo)
		for range 30 {
			path, want := text("ab/"), Rule{}
			for i, r := range rules {
				if n := len(r.Pattern) - len(want.Pattern); exprs[i].MatchString(path) && (n > 0 || n == 0 && r.Allow && !want.Allow) {
					want = r
				}
			}
			if got := g.Match(path).Rule; got != want {
				t.Fatalf("%s%s: got %+v, want %+v", robots, path, got, want)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(all+"Disallow: /a*b$\nAllow: /%7e/index.htm\r\nCrawl-delay: 1"), "FooBot", "/a%2fb")
	f.Add([]byte("\xff\xfeU\x00"), "", "*")
	f.Fuzz(func(t *testing.T, data []byte, name, path string) {
		rules := Parse(data)
		lines := slices.Collect(rules.Lines())
		shown := fmt.Sprint(rules.Diagnostics())
		for d := range Dialect(len(dialectNames)) {
			for _, r := range []*Rules{rules, rules.IgnoringCase()} {
				v := r.For(Agent{Name: name, Dialect: d}).Match(path)
				if !v.Allowed && lines[v.Rule.Line-1].Key != Disallow {
					t.Errorf("%v: refused by a line that is no Disallow: %+v", d, v)
				}
				shown += v.Rule.String()
			}
		}
		if strings.ContainsFunc(shown, func(r rune) bool { return r < ' ' || r == '\ufffd' }) {
			t.Errorf("not printable: %q", shown)
		}
	})
}
