package publish

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/internal/remote"
	"github.com/caddyrobots/caddy-robots/internal/rules/source"
	"github.com/caddyrobots/caddy-robots/matcher"
)

// Lists holds the last good copy of every block list. It outlives configurations,
// and sites that use the same list share it.
type Lists struct {
	downloads *remote.Set[[]string]

	mu    sync.Mutex
	files map[string]*listFile
}

// NewLists returns an empty Lists. Close it after use.
func NewLists() *Lists {
	return &Lists{files: make(map[string]*listFile), downloads: remote.NewSet(remote.Kind[[]string]{
		Name: "block list", IfMissing: "the last good copy stays in force, if there is one",
		Describe: func(names []string) zap.Field { return zap.Int("names", len(names)) },
		MaxBytes: matcher.MaxSize, FollowRedirects: true, Parse: ParseList,
		Folder: "robots/lists", Version: 1, Member: "names",
		Encode: func(names []string) ([]byte, error) { return json.Marshal(names) },
		Decode: func(stored []byte) (names []string, err error) {
			if err = json.Unmarshal(stored, &names); err == nil && len(names) == 0 {
				err = errors.New("the names are missing")
			}
			return names, err
		},
	}, time.Now)}
}

// Close stops the downloads under way.
func (ls *Lists) Close() error { return ls.downloads.Close() }

// A listCopy is a list's names at one time. A new copy has a new address.
type listCopy = remote.Copy[[]string]

// A list is a block list as one site reads it.
type list struct {
	name    string // its path, or its URL without secrets
	held    func() *listCopy
	problem func() string
	update  func(context.Context)
}

func (ls *Lists) at(location string, keeper remote.Keeper, schedule source.Schedule) list {
	if IsURL(location) {
		doc := ls.downloads.At(location)
		// Without the stored copy, each restart would unblock its clients and look like a change.
		return list{remote.WithoutSecrets(location), doc.Held, doc.Problem, func(ctx context.Context) { doc.Await(ctx, keeper) }}
	}
	ls.mu.Lock()
	defer ls.mu.Unlock()
	f := ls.files[location]
	if f == nil {
		f = &listFile{path: location}
		ls.files[location] = f
	}
	update := func(ctx context.Context) { f.update(ctx, keeper.Logger, schedule) }
	update(context.Background()) // so that a mistake is in the log of the load
	return list{location, f.names.Load, func() string { return f.source.Held().Problem }, update}
}

// A listFile is a block list on disk, read again as often as a robots.txt is.
type listFile struct {
	path   string
	source source.Source
	names  atomic.Pointer[listCopy]
}

func (f *listFile) update(ctx context.Context, log *zap.Logger, schedule source.Schedule) {
	held, due := f.source.Current(schedule, time.Now())
	if !due {
		return
	}
	f.source.Refresh(ctx, held, source.Fetcher{Schedule: schedule, Fetch: f.read, Done: func(previous, next *source.Copy) {
		switch {
		case next.Problem == "" || next.Problem == previous.Problem && next.Loaded.Equal(previous.Loaded):
		case next.IsGood():
			log.Warn("cannot use a block list, so its last good copy stays in force", zap.String("list", f.path), zap.String("error", next.Problem))
		default:
			log.Warn("cannot use a block list, so its clients are not blocked", zap.String("list", f.path), zap.String("error", next.Problem))
		}
	}}, source.MaxWait)
}

func (f *listFile) read(_ context.Context, previous *source.Copy) source.Answer {
	answer := source.ReadFile(f.path)
	if answer.Result == source.Failed || source.Digest(answer.Body) == previous.Sum {
		return answer
	}
	names, err := ParseList(answer.Body)
	if err != nil {
		return source.Answer{Problem: err.Error()}
	}
	f.names.Store(&listCopy{Value: names})
	return answer
}
