package crawler_test

import (
	"fmt"
	"log"

	"github.com/caddyrobots/caddy-robots/crawler"
)

func Example() {
	for _, header := range []string{
		"Mozilla/5.0 (X11; Linux x86_64; rv:143.0) Gecko/20100101 Firefox/143.0",
		"Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)",
		"FooBot/1.0",
		"curl/8.5.0",
	} {
		client := crawler.Default().Identify(header)
		fmt.Printf("%v %q: %s\n", client.Kind(), client.Name, client.Reason())
	}
	// Output:
	// person "": its header is a browser's
	// crawler "Googlebot": its header has the token "Googlebot"
	// crawler "FooBot": its header declares a robot with "FooBot"
	// fetcher "curl": its header has the token "curl"
}

func ExampleCatalog_With() {
	catalog, err := crawler.Default().With(crawler.Entry{
		Name:     "Acme",
		Category: crawler.Search,
		Match:    []string{"Acme Intranet Search"},
	})
	if err != nil {
		log.Fatal(err)
	}
	client := catalog.Identify("Acme Intranet Search/2.0")
	fmt.Println(client.Name, client.Category)
	// Output: Acme search
}
