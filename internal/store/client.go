package store

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"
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

type dialer = func(ctx context.Context, network, addr string) (net.Conn, error)

// quietly puts off a dial's error until the connection is used.
//
// go-redis prints each failed dial to stderr, through one logger that every module
// in the binary shares. It does not print a failed write, and returns that to us.
func quietly(dial dialer) dialer {
	return func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := dial(ctx, network, addr)
		if err != nil {
			// go-redis removes one layer of the error, and the next has the address.
			conn = failedConn{fmt.Errorf("%w", err)}
		}
		return conn, nil
	}
}

// A failedConn is a connection that was never made.
type failedConn struct{ err error }

func (c failedConn) Read([]byte) (int, error)       { return 0, c.err }
func (c failedConn) Write([]byte) (int, error)      { return 0, c.err }
func (failedConn) Close() error                     { return nil }
func (failedConn) LocalAddr() net.Addr              { return &net.TCPAddr{} }
func (failedConn) RemoteAddr() net.Addr             { return &net.TCPAddr{} }
func (failedConn) SetDeadline(time.Time) error      { return nil }
func (failedConn) SetReadDeadline(time.Time) error  { return nil }
func (failedConn) SetWriteDeadline(time.Time) error { return nil }
