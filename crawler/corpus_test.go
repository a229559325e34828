package crawler_test

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/corpus"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/matcher"
)

// readTable returns the rows of a tab-separated file, by column name.
func readTable(t *testing.T, name string) []map[string]string {
	t.Helper()
	data, err := io.ReadAll(corpus.Open(t, name))
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(strings.TrimSpace(string(data)), "\n")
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

func labelled(t *testing.T, labels ...string) []string {
	t.Helper()
	var headers []string
	for _, row := range readTable(t, "user-agents.tsv.gz") {
		if slices.Contains(labels, row["label"]) {
			headers = append(headers, row["header"])
		}
	}
	if len(headers) == 0 {
		t.Fatalf("no row is labelled %q", labels)
	}
	return headers
}

// percent logs and returns the share of the headers that are of the given kinds.
func percent(t *testing.T, what string, catalog *crawler.Catalog, headers []string, kinds ...crawler.Kind) float64 {
	t.Helper()
	n := 0
	for _, header := range headers {
		if slices.Contains(kinds, catalog.Identify(header).Kind()) {
			n++
		}
	}
	share := 100 * float64(n) / float64(len(headers))
	t.Logf("%s: %d of %d (%.1f%%) are %v", what, n, len(headers), share, kinds)
	return share
}

func TestCorpusHasNoPersonWhoIsARobot(t *testing.T) {
	// These rows are labelled as people, but name a robot.
	mislabelled := []string{"companies_crawl", "Yahoo! Slurp", "Amzn-User/", "compatible; Synapse"}
	people := labelled(t, "person")
	for _, header := range people {
		c := crawler.Default().Identify(header)
		isRobot := c.Kind() == crawler.Crawler || c.Kind() == crawler.Fetcher
		if isRobot != slices.ContainsFunc(mislabelled, func(part string) bool { return strings.Contains(header, part) }) {
			t.Errorf("%q is a %v, because %s", header, c.Kind(), c.Reason())
		}
	}
	percent(t, "people", crawler.Default(), people, crawler.Crawler)
	percent(t, "people", crawler.Default(), people, crawler.Fetcher)
}

func TestCorpusCrawlersAreRecognised(t *testing.T) {
	headers := labelled(t, "search-engine", "ai-crawler", "seo", "archiver")
	// These labels also cover ChatGPT-User, Stripe's webhooks and others
	// that are fetchers on purpose, so a fetcher counts as recognised.
	for _, tc := range []struct {
		what             string
		catalog          *crawler.Catalog
		robots, crawlers float64
	}{
		{"with the catalogue", crawler.Default(), 95, 90},
		{"by shape alone", new(crawler.Catalog), 85, 80},
	} {
		if percent(t, tc.what, tc.catalog, headers, crawler.Crawler, crawler.Fetcher) < tc.robots {
			t.Errorf("%s, under %v%% are recognised", tc.what, tc.robots)
		}
		if percent(t, tc.what, tc.catalog, headers, crawler.Crawler) < tc.crawlers {
			t.Errorf("%s, under %v%% are crawlers", tc.what, tc.crawlers)
		}
	}
}

func TestCorpusFetchersAreNotCrawlers(t *testing.T) {
	headers := labelled(t, "monitoring", "feed-reader", "social-preview")
	if percent(t, "with the catalogue", crawler.Default(), headers, crawler.Crawler) > 5 {
		t.Error("over 5% are crawlers")
	}
	percent(t, "by shape alone", new(crawler.Catalog), headers, crawler.Crawler)
}

func TestCorpusRequestsGetTheirStatus(t *testing.T) {
	type request struct {
		Why, Robots, Header, Path string
		Status                    int
	}
	bare := policy.Default()
	for _, req := range corpus.Rows[request](t, "requests.jsonl") {
		c := bare.Identify(req.Header, http.MethodGet)
		d := bare.Decide(policy.Request{Client: c, URI: req.Path}, matcher.Parse([]byte(req.Robots)))
		if (d.Action() == policy.Allow) != (req.Status == http.StatusOK) {
			t.Errorf("%s: want %d for %s; the client is %q, because %s", req.Why, req.Status, req.Path, c.Name, c.Reason())
		}
	}
}
