package caddymodule

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/caddyserver/caddy/v2/caddyconfig"
	_ "github.com/caddyserver/caddy/v2/modules/standard"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func adapt(caddyfile string) ([]byte, error) {
	config, _, err := caddyconfig.GetAdapter("caddyfile").Adapt([]byte(caddyfile), nil)
	return config, err
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	expect.NoError(t, err)
	return string(data)
}

func TestAdapt(t *testing.T) {
	for _, name := range []string{"bare", "everything", "switches"} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join("testdata", name)
			config, err := adapt(readFile(t, path+".caddyfile"))
			expect.NoError(t, err)
			var got bytes.Buffer
			expect.NoError(t, json.Indent(&got, append(config, '\n'), "", "\t"))
			if *update {
				expect.NoError(t, os.WriteFile(path+".json", got.Bytes(), 0o644))
			}
			if got.String() != readFile(t, path+".json") {
				t.Errorf("differs from %s.json:\n%s", path, &got)
			}
			_, err = loadSite(path+".json", "")
			if (err != nil) != (name == "switches") { // whose file does not exist
				t.Errorf("reading the JSON back: %v", err)
			}
		})
	}
}

func TestCaddyfileAsPeopleSaveIt(t *testing.T) {
	clean := readFile(t, "testdata/everything.caddyfile")
	want, err := adapt(clean)
	expect.NoError(t, err)
	got, err := adapt("\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"))
	if expect.NoError(t, err); !bytes.Equal(got, want) {
		t.Errorf("with a BOM and CRLF:\n got %s\nwant %s", got, want)
	}
}

