package challenge

import (
	"hash/maphash"
	"net/http"
	"strings"
	"time"

	"github.com/maypok86/otter/v2"
)

const maxNames = 20_000

// CookieNames remembers which cookies each host sets without SameSite=Strict. A name that
// is not known, as after a restart, counts as Strict. It is safe for concurrent use.
type CookieNames struct {
	seed   maphash.Seed
	strict *otter.Cache[uint64, bool] // by a hash of the host and the name, since clients choose the host
}

// NewCookieNames returns a CookieNames that knows none.
func NewCookieNames() *CookieNames {
	return &CookieNames{maphash.MakeSeed(), otter.Must(&otter.Options[uint64, bool]{MaximumSize: maxNames})}
}

func (n *CookieNames) key(host, name string) uint64 {
	return maphash.Comparable(n.seed, [2]string{host, name})
}

// learn reads a Set-Cookie line. A name that was once Strict stays so, since some sites set it both ways.
func (n *CookieNames) learn(host, line string) {
	// net/http would reject the odd values that browsers keep, so it reads only the attributes.
	pair, attributes, _ := strings.Cut(line, ";")
	cookie, err := http.ParseSetCookie("a=b;" + attributes)
	switch key := n.key(host, nameOf(pair)); {
	case err != nil || strings.Contains(nameOf(pair), cookiePrefix):
	case cookie.SameSite == http.SameSiteStrictMode:
		n.strict.Set(key, true)
	case cookie.MaxAge < 0 || !cookie.Expires.IsZero() && cookie.Expires.Before(time.Now()):
		// A line that deletes a cookie seldom repeats its SameSite.
	default:
		n.strict.SetIfAbsent(key, false)
	}
}

// laxOn returns the test of whether a host's cookie would come with a link from another site.
func (n *CookieNames) laxOn(host string) func(name string) bool {
	return func(name string) bool {
		strict, known := n.strict.GetIfPresent(n.key(host, name))
		return known && !strict
	}
}
