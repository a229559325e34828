package crawler_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/crawler"
)

func FuzzIdentify(f *testing.F) {
	for _, tc := range slices.Concat(catalogued, uncatalogued) {
		f.Add(tc.header)
	}
	for _, s := range slices.Concat(browsers, apps) {
		f.Add(s.header)
	}
	catalog := crawler.Default()
	f.Fuzz(func(t *testing.T, header string) {
		c := catalog.Identify(header)
		switch {
		case c.Reason() == "":
			t.Error("there is no reason")
		case c.Kind() == crawler.Person && (c.Name != "" || !c.Agent().IgnoresStar):
			t.Errorf("a group could bind a person: %+v", c.Agent())
		case c.Entry == nil && (len(c.Name) > 64 || !strings.Contains(header, c.Name)):
			t.Errorf("the name %q is not a short part of the header", c.Name)
		case slices.Contains([]string{"mozilla", "opera", "msie", "dalvik"}, strings.ToLower(c.Name)):
			t.Errorf("%q is never a name", c.Name)
		}

		if len(header) < crawler.MaxHeader/2 {
			if c := catalog.Identify("Googlebot/2.1 " + header); c.Name != "Googlebot" {
				t.Errorf("what follows Googlebot's name makes it %q", c.Name)
			}
		}
		// A model is one field of the comment, and holds no address or product.
		if !strings.ContainsAny(header, "()[]{};/:@.") && !strings.Contains(strings.ToLower(header), "compatible") {
			if c := catalog.Identify(android(header)); c.Kind() == crawler.Crawler {
				t.Errorf("as a phone's model it makes a crawler, because %s", c.Reason())
			}
		}
	})
}
