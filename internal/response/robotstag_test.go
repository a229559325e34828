package response

import (
	"net/http"
	"slices"
	"testing"

	"github.com/caddyrobots/caddy-robots/htmlfilter"
)

func TestMergeRobotsTags(t *testing.T) {
	noindex, err := htmlfilter.ParseDirectives("noindex")
	if err != nil {
		t.Fatal(err)
	}
	tests := []struct {
		name, meta string
		own, want  []string
	}{
		{"a value is not a crawler's name", "robots", []string{"max-snippet: 5, index"}, []string{"max-snippet: 5, noindex"}},
		{"nor is a date's hour", "robots", []string{"unavailable_after: 25 Jun 2030 15:00:00 GMT"}, []string{"unavailable_after: 25 Jun 2030 15:00:00 GMT, noindex"}},
		{"a name merges in any case", "googlebot", []string{"GoogleBot:index", "index"}, []string{"googlebot: noindex", "index"}},
		{"a line for several crawlers stays as it is", "robots", []string{"nofollow, bingbot: nocache"}, []string{"nofollow, bingbot: nocache", "noindex"}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			h := http.Header{RobotsTag: tt.own}
			if MergeRobotsTags(h, []htmlfilter.Meta{{Name: tt.meta, Directives: noindex}}); !slices.Equal(h[RobotsTag], tt.want) {
				t.Errorf("got %q, want %q", h[RobotsTag], tt.want)
			}
		})
	}
}
