package store

import (
	"errors"
	"net/url"
	"strconv"
	"strings"
	"unique"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// errURL stands in for the parsers' own errors, which quote their input.
var errURL = errors.New("the Redis URL is not valid: write redis://[user:password@]host[:port][/database], " +
	"or rediss:// for TLS, and percent-encode any punctuation in the password")

// clientOptions reads a Redis URL, and overrides what the fallback depends on.
func clientOptions(rawURL string) (*redis.Options, error) {
	u, err := url.Parse(rawURL)
	if err != nil {
		return nil, errURL
	}
	// An unescaped # or ? in a password turns its start into the address,
	// which connection errors would then show.
	if strings.Contains(u.RawQuery+u.Fragment, "@") || (u.Host == "" && u.Scheme != "unix") {
		return nil, errURL
	}
	opts, err := redis.ParseURL(rawURL)
	if err != nil {
		return nil, errURL
	}
	opts.ContextTimeoutEnabled = true
	opts.MaxRetries = -1 // a repeated Take would spend twice
	opts.DialerRetries = 1
	opts.Dialer = quietly(redis.NewDialer(opts))
	opts.PoolFIFO = false      // use the connection that the probe has warmed
	opts.PipelinePoolSize = -1 // for transactions too
	opts.MinIdleConns = 0      // or NewClient dials
	opts.DisableIdentity = true
	opts.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	return opts, nil
}

// A serverID names one database of one Redis. It stays the same across reloads.
type serverID = unique.Handle[string]

func idOf(opts *redis.Options) serverID { return unique.Make(opts.Addr + "/" + strconv.Itoa(opts.DB)) }

// redact returns err's text without the password. A server that does not know
// a command, such as AUTH, repeats the start of its arguments.
func redact(err error, password string) string {
	text, _, _ := strings.Cut(err.Error(), ", with args beginning with")
	if password == "" {
		return text
	}
	return strings.ReplaceAll(text, password, "[password]")
}
