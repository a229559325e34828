package source

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"

	"github.com/maypok86/otter/v2"

	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/matcher"
)

const (
	maxFiles      = 2_000
	maxFilesBytes = 24 << 20

	// Roughly what a parsed line takes, with its share of the indexes.
	nameBytes = 320
	ruleBytes = 200
)

// A File is a robots.txt as a site publishes it, parsed.
type File struct {
	Body  []byte
	Rules *matcher.Rules
	// Version names what the file says. Comments, such as a timestamp, do not change it.
	Version string

	size     int
	reported atomic.Bool
}

// Parse returns the File with the given body.
func Parse(body []byte) *File {
	f := &File{Body: body, Rules: matcher.Parse(body), size: maxFilesBytes/maxFiles + 2*len(body)}
	var said []byte
	for l := range f.Rules.Lines() {
		if l.Key == matcher.Comment {
			continue
		}
		text, _, _ := strings.Cut(l.Text, "#")
		said = append(append(said, strings.TrimSpace(text)...), '\n')
		switch l.Key {
		case matcher.UserAgent:
			f.size += nameBytes
		case matcher.Allow, matcher.Disallow:
			f.size += ruleBytes
		}
	}
	f.size = min(f.size, maxFilesBytes/2)
	f.Version = digest(said)
	return f
}

// FirstReport reports whether this is the first call. Hosts that have the same
// file use it to log its bad lines once between them.
func (f *File) FirstReport() bool { return !f.reported.Swap(true) }

// Files parses each distinct file once, however many hosts have it.
type Files struct {
	parsed *otter.Cache[fileKey, *File]
}

// A fileKey holds either an origin's file and a block list, or a version.
type fileKey struct{ origin, block, version string }

// NewFiles returns an empty set of Files.
func NewFiles() *Files {
	return &Files{otter.Must(&otter.Options[fileKey, *File]{
		MaximumWeight: maxFilesBytes,
		Weigher:       func(_ fileKey, f *File) uint32 { return uint32(f.size) },
	})}
}

// Published returns the file that a copy becomes under a Blocklist.
func (fs *Files) Published(c *Copy, block policy.Blocklist) *File {
	key := fileKey{origin: c.sum, block: block.ID()}
	if f, ok := fs.parsed.GetIfPresent(key); ok {
		return f
	}
	f, _ := fs.load(key, func() ([]byte, bool) { return block.Publish(c.Body), true })
	return f
}

// Version returns a file by its version, asking for its body if need be.
func (fs *Files) Version(version string, body func() ([]byte, bool)) (*File, bool) {
	return fs.load(fileKey{version: version}, body)
}

var errNoBody = errors.New("the file is gone")

func (fs *Files) load(key fileKey, body func() ([]byte, bool)) (*File, bool) {
	f, err := fs.parsed.Get(context.Background(), key, otter.LoaderFunc[fileKey, *File](func(context.Context, fileKey) (*File, error) {
		data, ok := body()
		if !ok {
			return nil, errNoBody
		}
		return Parse(data), nil
	}))
	return f, err == nil
}
