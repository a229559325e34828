package report

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/cli/replay"
)

// A sighting is what testdata/probe.html saw of a report.
type sighting struct {
	PageOverflow, TableOverflow int // pixels of sideways scroll
	PrintOverflow               int // pixels of a table that are off the paper
	BrokenNumbers               int // in print
	Foreign                     int // elements that the template does not have
	Loaded                      int // other files
	Bars                        int
	Text                        string
	Sorted                      []string // after clicks on Saved, Saved and Client
}

func openInChromium(t *testing.T, s replay.Summary) sighting {
	t.Helper()
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		const advice = "chromium is not on PATH; on Debian, run: apt-get install chromium"
		if os.Getenv("CI") == "true" {
			t.Fatal(advice)
		}
		t.Skip(advice)
	}
	pages := map[string]string{"/": readFile(t, "testdata/probe.html"), "/report.html": render(t, HTML, s)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		_, _ = io.WriteString(w, pages[r.URL.Path])
	}))
	defer server.Close()

	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + t.TempDir(), "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, chromium, append(args, server.URL)...)
	var stderr strings.Builder
	cmd.Stderr, cmd.WaitDelay = &stderr, time.Minute
	dom, err := cmd.Output()
	if err != nil {
		t.Fatalf("chromium: %v\n%s", err, &stderr)
	}

	_, result, _ := strings.Cut(string(dom), `<pre id="result">`)
	result, _, _ = strings.Cut(result, "</pre>")
	var seen sighting
	if result, err = url.PathUnescape(result); err != nil || json.Unmarshal([]byte(result), &seen) != nil {
		t.Fatalf("the probe did not finish; did the page's script run?\n%s\n%s", dom, &stderr)
	}
	return seen
}

func TestSampleFitsAPhoneAndPaperInChromium(t *testing.T) {
	seen := openInChromium(t, sampleSummary(t))
	if seen.PageOverflow > 0 || seen.TableOverflow > 0 {
		t.Errorf("the page scrolls sideways by %d px, and a table by %d", seen.PageOverflow, seen.TableOverflow)
	}
	if seen.PrintOverflow > 0 {
		t.Errorf("in print, a table loses %d px", seen.PrintOverflow)
	}
	if block := strings.TrimSpace(sampleSummary(t).Config); block == "" || !strings.Contains(seen.Text, block) {
		t.Errorf("the page does not show the block %q", block)
	}
	if seen.Loaded > 0 || seen.Bars == 0 {
		t.Errorf("it loaded %d files and drew %d bars", seen.Loaded, seen.Bars)
	}
}

func TestLargeNumbersAndAFloodFitInChromium(t *testing.T) {
	const large = 123_456_789
	s := sampleSummary(t)
	s.Requests, s.Robots, s.Refused, s.TurnedAway, s.Waited = 9*large, large, large, large, large
	s.Clients[0].Counts = s.Counts
	s.Floods = []replay.Flood{{Who: "new browsers", Parties: []replay.Party{{Who: "newcomers who pressed", Requests: large, Waited: large, Asked: large, TurnedAway: large}}}}
	if seen := openInChromium(t, s); seen.BrokenNumbers > 0 || seen.PageOverflow > 0 || seen.TableOverflow > 0 || seen.PrintOverflow > 0 {
		t.Errorf("%d numbers break, and it overflows by %d px, a table by %d, or by %d in print", seen.BrokenNumbers, seen.PageOverflow, seen.TableOverflow, seen.PrintOverflow)
	}
}

func TestHostileLogInChromium(t *testing.T) {
	const markup = `</code></script><script>document.body.remove()</script><img/src=x/onerror=alert(1)><a/href='x'>`
	long := strings.Repeat("W", 60) + "Bot"
	log := get("aBot/1.0 ("+markup+`\xe2\x80\xae)`, "/private/"+markup, 900) +
		get(long+"/1.0", "/private/"+strings.Repeat("W", 500), 1_000_000) +
		get("CBot/1.0", "/private/<style>"+long, 20_000) +
		get("GPTBot/1.2", "/private/", 5) +
		"<iframe>.example " + get("-", "/", 1) + long + " " + get("-", "/", 1)
	seen := openInChromium(t, summarise(t, exempting(t, "GPTBot"), robotsTxt+"Disallow: /private/<style>"+long, log))

	t.Run("log text stays text", func(t *testing.T) {
		if seen.Foreign != 0 || seen.Loaded > 0 || strings.Count(seen.Text, markup) != 3 || strings.Contains(seen.Text, "\u202e") {
			t.Errorf("%d foreign elements, %d files loaded, and the text:\n%s", seen.Foreign, seen.Loaded, seen.Text)
		}
	})
	t.Run("long words widen neither the page nor a table", func(t *testing.T) {
		if seen.PageOverflow > 0 || seen.TableOverflow > 0 || seen.PrintOverflow > 0 {
			t.Errorf("it scrolls sideways by %d px, and a table by %d, or by %d in print", seen.PageOverflow, seen.TableOverflow, seen.PrintOverflow)
		}
	})
	t.Run("sizes sort by value, both ways, and names without case", func(t *testing.T) {
		want := []string{
			"descending " + long + " CBot aBot GPTBot",
			"ascending GPTBot aBot CBot " + long,
			"ascending aBot CBot GPTBot " + long,
		}
		if !slices.Equal(seen.Sorted, want) {
			t.Errorf("got %q\nwant %q", seen.Sorted, want)
		}
	})
}
