package printable

import (
	"strings"
	"testing"
)

func TestText(t *testing.T) {
	for name, tt := range map[string]struct{ text, want string }{
		"plain text stays":            {`Foo "Bot" \ 1.0`, `Foo "Bot" \ 1.0`},
		"other scripts stay":          {"日本　ボット żółć", "日本　ボット żółć"},
		"a terminal's codes do not":   {"a\x1b[2J\r\n", `a\x1b[2J\r\n`},
		"nor does a change of order":  {"a\u202eb\u200b", `a\u202eb\u200b`},
		"nor bytes that are not text": {"a\xff\x9b", `a\xff\x9b`},
	} {
		if got := Text(tt.text); got != tt.want {
			t.Errorf("%s: got %s, want %s", name, got, tt.want)
		}
	}
}

func TestAnExcerptEndsBetweenLetters(t *testing.T) {
	if got, want := Excerpt("a"+strings.Repeat("日", 100)), "a"+strings.Repeat("日", 79)+"..."; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
