package network

import "testing"

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"192.0.2.7":            "192.0.2.7/32",
		"192.0.2.7/24":         "192.0.2.0/24",
		"::ffff:192.0.2.7":     "192.0.2.7/32",
		"::ffff:192.0.2.0/120": "192.0.2.0/24",
		"2001:db8::1/32":       "2001:db8::/32",
		"fe80::1%eth0":         "fe80::1/128",
		"192.0.2.0/33":         "invalid Prefix",
		"example.com":          "invalid Prefix",
	} {
		if got, ok := Parse(text); got.String() != want || ok != got.IsValid() {
			t.Errorf("%s: got %s (%v), want %s", text, got, ok, want)
		}
	}
}
