package matcher

import (
	"bytes"
	"regexp"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/caddyrobots/caddy-robots/internal/corpus"
)

type corpusCase struct {
	Agent, Path string
	Allowed     bool
}

func TestSpecCorpus(t *testing.T) {
	rows := corpus.Rows[struct {
		Source string
		Robots []byte `json:"robots_b64"`
		corpusCase
	}](t, "robots-spec.jsonl")
	for _, row := range rows {
		v := Parse(row.Robots).For(Agent{Name: row.Agent, Dialect: Google}).Match(row.Path)
		if v.Allowed != row.Allowed {
			t.Errorf("%s: %+v, got %+v", row.Source, row.corpusCase, v)
		}
	}
	t.Logf("%d verdicts", len(rows))
}

func TestRealCorpusHoweverSaved(t *testing.T) {
	rows := corpus.Rows[struct {
		Site   string
		Robots []byte `json:"robots_b64"`
		Cases  []corpusCase
	}](t, "robots-real.jsonl.gz")
	verdicts := 0
	for _, row := range rows {
		verdicts += len(row.Cases)
		for form, data := range savedForms(row.Robots) {
			rules := Parse(data)
			for _, c := range row.Cases {
				agent := Agent{Name: c.Agent}
				if c.Agent == "Googlebot" {
					agent.Dialect = Google
				}
				if v := rules.For(agent).Match(c.Path); v.Allowed != c.Allowed {
					t.Errorf("%s, %s: %+v, got %+v", row.Site, form, c, v)
				}
			}
		}
	}
	t.Logf("%d verdicts on %d files", verdicts, len(rows))
}

var (
	lineEnd = regexp.MustCompile(`\r\n|\r|\n`)
	keyPart = regexp.MustCompile(`(?m)^[A-Za-z-]+:`)
)

// savedForms returns a file as different editors and people would save it.
func savedForms(original []byte) map[string][]byte {
	const bom = "\ufeff"
	lf := lineEnd.ReplaceAll(bytes.TrimPrefix(original, []byte(bom)), []byte("\n"))
	ends := func(end string) []byte { return bytes.ReplaceAll(lf, []byte("\n"), []byte(end)) }
	forms := map[string][]byte{
		"as it is":        original,
		"BOM":             append([]byte(bom), lf...),
		"CRLF":            ends("\r\n"),
		"CR":              ends("\r"),
		"stray spaces":    ends(" \t\n  "),
		"upper-case keys": keyPart.ReplaceAllFunc(lf, bytes.ToUpper),
	}
	if utf8.Valid(lf) {
		forms["UTF-16LE"], _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(lf)
		forms["UTF-16BE"], _ = unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().Bytes(lf)
	}
	return forms
}
