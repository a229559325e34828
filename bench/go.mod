module github.com/caddyrobots/caddy-robots/bench

go 1.26.0

require (
	github.com/medama-io/go-useragent v1.2.5
	github.com/temoto/robotstxt v1.1.2
)

require (
	github.com/agnivade/levenshtein v1.2.2 // indirect
	github.com/boyter/go-string v1.0.5 // indirect
	github.com/stretchr/testify v1.12.1 // indirect
	golang.org/x/text v0.42.0 // indirect
)

require github.com/caddyrobots/caddy-robots v0.0.0

replace github.com/caddyrobots/caddy-robots => ..
