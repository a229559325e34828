package htmlfilter_test

import (
	"fmt"
	"io"
	"log"
	"os"

	"github.com/caddyrobots/caddy-robots/htmlfilter"
)

func Example() {
	families, err := htmlfilter.ParseFamilies("gooru")
	if err != nil {
		log.Fatal(err)
	}
	directives, err := htmlfilter.ParseDirectives("noarchive")
	if err != nil {
		log.Fatal(err)
	}

	filter := htmlfilter.New(os.Stdout, htmlfilter.Options{
		Families: families,
		Meta:     []htmlfilter.Meta{{Directives: directives}},
	})
	const page = `<HTML><HEAD><TITLE>News</TITLE></HEAD>
<BODY><!--GooruNoindexStart--><A HREF=/>Home</A><!--GooruNoindexStop--><P>The story`
	if _, err := io.WriteString(filter, page); err != nil {
		log.Fatal(err)
	}
	if err := filter.Close(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// <HTML><HEAD><TITLE>News</TITLE><meta name="robots" content="noarchive"></HEAD>
	// <BODY><P>The story
}

func ExampleDirectives_MergeInto() {
	ours, err := htmlfilter.ParseDirectives("noindex", "max-snippet:50")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(ours.MergeInto("INDEX, FOLLOW, x-house-rule, max-snippet:-1"))
	// Output: noindex, FOLLOW, x-house-rule, max-snippet:50
}
