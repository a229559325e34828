package accesslog

import (
	"encoding/json"
	"testing"
	"unicode/utf8"
)

// FuzzCursor holds the cursor to encoding/json's reading of any object.
func FuzzCursor(f *testing.F) {
	f.Add(caddyLine)
	f.Add(`{ "a" : [ {"b":"\\"}, -1e3, null ], "c":"\ud83d\ude00\n", "d":{} }`)
	f.Fuzz(func(t *testing.T, text string) {
		got := map[string]string{}
		c := cursor{json: text}
		for key := range c.members {
			_ = json.Unmarshal([]byte(`"`+key+`"`), &key) // if that fails, so does the oracle
			got[key] = c.text()
		}
		var want map[string]json.RawMessage
		if !utf8.ValidString(text) || json.Unmarshal([]byte(text), &want) != nil {
			return
		}
		if c.broken || c.peek() != 0 || len(got) != len(want) {
			t.Fatalf("got %q, stopping at %d", got, c.at)
		}
		for key, raw := range want {
			var value string
			if json.Unmarshal(raw, &value) == nil && got[key] != value {
				t.Errorf("%q = %q, want %q", key, got[key], value)
			}
		}
	})
}
