package suggest

import (
	"strings"
	"testing"
)

func TestUnknown(t *testing.T) {
	modes := []string{"enforce", "observe"}
	tests := []struct {
		name, word string
		valid      []string
		want       string
	}{
		{"a typo gets the nearest word", "Obsrve", modes, `unknown mode "Obsrve"; did you mean "observe"?`},
		{"a far word gets the list", "off", modes, `unknown mode "off"; use one of enforce, observe`},
		{"a long list is cut", "zzz", strings.Fields("a b c d e f g h i j k l m"), `unknown mode "zzz"; use one such as a, b, c, d, e, f, g, h, i, j, k, l`},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			if got := Unknown("mode", tt.word, tt.valid).Error(); got != tt.want {
				t.Errorf("got %s, want %s", got, tt.want)
			}
		})
	}
}
