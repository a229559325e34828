package verify

import (
	"fmt"
	"testing"
)

func TestParseList(t *testing.T) {
	const rejected = "[]"
	for _, c := range []struct{ name, file, want string }{
		{
			"prefixes of both versions",
			`{"creationTime":"2026-01-02T03:04:05","prefixes":[{"ipv6Prefix":"2001:db8::/64"},{"ipv4Prefix":"192.0.2.0/27","services":["a"]}]}`,
			"[2001:db8::/64 192.0.2.0/27]",
		},
		{"addresses in objects", `{"n":1e999,"ips":[{"ip_address":"192.0.2.1"}]}`, "[192.0.2.1/32]"},
		{"a bare array after a BOM", "\uFEFF\n" + `["192.0.2.0\/24"]`, "[192.0.2.0/24]"},
		{"locations by number", `{"1":{"ip":"192.0.2.1","ipv6":""},"2":{"ip":"192.0.2.2","ipv6":"::"}}`, "[192.0.2.1/32 192.0.2.2/32]"},
		{
			"text with a BOM, comments and any line end",
			"\uFEFF# ours\r\n192.0.2.1 ; one\r\n\r\n2001:db8::1 // two\r192.0.2.2, 192.0.2.3",
			"[192.0.2.1/32 2001:db8::1/128 192.0.2.2/32 192.0.2.3/32]",
		},
		{"host bits and mapping are dropped", "192.0.2.9/24 ::ffff:198.51.100.0/120", "[192.0.2.0/24 198.51.100.0/24]"},
		{"nothing is rejected", "", rejected},
		{"comments alone are rejected", "# soon\n", rejected},
		{"an empty array is rejected", `{"prefixes":[]}`, rejected},
		{"a placeholder alone is rejected", "0.0.0.0/0", rejected},
		{"cut-off JSON is rejected", `{"prefixes":[{"ipv4Prefix":"192.0.2.0/24"},`, rejected},
		{"a JSON error that quotes our address is rejected", `{"codes":[1],"error":{"ip":"192.0.2.1"}}`, rejected},
		{"a page that quotes our address is rejected", "<p>Blocked:\n192.0.2.1\n</p>", rejected},
		{"text with one unreadable line is rejected", "192.0.2.1\n192.0.2.8-192.0.2.15\n", rejected},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, err := parseList([]byte(c.file))
			if fmt.Sprint(got) != c.want || (err != nil) != (c.want == rejected) {
				t.Errorf("got %v, %v; want %s", got, err, c.want)
			}
		})
	}
}
