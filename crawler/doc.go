// Package crawler tells who is asking: a person, a crawler, a fetcher or an
// unknown client, from the User-Agent header alone.
//
// It reads a header as product tokens and comments, and matches whole tokens
// against a [Catalog]. A client that is not there is a crawler only if it says
// so, with a name such as "FooBot" or by following the crawlers' convention.
// A contact address alone is not enough. Every doubt is settled in favour of a
// person, and a scraper that copies a browser's header is one.
package crawler
