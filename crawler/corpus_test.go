package crawler_test

import (
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/corpus"
	"github.com/caddyrobots/caddy-robots/matcher"
)

func read(t *testing.T, name string) []byte {
	t.Helper()
	data, err := io.ReadAll(corpus.Open(t, name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// readTable returns the rows of a tab-separated file, by column name.
func readTable(t *testing.T, name string) []map[string]string {
	t.Helper()
	lines := strings.Split(strings.TrimSpace(string(read(t, name))), "\n")
	columns := strings.Split(lines[0], "\t")
	var rows []map[string]string
	for _, line := range lines[1:] {
		row := make(map[string]string)
		for i, value := range strings.SplitN(line, "\t", len(columns)) {
			row[columns[i]] = value
		}
		rows = append(rows, row)
	}
	if len(rows) == 0 {
		t.Fatalf("%s has no rows", name)
	}
	return rows
}

// officeProgram matches the office and mail programs that the sources label as people.
var officeProgram = regexp.MustCompile(`ms-office|MSOffice|Microsoft (Office|Outlook)|^Outlook|Thunderbird/|Postbox/`)

func labelled(t *testing.T, labels ...string) []string {
	t.Helper()
	var headers []string
	for _, row := range readTable(t, "user-agents.tsv.gz") {
		if slices.Contains(labels, row["label"]) {
			headers = append(headers, row["header"])
		}
	}
	if slices.Contains(labels, "person") {
		headers = slices.DeleteFunc(headers, officeProgram.MatchString)
	}
	if len(headers) == 0 {
		t.Fatalf("no row is labelled %q", labels)
	}
	return headers
}

// A measure is a question about a client.
type measure struct {
	name string
	is   func(crawler.Client) bool
}

var (
	refused    = measure{"refused under Disallow: /", func(c crawler.Client) bool { return !c.Agent().IgnoresStar }}
	recognised = measure{"a crawler or a fetcher", func(c crawler.Client) bool { return c.Kind() == crawler.Crawler || c.Kind() == crawler.Fetcher }}
)

// percent logs and returns the share of the headers for which the measure holds.
func percent(t *testing.T, what string, catalog *crawler.Catalog, headers []string, m measure) float64 {
	t.Helper()
	n := 0
	for _, header := range headers {
		if m.is(catalog.Identify(header)) {
			n++
		}
	}
	share := 100 * float64(n) / float64(len(headers))
	t.Logf("%s: %d of %d (%.1f%%) are %s", what, n, len(headers), share, m.name)
	return share
}

func TestCorpusHasNoPersonWhoIsRefused(t *testing.T) {
	// These rows are labelled as people, but name a crawler.
	mislabelled := []string{"companies_crawl", "Yahoo! Slurp", "amazon-kendra-customer-id"}
	for _, header := range labelled(t, "person") {
		c := crawler.Default().Identify(header)
		if refused.is(c) != slices.ContainsFunc(mislabelled, func(part string) bool { return strings.Contains(header, part) }) {
			t.Errorf("%q is a %v, because %s", header, c.Kind(), c.Reason())
		}
		// No header that has a browser's engine is even a fetcher's, but for that of Amazon's assistant.
		if recognised.is(c) && strings.Contains(header, "Gecko") && c.Name != "Amzn-User" {
			t.Errorf("%q is a %v, because %s", header, c.Kind(), c.Reason())
		}
	}
}

func TestCorpusHasNoOfficeProgramThatIsRefusedOrAPerson(t *testing.T) {
	for _, row := range readTable(t, "user-agents.tsv.gz") {
		header := row["header"]
		if c := crawler.Default().Identify(header); row["label"] == "person" && officeProgram.MatchString(header) && c.Kind() != crawler.Fetcher {
			t.Errorf("%q is a %v, because %s", header, c.Kind(), c.Reason())
		}
	}
}

// The bounds leave a little room around the figures in docs/crawlers.md.
func TestCorpusFigures(t *testing.T) {
	type bounds struct{ min, max float64 }
	crawlers := []string{"search-engine", "ai-crawler", "seo", "archiver"}
	for _, tc := range []struct {
		labels             []string
		measure            measure
		catalogue, byShape bounds
	}{
		{[]string{"person"}, refused, bounds{0, 0.02}, bounds{0, 0.01}},
		{[]string{"person"}, recognised, bounds{0, 0.15}, bounds{0, 0.15}},
		{[]string{"http-library", "browser-automation"}, refused, bounds{0, 13}, bounds{0, 13}},
		{[]string{"monitoring", "feed-reader", "social-preview"}, refused, bounds{0, 12.5}, bounds{0, 36}},
		{crawlers, recognised, bounds{98, 100}, bounds{89, 100}},
		{crawlers, refused, bounds{82, 100}, bounds{74, 100}},
		{[]string{"automated"}, recognised, bounds{84, 100}, bounds{75, 100}},
		{[]string{"automated"}, refused, bounds{44, 100}, bounds{42, 100}},
	} {
		headers := labelled(t, tc.labels...)
		check := func(how string, catalog *crawler.Catalog, want bounds) {
			what := strings.Join(tc.labels, ", ") + ", " + how
			if got := percent(t, what, catalog, headers, tc.measure); got < want.min || got > want.max {
				t.Errorf("%s: want %v%% to %v%%", what, want.min, want.max)
			}
		}
		check("with the catalogue", crawler.Default(), tc.catalogue)
		check("by shape alone", new(crawler.Catalog), tc.byShape)
	}
}

func TestCorpusAINamesAreCatalogued(t *testing.T) {
	tooCommon := []string{"Code", "Operator", "Spider"}
	for _, rec := range matcher.Parse(read(t, "ai-robots/robots.txt")).Records() {
		for _, l := range rec.Names {
			_, named := crawler.Default().Lookup(l.Value)
			if !named && crawler.Default().Identify(l.Value).Entry == nil && !slices.Contains(tooCommon, l.Value) {
				t.Errorf("%s is not in the catalogue", l.Value)
			}
		}
	}
}
