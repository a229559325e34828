package integration

import (
	"strings"
	"testing"
)

func TestMistakesFailAtLoad(t *testing.T) {
	t.Parallel()
	caddyfile := func(lines string) string { return "http://site.test {\n" + lines + "\n}\n" }
	config := func(fields string) string {
		return `{"apps":{"http":{"servers":{"s":{"listen":[":80"],"routes":[{"handle":[{"handler":"robots",` + fields + `}]}]}}}}}`
	}
	tests := []struct {
		name, file, content string
		want                []string
	}{
		{"a Caddyfile value", "Caddyfile", caddyfile("robots {\nmode obsrve\n}"), []string{"Caddyfile:3", "did you mean", "observe"}},
		{"a missing file", "Caddyfile", caddyfile("robots {\nfile nowhere.txt\n}"), []string{"nowhere.txt", "no such file", "working directory"}},
		{"a folder as the file", "Caddyfile", caddyfile("robots {\nfile .\n}"), []string{"folder"}},
		{"a file as the matcher", "Caddyfile", caddyfile("robots /srv/robots.txt"), []string{"Caddyfile:2", "file /srv/robots.txt"}},
		{"a name in the matcher", "Caddyfile", caddyfile("@m robot Gooogleboot\nrespond @m 403"), []string{"did you mean", "Googlebot"}},
		{"a name in CEL", "Caddyfile", caddyfile("@m expression robot('ai-traning')\nrespond @m 403"), []string{"did you mean", "ai-training"}},
		{"an unset Redis URL", "Caddyfile", caddyfile("robots {\nstore redis {env.NO_SUCH_URL}\n}"), []string{"NO_SUCH_URL", "empty"}},
		{"a bad Redis URL", "Caddyfile", caddyfile("robots {\nstore redis http://u:hunter2@x\n}"), []string{"store"}},
		{"a JSON value", "caddy.json", config(`"exempt":["serch"]`), []string{"did you mean", "search"}},
		{"a JSON field", "caddy.json", config(`"meta":[{"directivs":["noindex"]}]`), []string{"did you mean", "directives"}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			out, status := run(t, folder(t, map[string]string{tt.file: tt.content}), "validate", "--config", tt.file)
			if status == 0 || !containsAll(out, tt.want) || strings.Contains(out, "hunter2") {
				t.Errorf("exited %d, want an error with %q:\n%s", status, tt.want, out)
			}
		})
	}
}

func TestASecondBlockOnOneSiteIsWarnedOf(t *testing.T) {
	t.Parallel()
	c := start(t, `http://twice.test:PORT {
		robots
		robots {
			block GPTBot
		}
	}
	http://nested.test:PORT {
		robots
		handle /a {
			robots
		}
	}
	http://apart.test:PORT {
		robots /a/*
		robots
	}`)
	c.wantLog(1, "second robots block", "twice.test")
	c.wantLog(1, "second robots block", "nested.test")
	c.wantLog(0, "second robots block", "apart.test")
	if out, code := run(t, c.dir, "robots", "status", "--address", c.admin.addr); code != 1 || !containsAll(out, []string{"twice.test", "second robots block"}) {
		t.Errorf("status ends with %d:\n%s", code, out)
	}
}

func TestAChallengeThatCannotBePressedIsWarnedOf(t *testing.T) {
	t.Parallel()
	site := func(host, methods string) string {
		return "http://" + host + ":PORT {\n@some method " + methods + "\nhandle @some {\nrobots {\nchallenge\n}\n}\n}\n"
	}
	c := start(t, site("reads.test", "GET HEAD")+site("posts.test", "GET POST"))
	c.wantLog(1, "button from working", "reads.test")
	c.wantLog(0, "button from working", "posts.test")
}

func TestBlockingAVendorsNameIsWarnedOf(t *testing.T) {
	t.Parallel()
	front(t, "block openai", newOrigin(t, "")).wantLog(1, "not all of that vendor's", "GPTBot")
}
