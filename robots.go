// Package robots is the Caddy plug-in that makes a site's robots.txt binding.
// Build it in with
//
//	xcaddy build --with github.com/caddyrobots/caddy-robots
//
// The handler and its options are in [caddymodule]. Packages crawler, matcher
// and htmlfilter also work without Caddy.
//
// [caddymodule]: https://pkg.go.dev/github.com/caddyrobots/caddy-robots/caddymodule
package robots

import _ "github.com/caddyrobots/caddy-robots/caddymodule" // registers the modules
