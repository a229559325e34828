package signature

import (
	"net/url"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/remote"
)

const (
	wellKnownPath = "/.well-known/http-message-signatures-directory"

	// Anybody can name an unknown key, so the downloads that this causes are paced.
	recheckInterval = time.Minute
	recheckBurst    = 2
)

// Directories holds signers' key directories, and the budget for checking
// signatures. One Directories serves every Checker and outlives them.
type Directories struct {
	set      *remote.Set[keySet]
	verifier *verifier

	mu    sync.Mutex
	byURL map[string]*directory
}

// A directory is the public keys that a signer publishes at one URL.
type directory struct {
	*remote.Document[keySet]
	rechecks *rate.Limiter
}

// NewDirectories returns an empty Directories that reads the given clock. Close it after use.
func NewDirectories(now func() time.Time) *Directories {
	return &Directories{set: remote.NewSet(keyDirectory, now), verifier: newVerifier(), byURL: make(map[string]*directory)}
}

// Close stops the downloads under way and starts no more. The keys stay readable.
func (ds *Directories) Close() error { return ds.set.Close() }

func (ds *Directories) of(s crawler.Signer) *directory {
	url := directoryURL(s)
	ds.mu.Lock()
	defer ds.mu.Unlock()
	d, ok := ds.byURL[url]
	if !ok {
		d = &directory{ds.set.At(url), rate.NewLimiter(rate.Every(recheckInterval), recheckBurst)}
		ds.byURL[url] = d
	}
	return d
}

func directoryURL(s crawler.Signer) string {
	agent, err := url.Parse(s.Agent)
	if s.Directory != "" || err != nil { // the catalogue has checked both URLs
		return s.Directory
	}
	if agent.Path != "" && agent.Path != "/" {
		return s.Agent // a host may serve many signers, each with a key set of its own
	}
	return agent.ResolveReference(&url.URL{Path: wellKnownPath}).String()
}

// recheck downloads the directory early, as its signer may have a new key.
func (d *directory) recheck(k remote.Keeper, now time.Time) {
	if d.rechecks.TokensAt(now) >= 1 && d.Refresh(k, 0) {
		d.rechecks.ReserveN(now, 1)
	}
}
