package publish

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	"golang.org/x/text/encoding/unicode"

	"github.com/caddyrobots/caddy-robots/internal/expect"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/remote"
	"github.com/caddyrobots/caddy-robots/internal/rules/source"
	"github.com/caddyrobots/caddy-robots/matcher"
)

func TestParseList(t *testing.T) {
	const plain = "User-agent: A\nUser-agent: B/2.0\nDisallow: /\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	expect.NoError(t, err)
	for name, tt := range map[string]struct{ list, want string }{
		"names without versions":   {plain, "[A B]"},
		"as Windows saves it":      {"\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"), "[A B]"},
		"UTF-16":                   {utf16, "[A B]"},
		"only whole bans count":    {plain + "User-agent: C\nDisallow: /a\nUser-agent: D\nDisallow: /*\nUser-agent: E\nDisallow:", "[A B D]"},
		"an Allow anywhere spares": {plain + "User-agent: a\nAllow: /open", "[B]"},
		"empty":                    {"\ufeff \n", "the list is empty"},
		"a web page":               {"<!DOCTYPE html>\n<pre>\n" + plain, "HTML page"},
		"bare names":               {"GPTBot\nCCBot\n", "blocks nobody"},
		"huge":                     {plain + strings.Repeat("#\n", matcher.MaxSize), "over 500 KiB"},
	} {
		if got := fmt.Sprint(ParseList([]byte(tt.list))); !strings.Contains(got, tt.want) {
			t.Errorf("%s: got %s, want %s", name, got, tt.want)
		}
	}
}

func listing(t *testing.T, except ...string) *policy.Policy {
	p := policy.Default()
	var err error
	p.Block.Lists = []string{"list.txt"}
	p.Block.Except, err = policy.ParseSpared(p.Catalog, except...)
	expect.NoError(t, err)
	return p
}

func TestAListGetsLessTrustThanTheOwner(t *testing.T) {
	unsafe := []string{
		"*", "* x", "", "Mozilla", "Mozilla Firefox", "chrome", "Googlebot", "googlebot extra", "msnbot", "Yandex", "Yahoo! Slurp", "Applebot", "Google*",
		"A\nUser-agent: *", "A\rB", "A\u2028B", "A\x0bB", "A Disallow: /", "A # B", strings.Repeat("A", 65),
	}
	edit := NewEdit(listing(t, "CCBot", "assistant", "KindBot"), append([]string{"NewBot", "GPTBot", "gptbot", "CCBot", "ChatGPT-User", "NewAgent-User", "kindbot"}, unsafe...))
	const want = blockHeading + "the clients on a list\nUser-agent: NewBot\nUser-agent: GPTBot\nDisallow: /\n"
	if got := string(edit.Apply(nil)); got != want || len(edit.Skipped) != len(unsafe) {
		t.Errorf("got\n%s\nand %d of %d names were skipped: %q", got, len(edit.Skipped), len(unsafe), edit.Skipped)
	}
}

func TestLongListsLeaveRoomForTheOriginsRules(t *testing.T) {
	var names []string
	for i := range 30_000 {
		names = append(names, fmt.Sprint("SomeLongCrawlerName", i))
	}
	edit := NewEdit(listing(t), names)
	if got := edit.Apply([]byte("User-agent: *\nDisallow: /a\n")); len(got) > matcher.MaxSize || !strings.Contains(string(got), "/a\n") || len(edit.Skipped) == 0 {
		t.Errorf("the file has %d bytes, and %d names were skipped", len(got), len(edit.Skipped))
	}
}

func TestExcept(t *testing.T) {
	p := blocking(t, "ai", "ClaudeBot")
	var err error
	p.Block.Except, err = policy.ParseSpared(p.Catalog, "ChatGPT-User", "ai-training")
	expect.NoError(t, err)
	published := string(NewEdit(p, nil).Apply(nil))
	for name, want := range map[string]bool{"OAI-SearchBot": true, "Claude-User": true, "ClaudeBot": true, "ChatGPT-User": false, "GPTBot": false} {
		if strings.Contains(published, "User-agent: "+name+"\n") != want {
			t.Errorf("%s is blocked: %v, want %v", name, !want, want)
		}
	}
}

func TestTheLastGoodListStays(t *testing.T) {
	core, logs := observer.New(zap.WarnLevel)
	p, path, now := policy.Default(), filepath.Join(t.TempDir(), "list.txt"), time.Now()
	p.Block.Lists = []string{path}
	lists := NewLists()
	defer lists.Close()
	// Each step is a reload, which reads the file again.
	for i, step := range []struct{ content, blocked, warning string }{
		{"missing", "", "list.txt"},
		{"User-agent: OneBot\nDisallow: /", "OneBot", ""},
		{"", "OneBot", "empty"},
		{"<html>", "OneBot", "HTML"},
		{"User-agent: TwoBot\nUser-agent: *\nDisallow: /", "TwoBot", "stands for every crawler"},
	} {
		if step.content != "missing" {
			expect.NoError(t, os.WriteFile(path, []byte(step.content), 0o600))
		}
		schedule := source.Schedule{MaxAge: time.Hour, Loaded: now.Add(time.Duration(i))}
		edit := NewEditor(p, lists, remote.Keeper{Logger: zap.New(core)}, schedule).Edit()
		if got := string(edit.Apply(nil)); !strings.Contains(got, step.blocked) || (got == "") != (step.blocked == "") {
			t.Errorf("%q: published %q", step.content, got)
		}
		warnings := logs.TakeAll()
		if (len(warnings) == 1) != (step.warning != "") || step.warning != "" && !strings.Contains(fmt.Sprint(warnings[0].ContextMap()), step.warning) {
			t.Errorf("%q: logged %v", step.content, warnings)
		}
	}
}
