package publish

import (
	"context"

	"github.com/maypok86/otter/v2"
)

// smallFile is the least that a file counts for. A smaller one is parsed again in
// a fraction of a millisecond, so keeping thousands would only cost memory.
const smallFile = 64 << 10

// Files parses each distinct file once, however many hosts have it.
type Files struct {
	parsed *otter.Cache[fileKey, *File]
}

// A fileKey holds either the names of a Draft's parts, or a version.
type fileKey struct {
	sum     string
	edits   [2]string
	version string
}

// NewFiles returns an empty Files that holds about the given number of bytes.
// It calls dropped for each large file that it has no room for.
func NewFiles(size uint64, dropped func()) *Files {
	return &Files{otter.Must(&otter.Options[fileKey, *File]{
		MaximumWeight: size,
		Executor:      func(evict func()) { evict() }, // at once, so that a flood cannot outrun the bound
		Weigher:       func(_ fileKey, f *File) uint32 { return uint32(max(f.size, smallFile)) },
		OnAtomicDeletion: func(e otter.DeletionEvent[fileKey, *File]) {
			if e.WasEvicted() && e.Value.size > smallFile {
				dropped()
			}
		},
	})}
}

// Resize changes the number of bytes that fs holds.
func (fs *Files) Resize(size uint64) { fs.parsed.SetMaximum(size) }

// Published returns the file that a Draft makes.
func (fs *Files) Published(d Draft) *File {
	key := fileKey{sum: d.Sum, edits: [2]string{d.Edits[0].ID(), d.Edits[1].ID()}}
	if f, ok := fs.parsed.GetIfPresent(key); ok {
		return f
	}
	missed := d // so that only a miss moves a Draft to the heap
	f, _ := fs.load(key, func() (*File, error) { return missed.parse(), nil })
	return f
}

// Version returns a file by its version, asking for its body if need be.
func (fs *Files) Version(version string, body func() ([]byte, bool)) (*File, bool) {
	f, err := fs.load(fileKey{version: version}, func() (*File, error) {
		if data, ok := body(); ok {
			return Parse(data), nil
		}
		return nil, otter.ErrNotFound
	})
	return f, err == nil
}

func (fs *Files) load(key fileKey, parse func() (*File, error)) (*File, error) {
	return fs.parsed.Get(context.Background(), key, otter.LoaderFunc[fileKey, *File](func(context.Context, fileKey) (*File, error) { return parse() }))
}
