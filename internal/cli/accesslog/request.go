package accesslog

import (
	"net/netip"
	"strconv"
	"strings"
	"time"
)

// A Request is one logged request. Its strings are slices of a line that may
// be long: clone those that you keep.
type Request struct {
	Time      time.Time // zero when the log gives none that can be read
	Host      string    // as logged, perhaps with a port; empty when the log names none
	Method    string
	URI       string // the path and query as the client sent them
	UserAgent string
	Size      int64 // of the response, or NoSize

	remote string
}

// NoSize is the Size of a request whose log records none.
const NoSize = -1

// Addr returns the client's address, or the zero Addr if the log has none.
func (r *Request) Addr() netip.Addr {
	addr, err := netip.ParseAddr(r.remote)
	if err != nil {
		withPort, _ := netip.ParseAddrPort(r.remote)
		addr = withPort.Addr()
	}
	return addr.Unmap()
}

// setTarget takes the target of a request line (RFC 9112, section 3.2).
func (r *Request) setTarget(target string) outcome {
	if strings.HasPrefix(target, "/") {
		r.URI = target
		return isRequest
	}
	scheme, rest, ok := strings.Cut(target, "://")
	if !ok || !strings.EqualFold(scheme, "http") && !strings.EqualFold(scheme, "https") {
		return isPathless
	}
	end := strings.IndexAny(rest, "/?")
	if end < 0 {
		end = len(rest)
	}
	if r.Host == "" {
		r.Host = rest[:end]
	}
	if r.URI = rest[end:]; !strings.HasPrefix(r.URI, "/") {
		r.URI = "/" + r.URI
	}
	return isRequest
}

// parseSize reads a count of bytes. It stops at a terabyte, so that no wild
// value overflows a sum.
func parseSize(s string) (int64, bool) {
	if s == "-" {
		return 0, true
	}
	n, err := strconv.ParseUint(s, 10, 40)
	return int64(n), err == nil
}

// undash returns "" for the dash that stands for no value.
func undash(s string) string {
	if s == "-" {
		return ""
	}
	return s
}
