package remote

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/tidwall/gjson"
	"go.uber.org/zap"
)

const storageTimeout = 5 * time.Second

// Storage keeps documents across restarts. Caddy's storage satisfies it.
type Storage interface {
	// Load returns key's value, or fs.ErrNotExist.
	Load(ctx context.Context, key string) ([]byte, error)
	// Store sets key's value.
	Store(ctx context.Context, key string, value []byte) error
}

// A Keeper is what one configuration lends to a refresh. The Storage may be nil.
// Failures of the Storage are only logged, since a download makes up for them.
type Keeper struct {
	Storage Storage
	Logger  *zap.Logger
}

// StorageKey returns the key under which the copy of a URL's document is stored.
func (kind *Kind[T]) StorageKey(url string) string {
	return fmt.Sprintf("%s/%x.json", kind.Folder, sha256.Sum256([]byte(url)))
}

// load returns the stored copy, or nil.
func (d *Document[T]) load(k Keeper) *Copy[T] {
	if k.Storage == nil {
		return nil
	}
	kind := &d.set.kind
	ctx, cancel := context.WithTimeout(d.set.ctx, storageTimeout)
	defer cancel()
	var stored *Copy[T]
	data, err := k.Storage.Load(ctx, kind.StorageKey(d.url))
	if err == nil {
		stored, err = kind.decode(data)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, context.Canceled) {
		k.Logger.Warn("cannot read the saved copy of a "+kind.Name, zap.Error(err))
	}
	return stored
}

func (d *Document[T]) save(k Keeper, c *Copy[T]) {
	if k.Storage == nil {
		return
	}
	kind := &d.set.kind
	ctx, cancel := context.WithTimeout(d.set.ctx, storageTimeout)
	defer cancel()
	value, err := kind.Encode(c.Value)
	if err == nil {
		data := fmt.Appendf(nil, `{"version":%d,"fetched":%q,%q:%s}`, kind.Version, c.Fetched.UTC().Format(time.RFC3339), kind.Member, value)
		err = k.Storage.Store(ctx, kind.StorageKey(d.url), data)
	}
	if err != nil && !errors.Is(err, context.Canceled) {
		k.Logger.Warn("cannot save a "+kind.Name+", so a restart will lose it", zap.Error(err))
	}
}

func (kind *Kind[T]) decode(data []byte) (*Copy[T], error) {
	var header struct {
		Version int       `json:"version"`
		Fetched time.Time `json:"fetched"`
	}
	if err := json.Unmarshal(data, &header); err != nil {
		return nil, err
	}
	if header.Version != kind.Version {
		return nil, fmt.Errorf("format version %d is unknown", header.Version)
	}
	value, err := kind.Decode([]byte(gjson.GetBytes(data, kind.Member).Raw))
	if err != nil {
		return nil, fmt.Errorf("%q: %w", kind.Member, err)
	}
	return &Copy[T]{value, header.Fetched}, nil
}
