package verify

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"slices"
	"time"

	"go.uber.org/zap"
)

const (
	savedVersion   = 1
	storageTimeout = 5 * time.Second
)

// Storage keeps range lists across restarts. Caddy's storage satisfies it.
type Storage interface {
	// Load returns key's value, or fs.ErrNotExist.
	Load(ctx context.Context, key string) ([]byte, error)
	// Store sets key's value.
	Store(ctx context.Context, key string, value []byte) error
}

// savedList is the stored form, which other releases read too.
type savedList struct {
	Version  int            `json:"version"`
	Fetched  time.Time      `json:"fetched"`
	Prefixes []netip.Prefix `json:"prefixes"`
}

// A keeper saves and loads lists for one configuration. Its failures are only
// logged, since a download makes up for them.
type keeper struct {
	storage Storage // may be nil
	log     *zap.Logger
}

func storageKey(url string) string {
	return fmt.Sprintf("robots/ranges/%x.json", sha256.Sum256([]byte(url)))
}

// load returns the saved copy of url's list, or nil.
func (k keeper) load(ctx context.Context, url string) *snapshot {
	if k.storage == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, storageTimeout)
	defer cancel()
	var saved *snapshot
	data, err := k.storage.Load(ctx, storageKey(url))
	if err == nil {
		saved, err = decodeSaved(data)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, context.Canceled) {
		k.log.Warn("cannot read the saved copy of a range list", zap.Error(err))
	}
	return saved
}

func decodeSaved(data []byte) (*snapshot, error) {
	var saved savedList
	if err := json.Unmarshal(data, &saved); err != nil {
		return nil, err
	}
	if saved.Version != savedVersion {
		return nil, fmt.Errorf("format version %d is unknown", saved.Version)
	}
	if len(saved.Prefixes) == 0 || slices.Contains(saved.Prefixes, netip.Prefix{}) {
		return nil, errors.New("ranges are missing")
	}
	return newSnapshot(saved.Prefixes, saved.Fetched), nil
}

func (k keeper) save(ctx context.Context, url string, prefixes []netip.Prefix, fetched time.Time) {
	if k.storage == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, storageTimeout)
	defer cancel()
	data, err := json.Marshal(savedList{savedVersion, fetched.UTC().Truncate(time.Second), prefixes})
	if err == nil {
		err = k.storage.Store(ctx, storageKey(url), data)
	}
	if err != nil && !errors.Is(err, context.Canceled) {
		k.log.Warn("cannot save a range list, so a restart will lose it", zap.Error(err))
	}
}
