package remote

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net/url"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
)

// Lifetime is the age at which a copy is fetched again.
const Lifetime = 24 * time.Hour

const (
	shareWithin  = time.Hour // a stored copy that is this young spares a download
	clockSkew    = 5 * time.Minute
	firstRetry   = time.Minute
	longestRetry = time.Hour
	loadPatience = time.Second // how long Await waits for the stored copy

	busy = math.MaxInt64 // the time of the next attempt, while one is under way
)

// A Copy is a document as it was at one time. It never changes, so a caller can
// tell a new copy by its address.
type Copy[T any] struct {
	Value   T
	Fetched time.Time
}

// YoungerThan reports whether c was fetched less than maxAge before now.
// It is false for a nil copy, and for one that a wrong clock has dated.
func (c *Copy[T]) YoungerThan(maxAge time.Duration, now time.Time) bool {
	return c != nil && now.Sub(c.Fetched) < maxAge && c.Fetched.Sub(now) < clockSkew
}

// A Document is one URL's last good copy, and the schedule for getting the next.
// It is safe for concurrent use.
type Document[T any] struct {
	set     *Set[T]
	url     string
	held    atomic.Pointer[Copy[T]]
	problem atomic.Pointer[string] // of the last attempt

	loaded     chan struct{} // closed once the stored copy is in, or not worth waiting for
	markLoaded func()

	retryAt atomic.Int64  // in Unix nanoseconds, or busy
	backoff time.Duration // belongs to the attempt under way
}

// Held returns the last good copy, however old, or nil. It starts nothing.
func (d *Document[T]) Held() *Copy[T] { return d.held.Load() }

// Problem returns why the last attempt failed, or "".
func (d *Document[T]) Problem() string { return *cmp.Or(d.problem.Load(), new("")) }

// Current is Held, but also starts a refresh when one is due. It never waits,
// and unless it starts a refresh it takes no lock and allocates nothing.
func (d *Document[T]) Current(k Keeper) *Copy[T] {
	d.Refresh(k, Lifetime)
	return d.Held()
}

// Await is Current, but during the document's first second of use it waits for
// the stored copy. It never waits for a download.
func (d *Document[T]) Await(ctx context.Context, k Keeper) *Copy[T] {
	if held := d.Current(k); held != nil {
		return held
	}
	select {
	case <-d.loaded:
	case <-ctx.Done():
	}
	return d.Held()
}

// Refresh starts to update the document in the background, and reports whether
// it did. It does not if the copy is younger than maxAge, if an attempt is under
// way, or if the last one failed too recently.
func (d *Document[T]) Refresh(k Keeper, maxAge time.Duration) bool {
	now, retryAt := d.set.Now(), d.retryAt.Load()
	if d.Held().YoungerThan(maxAge, now) || now.UnixNano() < retryAt || !d.retryAt.CompareAndSwap(retryAt, busy) {
		return false
	}
	s := d.set
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		d.markLoaded()
		return false
	}
	s.refreshes.Go(func() { d.attempt(k, maxAge) })
	return true
}

// attempt updates the document, and schedules the next attempt.
func (d *Document[T]) attempt(k Keeper, maxAge time.Duration) {
	s := d.set
	k.Logger = k.Logger.With(zap.String("url", WithoutSecrets(d.url)))

	err := d.update(k, maxAge)
	if err == nil {
		d.backoff = 0
		d.problem.Store(nil)
		d.retryAt.Store(0)
		return
	}
	d.problem.Store(new(err.Error()))
	d.backoff = min(max(2*d.backoff, firstRetry), longestRetry)
	if s.ctx.Err() == nil {
		k.Logger.Warn("cannot download a "+s.kind.Name+"; "+s.kind.IfMissing, zap.Error(err), zap.Duration("retry_after", d.backoff))
	}
	d.retryAt.Store(s.Now().Add(d.backoff).UnixNano())
}

// update takes the document from storage, where another server may have just
// put it, or else from its URL.
func (d *Document[T]) update(k Keeper, maxAge time.Duration) error {
	s := d.set
	impatience := time.AfterFunc(loadPatience, d.markLoaded)
	if stored := d.load(k); stored != nil {
		if held, now := d.Held(), s.Now(); held == nil || stored.YoungerThan(now.Sub(held.Fetched), now) {
			d.held.Store(stored)
		}
	}
	impatience.Stop()
	d.markLoaded()
	if d.Held().YoungerThan(min(maxAge, shareWithin), s.Now()) {
		return nil
	}

	body, err := s.kind.download(s.ctx, d.url)
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		return quoting.Err // without the URL, whose query may hold a token
	}
	if err != nil {
		return err
	}
	value, err := s.kind.Parse(body)
	if err != nil {
		return err
	}
	// Without the monotonic reading, time that the machine sleeps counts as age.
	fresh := &Copy[T]{value, s.Now().Round(0)}
	d.held.Store(fresh)
	d.save(k, fresh)
	k.Logger.Info("downloaded a "+s.kind.Name, s.kind.Describe(value))
	return nil
}

// WithoutSecrets drops the parts of a URL where an operator may have put a token.
func WithoutSecrets(rawURL string) string {
	u, err := url.Parse(rawURL)
	if err != nil {
		return ""
	}
	u.User, u.RawQuery = nil, ""
	return u.String()
}