func TestMistakesNameTheirLineAndCause(t *testing.T) {
	// The options start on line 3.
	tests := []struct{ options, line, want string }{
		{"mdoe observe", "3", `unknown robots option "mdoe"; did you mean "mode"?`},
		{"vary\nmode Observ", "4", `did you mean "observe"?`},
		{"mode", "3", "mode: it takes one value, enforce or observe"},
		{"vary\nobserve", "4", `did you mean "mode observe"?`},
		{"mode observe\nmode enforc", "4", `did you mean "enforce"?`},
		{"cache_size lots", "3", "such as 512MiB"},
		{"cache_size 512", "3", "needs its unit"},
		{"grace 1d {\nexcept GTPBot\n}", "4", `did you mean "GPTBot"?`},
		{"block", "3", `or a block with "list"`},
		{"block ai {\nexcept Gooooglebot\n}\nblock seo", "4", `did you mean "Googlebot"?`},
		{"block {\nexcept GPTBot\n}", "3", "something to be left out of"},
		{"block {\nlist a.txt\nlist ftp://a.test/\n}", "5", "http:// or https://"},
		{"disallow /a\ndisallow tmp/\ndisallow /b", "4", `did you mean "/tmp/"?`},
		{"disallow \"/a\nUser-agent: *\"", "3", "cannot hold"},
		{"disallow /a#b", "3", "cannot hold"},
		{"preset cgit\npreset drupal\npreset gitweb", "4", "the presets are cgit, dokuwiki, "},
		{"preset mediawki", "3", `did you mean "mediawiki"?`},
		{"preset", "3", "one or more values"},
		{"capacity 4 php pool", "3", "then a name"},
		{"challenge {\ndomain co.uk\n}", "4", "not a domain that can have a cookie"},
		{"challenge {\ndomain https://example.com\n}", "4", "write only its name"},
		{"challenge {\ndomain *.example.com\n}", "4", "write only its name"},
		{"capacity 0", "3", `"0" is not a whole number above zero`},
		{"capacity 4\nvary\ncapacity -2", "5", `"-2" is not a whole number above zero`},
		{"vary\ncapacity four", "4", "such as 4"},
		{"capacity 2.5", "3", "whole number"},
		{"capacity", "3", "it takes one number"},
		{"challenge diff/", "3", `did you mean "/diff/"?`},
		{"challenge strict", "3", "goes in a block"},
		{"challenge {\nremember 0\n}", "4", "above zero"},
		{"challenge {\nremember 5ms\n}", "3", "a second or more"},
		{"challenge {\nmessage two words\n}", "4", "quote a value"},
		{"client A {\nmatch abot\nsigns a.test\n}", "5", "a.test"},
		{"block *", "3", `no name for "*"`},
		{"block 203.0.113.5", "3", "remote_ip"},
		{"block ai except GPTBot", "3", "goes in a block"},
		{"block ai\nexcept assistant", "4", "inside the braces"},
		{"block https://a.test/ai.txt", "3", `after "list"`},
		{"block anthropic", "3", "ClaudeBot"},
		{"challenge on", "3", "by itself"},
		{"exempt ClubCalBot/1.1", "3", `only the name, "ClubCalBot"`},
		{"exempt press/", "3", `"/press/"`},
		{"allow /x", "3", `use "exempt"`},
		{"exempt serach", "3", `did you mean "search"?`},
		{"exempt GPTBot/1.1", "3", `did you mean "GPTBot"?`},
		{"exempt 10.0.0.*", "3", "neither a CIDR"},
		{"file a\nrules b", "4", "keep one"},
		{"file my robots.txt", "3", "quote a value"},
		{`file ""`, "3", "it takes one value"},
		{"rules <<TXT \nUser-agent: *\nTXT", "3", "not even a space"},
		{"refresh 60", "3", "such as 30s"},
		{"grace -1h", "3", "above zero"},
		{"vary on", "3", "it takes no value"},
		{"vary {\nx\n}", "3", "it takes no block"},
		{"treat_as_crawler person", "3", "never refused"},
		{"exempt", "3", "one or more values"},
		{"exempt feed\nexempt Gooooglebot", "4", `did you mean "Googlebot"?`},
		{"exempt 10.0.0.0/33", "3", "neither a CIDR"},
		{"exempt everyone", "3", `can only follow "for"`},
		{"block ParishBot", "3", `add it with "client <name>"`},
		{"block GPTBot/1.1", "3", `did you mean "GPTBot"?`},
		{"block crawlers", "3", `no name for "crawlers"`},
		{"block ai_training", "3", `did you mean "ai-training"?`},
		{"client A {\nobeys Googlebot\nmatch abot\n}\nblock A", "7", "would shut out Googlebot"},
		{"client", "3", "one name"},
		{"client FooBot {\nmatch foo\ncategory serach\n}", "5", `did you mean "search"?`},
		{"client FooBot {\ndialect gogle\n}", "4", `did you mean "google"?`},
		{"client FooBot {\nobey x\n}", "4", `unknown client option "obey"; did you mean "obeys"?`},
		{"client FooBot\nclient BarBot {\nmatch Safari\n}", "5", "people's browsers"},
		{"client FooBot {\nranges 1.2.3\n}", "4", "neither a CIDR"},
		{"client FooBot\nclient BarBot\nclient foobot {\nranges 1.2.3\n}", "6", "neither a CIDR"},
		{"exempt localhost", "3", "neither a CIDR"},
		{"strip yandx", "3", `did you mean "yandex"?`},
		{"strip Googlebot", "3", `after "for" or "except"`},
		{"strip off yandex", "3", "cannot be combined"},
		{"strip off\nstrip yandx\nstrip zoom", "4", `did you mean "yandex"?`},
		{"strip {\nbetween a\n}", "4", "two comments"},
		{"strip {\nfor everone\n}", "4", `did you mean "everyone"?`},
		{"meta noarchive\nmeta /a noindx", "4", `did you mean "noindex"?`},
		{"meta /a", "3", "needs a directive"},
		{"meta old/ noindex", "3", `did you mean "/old/"?`},
		{"meta noindex {\nname \"a b\"\n}", "4", "not one word"},
		{"verify direct", "3", "go in a block"},
		{"verify {\nresolver 192.0.2.53\n}", "4", "host and port"},
		{"crawl_delay {\nmax 0\n}", "4", "above zero"},
		{"store reddis x", "3", `did you mean "redis"?`},
		{"store redis", "3", "one URL"},
		{"store redis://:hunter2@host", "3", `"store redis <url>"`},
	}
	for _, tt := range tests {
		_, err := adapt(":80 {\nrobots {\n" + tt.options + "\n}\n}")
		if err == nil || !strings.Contains(err.Error(), tt.want) || !strings.HasSuffix(err.Error(), "Caddyfile:"+tt.line) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %s at line %s", tt.options, err, tt.want, tt.line)
		}
	}
	if _, err := adapt(":80 {\nrobots observe\n}"); err == nil || !strings.Contains(err.Error(), "options go in a block") {
		t.Errorf("an option on the directive's line: got %v", err)
	}
}

func TestALaterValueWins(t *testing.T) {
	const defaults = "strip zoom\nclient A {\nmatch abot\ncategory seo\n}\nmode observe\nrefresh 1h\ngrace 1d {\nexcept seo\n}\nstore redis redis://a\nblock seo\nverify {\ndirect\n}\ncrawl_delay {\nmax 5s\n}\n"
	const site = "strip off\nclient a {\ncategory feed\n}\nmode enforce\nrefresh 5m\ngrace off\nstore memory\nblock ai\nverify {\nresolver a:53\n}\ncrawl_delay {\nmax 9s\n}\n"
	const merged = "strip off\nclient A {\nmatch abot\ncategory feed\n}\nmode enforce\nrefresh 5m\nblock seo ai\nverify {\ndirect\nresolver a:53\n}\ncrawl_delay {\nmax 9s\n}\n"
	got, err := adapt(":80 {\nrobots {\n" + defaults + site + "}\n}")
	expect.NoError(t, err)
	want, err := adapt(":80 {\nrobots {\n" + merged + "}\n}")
	if expect.NoError(t, err); !bytes.Equal(got, want) {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}
