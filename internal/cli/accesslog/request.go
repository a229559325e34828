package accesslog

import (
	"cmp"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/network"
)

// A Request is one logged request. Its strings are slices of a line that may
// be long: clone those that you keep.
type Request struct {
	Time      time.Time  // zero when the log gives none that can be read
	Addr      netip.Addr // the client's; zero when the log gives none
	Host      string     // as logged, perhaps with a port; empty when the log names none
	HTTPS     bool       // Caddy's log shows that a proxy in front said so
	Method    string
	URI       string // the path and query as the client sent them
	UserAgent string
	Size      int64         // of the response, or NoSize
	Duration  time.Duration // how long the server took, or NoDuration

	// HostIsGuess says that Host is a word with no dot, which may as well be some other field.
	HostIsGuess bool

	Referer    Referer
	RefererURL string
	Redirected bool    // the response's status was 3xx
	Handled    Handled // zero unless this module saw the request
}

// A Referer says whether a request had that header.
type Referer uint8

// The cases.
const (
	RefererUnlogged Referer = iota
	RefererAbsent
	RefererSent
)

func (r *Request) setReferer(text string) {
	r.Referer, r.RefererURL = RefererSent, undash(text)
	if r.RefererURL == "" {
		r.Referer = RefererAbsent
	}
}

func isRedirect(status string) bool { return len(status) == 3 && status[0] == '3' }

// Handled is what this module wrote about a request in Caddy's log.
type Handled struct {
	Action, Cause string
	Visitor       string        // "new", "returning" or "regular" where capacity is on
	Waited        time.Duration // for a place at the origin
	Disallowed    bool          // by the * group, as it was then
	GaveUp        bool          // the client hung up while it waited
	Observed      bool          // the action was only logged
}

// These stand for what a log does not record.
const (
	NoSize     = -1
	NoDuration = -1
)

// setRequestLine takes a line such as "GET /a HTTP/1.1". The target may hold
// spaces, and HTTP/0.9 has no protocol after it.
func (r *Request) setRequestLine(line string) outcome {
	method, target, _ := strings.Cut(line, " ")
	if i := strings.LastIndexByte(target, ' '); i >= 0 && strings.HasPrefix(target[i:], " HTTP/") {
		target = target[:i]
	}
	r.Method = method
	return r.setTarget(target)
}

// setTarget takes the target of a request line (RFC 9112, section 3.2).
func (r *Request) setTarget(target string) outcome {
	if strings.HasPrefix(target, "/") {
		r.URI = target
		return isRequest
	}
	scheme, rest, ok := strings.Cut(target, "://")
	if !ok || r.Method == "-" || !isWebScheme(scheme) {
		return isPathless
	}
	end := indexOrEnd(rest, "/?")
	r.Host = cmp.Or(r.Host, rest[:end])
	r.URI = "/" + strings.TrimPrefix(rest[end:], "/")
	return isRequest
}

func isWebScheme(scheme string) bool {
	return slices.Contains([]string{"http", "https", "ws", "wss"}, strings.ToLower(scheme))
}

// offerAddr takes an address, or a list such as X-Forwarded-For. The client is
// the first public address on offer, since a private one beside it is a
// proxy's. With no public one, it is the first.
func (r *Request) offerAddr(list string) {
	for list != "" && !isPublic(r.Addr) {
		var text string
		text, list, _ = strings.Cut(list, ",")
		addr := parseAddr(strings.Trim(text, " +")) // IIS writes a space as +
		if addr.IsValid() && (!r.Addr.IsValid() || isPublic(addr)) {
			r.Addr = addr
		}
	}
}

// sharedSpace is RFC 6598's, which Kubernetes clusters and Tailscale use inside.
var sharedSpace = netip.PrefixFrom(netip.AddrFrom4([4]byte{100, 64, 0, 0}), 10)

func isPublic(addr netip.Addr) bool {
	return addr.IsGlobalUnicast() && !addr.IsPrivate() && !sharedSpace.Contains(addr)
}

// parseAddr reads an address that may have a port. It returns the zero Addr for anything else.
func parseAddr(s string) netip.Addr {
	addr, err := netip.ParseAddr(s)
	if err != nil {
		withPort, _ := netip.ParseAddrPort(s)
		addr = withPort.Addr()
	}
	return network.Plain(addr)
}

// startsWithAddress is a quick test for an IPv4 address as a line's first word.
func startsWithAddress(line string) bool {
	rest := strings.TrimLeft(line, digits+".")
	return strings.Count(line[:len(line)-len(rest)], ".") == 3
}

// parseSize reads a count of bytes. It stops at a terabyte, so that no wild
// value overflows a sum.
func parseSize(s string) (int64, bool) {
	if s == "-" {
		return 0, true
	}
	n, err := strconv.ParseUint(strings.TrimSuffix(s, ".0"), 10, 40) // some JSON tools add the .0
	if err != nil {
		return NoSize, false
	}
	return int64(n), true
}
