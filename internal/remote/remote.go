// Package remote keeps documents that somebody else publishes at a URL, such as
// a vendor's address ranges. A document is fetched in the background on first
// use and daily after that, so no request waits for a download. Its last good
// copy is kept in memory and in a Storage, so outages and restarts lose nothing.
package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"go.uber.org/zap"
)

// A Kind describes one sort of document, whose parsed form is a T.
// Requests share each T, so nothing may change one after it is made.
type Kind[T any] struct {
	// Name is what the log calls one document, after "a": "range list".
	Name string
	// IfMissing ends the warning about a failed download. It says what that costs.
	IfMissing string
	// Describe gives the field for the log's line about a download.
	Describe func(T) zap.Field

	// MaxBytes is the size of the largest download that is read.
	MaxBytes int
	// FollowRedirects allows five redirects, though none from HTTPS to plain HTTP.
	FollowRedirects bool
	// Accept is the request's Accept header. It may be empty.
	Accept string
	// Parse reads a download. After an error, the last good copy stays.
	Parse func(body []byte) (T, error)

	// A copy is stored at <Folder>/<SHA-256 of the URL>.json, as
	// {"version":<Version>,"fetched":<time>,<Member>:<what Encode returns>}.
	// Other releases read it too, so a new form needs a new Version.
	Folder  string
	Version int
	Member  string
	// Encode returns a value as JSON.
	Encode func(T) ([]byte, error)
	// Decode reads that JSON. It must reject what Parse would, as files get damaged.
	Decode func(stored []byte) (T, error)
}

// A Set holds the documents of one Kind, by URL. It can outlive configurations,
// because it borrows a Keeper for only one refresh at a time.
type Set[T any] struct {
	Now func() time.Time // the clock by which copies age

	kind   Kind[T]
	ctx    context.Context
	cancel context.CancelFunc

	mu        sync.Mutex // also orders the start of a refresh and Close
	byURL     map[string]*Document[T]
	refreshes sync.WaitGroup
}

// NewSet returns an empty Set that reads the given clock. Close it after use.
func NewSet[T any](kind Kind[T], now func() time.Time) *Set[T] {
	ctx, cancel := context.WithCancel(context.Background())
	return &Set[T]{kind: kind, Now: now, ctx: ctx, cancel: cancel, byURL: make(map[string]*Document[T])}
}

// At returns the document at a URL, and fetches nothing yet. It takes a lock, so
// keep the result. The Set never forgets a URL, so pass only configured ones.
func (s *Set[T]) At(url string) *Document[T] {
	s.mu.Lock()
	defer s.mu.Unlock()
	d, ok := s.byURL[url]
	if !ok {
		d = &Document[T]{set: s, url: url, loaded: make(chan struct{})}
		d.markLoaded = sync.OnceFunc(func() { close(d.loaded) })
		s.byURL[url] = d
	}
	return d
}

// Settle waits for the refreshes under way. It is for tests, and must not run
// while another goroutine may start one.
func (s *Set[T]) Settle() { s.refreshes.Wait() }

// Close stops the downloads under way and starts no more. The documents stay readable.
func (s *Set[T]) Close() error {
	s.mu.Lock()
	s.cancel()
	s.mu.Unlock()
	s.refreshes.Wait()
	return nil
}

const (
	downloadTimeout = 30 * time.Second
	maxRedirects    = 5
)

func (kind *Kind[T]) download(ctx context.Context, url string) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("User-Agent", "caddy-robots")
	if kind.Accept != "" {
		req.Header.Set("Accept", kind.Accept)
	}
	req.Close = true // the next download is hours away
	client := http.Client{Timeout: downloadTimeout, CheckRedirect: kind.checkRedirect}
	resp, err := client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered with status %d", resp.StatusCode)
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, int64(kind.MaxBytes)+1))
	if len(body) > kind.MaxBytes {
		return nil, fmt.Errorf("the %s is larger than %s", kind.Name, humanize.IBytes(uint64(kind.MaxBytes)))
	}
	return body, err
}

func (kind *Kind[T]) checkRedirect(next *http.Request, via []*http.Request) error {
	switch {
	case !kind.FollowRedirects:
		return fmt.Errorf("the server answered with a redirect, which is not followed for a %s", kind.Name)
	case len(via) > maxRedirects:
		return errors.New("too many redirects")
	case via[0].URL.Scheme == "https" && next.URL.Scheme != "https":
		// Whoever can forge a document can have a real crawler refused.
		return errors.New("redirected from HTTPS to plain HTTP")
	}
	return nil
}
