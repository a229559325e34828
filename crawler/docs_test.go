package crawler

import (
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// ruleRow matches a row of the table of rules: its number, its example and its last column.
var ruleRow = regexp.MustCompile("(?m)^\\| (\\d+) \\| [^|]+ \\| `?([^|`]*)`? ?\\| (.+) \\|$")

func TestTheDocsListTheRulesInOrder(t *testing.T) {
	page, err := os.ReadFile("../docs/crawlers.md")
	if err != nil {
		t.Fatal(err)
	}
	catalog, err := Default().With(Entry{Name: "acme-indexer", Category: Search})
	if err != nil {
		t.Fatal(err)
	}
	rows := ruleRow.FindAllStringSubmatch(string(page), -1)
	if len(rows) != int(givenByName) {
		t.Fatalf("the page has %d rules, and the code %d", len(rows), givenByName)
	}
	for i, row := range rows {
		number, header, outcome := row[1], row[2], row[3]
		if rule(i) == longHeader {
			header = strings.Repeat("x", MaxHeader+1)
		}
		c := catalog.Identify(header)
		if number != strconv.Itoa(i+1) || c.rule != rule(i) || c.rule != ownersName && !strings.HasSuffix(outcome, "`"+c.Category.String()+"`") {
			t.Errorf("row %s: %q is %v by rule %d", number, header, c.Category, c.rule+1)
		}
	}
}
