package response

import (
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/caddyrobots/caddy-robots/internal/coding"
)

const acceptEncoding = "Accept-Encoding"

// An offer is the Accept-Encoding that the origin gets in place of the client's,
// and what follows from it for the response.
//
// A page must be decoded to be filtered, and then compressed again. When the
// origin is near, it is cheaper for all to have it send plain bytes. Plain bytes
// do not show whether it would have compressed them, so a host first gets the
// client's own offer, and we remember what it did with that.
type offer struct {
	rewriter    *Rewriter
	request     *http.Request // nil if its header is as the client sent it
	host        string
	original    []string
	windowOffer slot // held if the offer names brotli or zstd
	isDistant   atomic.Bool

	takesGzip    bool // the client accepts gzip
	takesNothing bool // the client accepts no coding that we know
	isAnonymous  bool // the request only reads, and carries no credentials
	askedPlain   bool // we compress in the origin's stead
	narrowed     bool // brotli or zstd was left out, because too many requests offer them already
}

// make edits the request's Accept-Encoding.
func (o *offer) make(r *http.Request) {
	o.request, o.host, o.original = r, r.Host, r.Header[acceptEncoding]
	// An origin may leave a page with secrets uncompressed on purpose, against the BREACH attack.
	o.isAnonymous = isRead(r) && r.Header["Cookie"] == nil && r.Header["Authorization"] == nil
	watchDistance(r, &o.isDistant)

	known := o.rewriter.originOf(o.host)
	if o.takesGzip && o.isAnonymous && known.compresses && !known.isDistant {
		o.askedPlain = true
		r.Header[acceptEncoding] = []string{"identity"}
		return
	}
	offers := o.decodable()
	o.takesNothing = offers == ""
	if o.takesNothing {
		// Go's transport would ask for gzip and decode it, but it fails on a
		// missing trailer. Any header at all leaves the decoding to us.
		offers = "identity"
		if known.isDistant {
			offers = "gzip"
		}
	}
	r.Header[acceptEncoding] = []string{offers}
}

// decodable returns those of the client's offers that we can afford to undo.
func (o *offer) decodable() string {
	var kept []string
	namesGzip := false
	for _, member := range splitList(o.original) {
		switch c, _ := parseOffer(member); {
		case c != "identity" && !c.Known():
		case c.HasLargeWindow() && o.windowOffer.in == nil && !o.windowOffer.take(o.rewriter.windowOffers):
			o.narrowed = true
		default:
			kept, namesGzip = append(kept, member), namesGzip || c == coding.Gzip
		}
	}
	if o.takesGzip && !namesGzip {
		kept = append(kept, "gzip") // the client wrote "*" or "x-gzip"
	}
	return strings.Join(kept, ", ")
}

// settle learns from the response, and returns all that is known of the origin.
func (o *offer) settle(c coding.Coding, isPage bool) origin {
	if !isPage || !c.HasLargeWindow() {
		o.windowOffer.release()
	}
	if o.request == nil {
		return origin{}
	}
	return o.rewriter.learnOrigin(o.host, origin{compresses: isPage && c != coding.Identity && c.Known(), isDistant: o.isDistant.Load()})
}

// learnLevel reads the start of a gzip body, and returns the level to match.
func (o *offer) learnLevel(start []byte) coding.Level {
	level := coding.LevelOf(start)
	if o.request != nil {
		o.rewriter.learnOrigin(o.host, origin{level: level})
	}
	return level
}

// owesGzip reports whether a plain response may be plain only because of our offer.
func (o *offer) owesGzip(known origin) bool {
	return o.askedPlain || o.narrowed && o.takesGzip && o.isAnonymous && known.compresses
}

// withdraw restores the client's header, which an error page is encoded by.
func (o *offer) withdraw() {
	o.windowOffer.release()
	switch {
	case o.request == nil:
	case o.original == nil:
		delete(o.request.Header, acceptEncoding)
	default:
		o.request.Header[acceptEncoding] = o.original
	}
}

// acceptsGzip follows RFC 9110, section 12.5.3, except that a client which sends
// no header is taken to want no coding, as every server takes it.
func acceptsGzip(h http.Header) bool {
	byStar := false
	for _, member := range splitList(h[acceptEncoding]) {
		switch c, accepted := parseOffer(member); c {
		case coding.Gzip, "x-gzip":
			return accepted
		case "*":
			byStar = accepted
		}
	}
	return byStar
}

// parseOffer reads a member of Accept-Encoding, such as "gzip;q=0.5".
func parseOffer(member string) (c coding.Coding, accepted bool) {
	name, parameter, _ := strings.Cut(strings.ToLower(member), ";")
	accepted = true
	if text, ok := strings.CutPrefix(strings.TrimSpace(parameter), "q="); ok {
		weight, _ := strconv.ParseFloat(text, 64) // a weight that cannot be read accepts nothing
		accepted = weight > 0
	}
	return coding.Coding(strings.TrimSpace(name)), accepted
}

func isRead(r *http.Request) bool { return r.Method == http.MethodGet || r.Method == http.MethodHead }
