package challenge

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/internal/remote"
)

const (
	storageKey    = "robots/challenge/key.json"
	storedVersion = 1

	storageTimeout = 10 * time.Second
	retryAfter     = 30 * time.Second

	// firstWait is how long requests wait for the first attempt. Making a key syncs
	// two files, which takes seconds on a busy disk.
	firstWait = 5 * time.Second
)

// storedKey is the stored form, which other releases read too.
type storedKey struct {
	Version int    `json:"version"`
	Secret  string `json:"secret"`
}

// A locker is a Storage that a fleet can take turns at, as Caddy's is.
type locker interface {
	Lock(ctx context.Context, name string) error
	Unlock(ctx context.Context, name string) error
}

// A Keyring holds the random key that is kept in Caddy's storage. It outlives
// configurations, so a reload during a storage outage loses nothing.
// The zero Keyring has no key yet.
type Keyring struct {
	mu      sync.Mutex
	key     *Key
	secret  string
	loaded  time.Time       // of the newest configuration whose storage was tried
	retryAt time.Time       // zero unless that failed
	busy    bool            // an attempt is under way
	first   context.Context // done when the first attempt has ended, or is not worth waiting for
}

// Key returns the key, or nil if the storage has never given one. It reads the
// storage in the background: once for each configuration, and again after a failure.
// It waits for the first attempt, for the given time at most.
func (r *Keyring) Key(ctx context.Context, keeper remote.Keeper, loaded time.Time, maxWait time.Duration) *Key {
	r.mu.Lock()
	if !r.busy && (r.first == nil || r.loaded.Before(loaded) || !r.retryAt.IsZero() && time.Now().After(r.retryAt)) {
		stopWaiting := func() {}
		if r.first == nil {
			r.first, stopWaiting = context.WithTimeout(context.Background(), firstWait)
		}
		r.busy, r.loaded = true, loaded
		go func(held string) {
			defer stopWaiting()
			r.load(keeper, held)
		}(r.secret)
	}
	key, first := r.key, r.first
	r.mu.Unlock()
	if key != nil {
		return key
	}
	select {
	case <-first.Done():
	case <-ctx.Done():
	case <-time.After(maxWait):
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.key
}

func (r *Keyring) load(keeper remote.Keeper, held string) {
	warn := func(err error) {
		// A key of this server's own would make a fleet ask people again and again.
		effect := "nobody is challenged for now"
		if held != "" {
			effect = "the key in memory stays in use"
		}
		keeper.Logger.Warn("cannot keep the challenge's key in Caddy's storage, so "+effect+`; mend the storage, or set "secret"`,
			zap.String("key", storageKey), zap.Error(err))
	}
	ctx, cancel := context.WithTimeout(context.Background(), storageTimeout)
	defer cancel()
	// Caddy's file storage ignores the context, so a call to a dead mount may never return.
	inTime := context.AfterFunc(ctx, func() { warn(ctx.Err()) })
	secret, err := readOrCreate(ctx, keeper.Storage, cmp.Or(held, rand.Text()+rand.Text()))
	if inTime() && err != nil {
		warn(err)
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	r.busy = false
	if err != nil {
		r.retryAt = time.Now().Add(retryAfter)
		return
	}
	r.key, r.secret, r.retryAt = NewKey([]byte(secret)), secret, time.Time{}
}

// readOrCreate returns the stored secret. If there is none, it stores the given one.
func readOrCreate(ctx context.Context, storage remote.Storage, fresh string) (string, error) {
	secret, err := read(ctx, storage)
	if !errors.Is(err, fs.ErrNotExist) {
		return secret, err
	}
	if l, ok := storage.(locker); ok {
		const lock = "robots_challenge_key"
		if err := l.Lock(ctx, lock); err != nil {
			return "", err
		}
		defer func() { _ = l.Unlock(context.WithoutCancel(ctx), lock) }() // a lock that stays goes stale
		if secret, err := read(ctx, storage); !errors.Is(err, fs.ErrNotExist) {
			return secret, err // another server was first
		}
	}
	data, _ := json.Marshal(storedKey{storedVersion, fresh}) // a number and a string always encode
	return fresh, storage.Store(ctx, storageKey, data)
}

func read(ctx context.Context, storage remote.Storage) (string, error) {
	data, err := storage.Load(ctx, storageKey)
	if err != nil {
		return "", err
	}
	var stored storedKey
	if err := json.Unmarshal(data, &stored); err != nil || stored.Version != storedVersion || stored.Secret == "" {
		return "", fmt.Errorf("the stored key is damaged, or not of version %d; delete it to have a new one made", storedVersion)
	}
	return stored.Secret, nil
}
