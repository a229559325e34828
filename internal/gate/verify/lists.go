package verify

import (
	"context"
	"net/netip"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gaissmai/bart"
	"go.uber.org/zap"
)

const (
	listLifetime = 24 * time.Hour // then a list is due, and verifies but does not convict
	recheckAfter = time.Hour      // or this, when it lacks a client's address
	clockSkew    = 5 * time.Minute
	firstRetry   = time.Minute
	longestRetry = time.Hour
	loadPatience = time.Second // how long requests wait for a list's saved copy
)

// Lists holds vendors' range lists, by URL. One Lists can serve every Verifier
// and outlive them: it borrows a logger and a Storage for one refresh at a time.
type Lists struct {
	now    func() time.Time
	ctx    context.Context
	cancel context.CancelFunc

	mu        sync.Mutex // also guards each list's schedule
	byURL     map[string]*list
	refreshes sync.WaitGroup
}

// A list is one URL's ranges, and the schedule for getting them.
type list struct {
	url  string
	held atomic.Pointer[snapshot]

	loaded     chan struct{} // closed once the saved copy is in, or not worth waiting for
	markLoaded func()

	busy    bool
	backoff time.Duration
	retryAt time.Time
}

// A snapshot is a list as it was at one time. It is immutable and never empty.
type snapshot struct {
	table   *bart.Lite
	fetched time.Time
}

// NewLists returns an empty Lists. Close it after use.
func NewLists() *Lists {
	ctx, cancel := context.WithCancel(context.Background())
	return &Lists{now: time.Now, ctx: ctx, cancel: cancel, byURL: make(map[string]*list)}
}

// Close stops the downloads under way and starts no more. The lists stay readable.
func (ls *Lists) Close() error {
	ls.mu.Lock()
	ls.cancel()
	ls.mu.Unlock()
	ls.refreshes.Wait()
	return nil
}

func (ls *Lists) at(url string) *list {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	l, ok := ls.byURL[url]
	if !ok {
		l = &list{url: url, loaded: make(chan struct{})}
		l.markLoaded = sync.OnceFunc(func() { close(l.loaded) })
		ls.byURL[url] = l
	}
	return l
}

// refresh starts to update l if it is older than maxAge and an attempt is due.
func (ls *Lists) refresh(l *list, maxAge time.Duration, k keeper) {
	now := ls.now()
	if l.held.Load().youngerThan(maxAge, now) {
		return
	}
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if ls.ctx.Err() != nil {
		l.markLoaded()
		return
	}
	if l.busy || now.Before(l.retryAt) {
		return
	}
	l.busy = true
	ls.refreshes.Go(func() {
		k.log = k.log.With(zap.String("url", withoutSecrets(l.url)))
		err := ls.update(l, k)
		if retry := ls.reschedule(l, err); err != nil && ls.ctx.Err() == nil {
			k.log.Warn("cannot download a range list; without a current one, its crawler has no impostors",
				zap.Error(err), zap.Duration("retry_after", retry))
		}
	})
}

// update takes l from Storage, where another server may have just put it, or
// else from the vendor.
func (ls *Lists) update(l *list, k keeper) error {
	impatience := time.AfterFunc(loadPatience, l.markLoaded)
	if saved := k.load(ls.ctx, l.url); saved != nil {
		if held := l.held.Load(); held == nil || saved.youngerThan(ls.now().Sub(held.fetched), ls.now()) {
			l.held.Store(saved)
		}
	}
	impatience.Stop()
	l.markLoaded()
	if l.held.Load().youngerThan(recheckAfter, ls.now()) {
		return nil
	}

	prefixes, err := download(ls.ctx, l.url)
	if err != nil {
		return err
	}
	fetched := ls.now()
	l.held.Store(newSnapshot(prefixes, fetched))
	k.save(ls.ctx, l.url, prefixes, fetched)
	k.log.Info("downloaded a range list", zap.Int("ranges", len(prefixes)))
	return nil
}

// reschedule ends an attempt, and returns the wait before the next.
func (ls *Lists) reschedule(l *list, err error) time.Duration {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	l.busy = false
	if err == nil {
		l.backoff = 0
	} else {
		l.backoff = min(max(2*l.backoff, firstRetry), longestRetry)
	}
	l.retryAt = ls.now().Add(l.backoff)
	return l.backoff
}

// await returns what l holds once Storage has had its chance, or nil.
func (l *list) await(ctx context.Context) *snapshot {
	select {
	case <-l.loaded:
	case <-ctx.Done():
	}
	return l.held.Load()
}

func newSnapshot(prefixes []netip.Prefix, fetched time.Time) *snapshot {
	// Without the monotonic reading, time that the machine sleeps counts as age.
	s := &snapshot{table: new(bart.Lite), fetched: fetched.Round(0)}
	for _, prefix := range prefixes {
		s.table.Insert(prefix)
	}
	return s
}

// youngerThan is false for no snapshot, and for one dated by a wrong clock.
func (s *snapshot) youngerThan(maxAge time.Duration, now time.Time) bool {
	return s != nil && now.Sub(s.fetched) < maxAge && s.fetched.Sub(now) < clockSkew
}

// withoutSecrets drops the parts of a URL where an operator may have put a token.
func withoutSecrets(rawURL string) string {
	u, err := url.Parse(rawURL)
	if err != nil {
		return ""
	}
	u.User, u.RawQuery = nil, ""
	return u.String()
}
