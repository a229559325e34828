package crawler_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/caddyrobots/caddy-robots/crawler"
)

// departures are the facts that the catalogue does not take over, by client and column.
var departures = map[string]string{
	"CCBot purpose":                 "its archive is chiefly used for training",
	"Bytespider purpose":            "widely reported to collect training data",
	"Amazonbot ip_url":              "an HTML page, not a range file",
	"Amzn-SearchBot ip_url":         "an HTML page, not a range file",
	"Amzn-User ip_url":              "an HTML page, not a range file",
	"Storebot-Google ip_url":        "it is one of the common crawlers",
	"Storebot-Google rdns_suffixes": "it is one of the common crawlers",
	"Twitterbot rdns_suffixes":      "not from the vendor",
	"UptimeRobot rdns_suffixes":     "not from the vendor",
}

func TestCorpusFactsAreCatalogued(t *testing.T) {
	for _, row := range readTable(t, "crawler-facts.tsv") {
		name := strings.TrimSuffix(row["name"], " preview")
		t.Run(name, func(t *testing.T) {
			e, ok := crawler.Default().Lookup(name)
			if !ok {
				t.Fatal("not in the catalogue")
			}
			for column, holds := range compareFacts(e, row) {
				if _, departs := departures[name+" "+column]; holds == departs {
					t.Errorf("%s is %q (listed as a departure: %v), and the entry is %+v", column, row[column], departs, *e)
				}
			}
		})
	}
}

// compareFacts reports for each column whether the entry agrees with it.
func compareFacts(e *crawler.Entry, row map[string]string) map[string]bool {
	delay := row["crawl_delay"]
	holds := map[string]bool{
		"vendor":        e.Vendor == row["vendor"],
		"ua_token":      hasTokens(e, row["ua_token"]),
		"robots_tokens": hasRobotsNames(e, row["robots_tokens"]),
		"purpose":       hasPurpose(e, row["purpose"]),
		"rdns_suffixes": hasSuffixes(e, row["rdns_suffixes"]),
		"ip_url":        slices.Equal(e.Ranges, slices.DeleteFunc(strings.Fields(row["ip_url"]), isNotURL)),
		"crawl_delay": (delay == "n/a" || delay == "?" || e.IgnoresDelay == strings.HasPrefix(delay, "no")) &&
			e.DelayPagesOnly == strings.Contains(delay, "HTML only") &&
			(e.MaxDelay == 0 && !strings.Contains(delay, "cap") || strings.Contains(delay, fmt.Sprintf("cap %v s", e.MaxDelay.Seconds()))),
	}
	if e.Vendor == "Google" && e.Category.Kind() == crawler.Fetcher {
		// These move between Google's lists and masks, so each has them all.
		holds["rdns_suffixes"] = len(e.DNS) == 3 && slices.Contains(e.DNS, lastWord(row["rdns_suffixes"]))
		holds["ip_url"] = len(e.Ranges) == 5 && slices.Contains(e.Ranges, lastWord(row["ip_url"]))
		// The table's word covers all that a user sets off, and an assistant is only an AI agent.
		if row["purpose"] == "user-triggered" {
			holds["purpose"] = (e.Category == crawler.Assistant) == (e.Name == "Google-Agent" || e.Name == "Google-GeminiNotebook")
		}
	}
	switch ignores := e.Client().Agent().IgnoresStar; {
	case row["ignores_star"] == "yes", row["ignores_star"] == "sometimes":
		holds["ignores_star"] = ignores
	case strings.HasPrefix(row["ignores_star"], "no") && row["ignores_robots"] == "no":
		holds["ignores_star"] = !ignores || e.Category.Kind() == crawler.Fetcher
	}
	return holds
}

func lastWord(text string) string { return text[strings.LastIndexByte(text, ' ')+1:] }

func isNotURL(word string) bool { return !strings.HasPrefix(word, "https://") }

func hasTokens(e *crawler.Entry, tokens string) bool {
	if strings.HasPrefix(tokens, "none") {
		return tokens != "none" || e.Usage != "" && len(e.Match) == 0
	}
	return !slices.ContainsFunc(strings.Split(tokens, " | "), func(token string) bool {
		return crawler.Default().Identify(token+"/1.0").Entry != e
	})
}

func hasRobotsNames(e *crawler.Entry, names string) bool {
	if names == "none" || names == "?" {
		names = e.Name
	}
	names, _, _ = strings.Cut(names, " > (")
	return strings.EqualFold(strings.Join(e.Obeys, " > "), names)
}

func hasPurpose(e *crawler.Entry, purpose string) bool {
	// The table has no word for a service.
	ours := map[crawler.Category]string{crawler.Assistant: "user-triggered", crawler.Service: "other"}
	return cmp.Or(ours[e.Category], e.Category.String()) == purpose
}

// hasSuffixes wants only the suffixes that the vendor gives today, and none
// under which its customers get names.
func hasSuffixes(e *crawler.Entry, suffixes string) bool {
	if strings.Contains(suffixes, "not from vendor") || strings.Contains(suffixes, "older page") {
		return len(e.DNS) == 0
	}
	var want []string
	for word := range strings.FieldsSeq(suffixes) {
		if word = strings.Trim(word, ".()"); strings.Contains(word, ".") && word != "gae.googleusercontent.com" {
			want = append(want, word)
		}
	}
	return slices.Equal(e.DNS, want)
}
