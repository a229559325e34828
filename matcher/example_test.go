package matcher_test

import (
	"fmt"

	"github.com/caddyrobots/caddy-robots/matcher"
)

func Example() {
	rules := matcher.Parse([]byte("User-agent: *\nDisallow: /private/\n"))
	verdict := rules.For(matcher.Agent{Name: "ExampleBot"}).Match("/private/a.html")
	fmt.Println(verdict.Allowed, verdict.Rule.Line, verdict.Rule)
	// Output: false 2 Disallow: /private/
}
