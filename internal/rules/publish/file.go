package publish

import (
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/caddyrobots/caddy-robots/internal/rules/source"
	"github.com/caddyrobots/caddy-robots/matcher"
)

// Roughly what a parsed line takes, with its share of the indexes.
const (
	nameBytes = 90
	ruleBytes = 40
)

// A Draft is what a published file is made of. It is cheap to keep, because it
// shares its parts with the host's copy and the sites.
type Draft struct {
	Origin []byte
	Sum    string // a digest of Origin
	// Edits are those of the site that serves /robots.txt, and of the site that
	// judges, if it has others. Either may be nil.
	Edits [2]*Edit
}

// Body returns the published file.
func (d Draft) Body() []byte { return d.Edits[1].Apply(d.Edits[0].Apply(d.Origin)) }

func (d Draft) isEdited() bool { return d.Edits != [2]*Edit{} }

func (d Draft) parse() *File {
	body := d.Body()
	f := Parse(body)
	if d.isEdited() {
		f.edited, f.size = body, f.size+len(body)
	}
	return f
}

// BodyOf is Body for a Draft whose File is at hand. It edits nothing again.
func (d Draft) BodyOf(f *File) []byte {
	if d.isEdited() {
		return f.edited
	}
	return d.Origin
}

// A File is a robots.txt as a host publishes it, parsed.
type File struct {
	Rules *matcher.Rules
	// Version names what the file says. Comments, such as a timestamp, do not change it.
	Version string
	// Layout also changes when a rule moves to another line.
	Layout string

	edited   []byte // the body, if it is not the origin's
	size     int
	reported atomic.Bool
}

// NoRules is the file of a host that has none.
var NoRules = Parse(nil)

// Parse returns the File with the given body.
func Parse(body []byte) *File {
	f := &File{Rules: matcher.Parse(body), size: len(body)}
	var said, numbers []byte
	addressed := false
	for l := range f.Rules.Lines() {
		if l.Key == matcher.Comment {
			continue
		}
		text, _, _ := strings.Cut(l.Text, "#")
		said = append(append(said, strings.TrimSpace(text)...), '\n')
		numbers = append(strconv.AppendInt(numbers, int64(l.Number), 10), ' ')
		if l.Key == matcher.UserAgent {
			f.size += nameBytes
			addressed = true
		} else if l.IsRule() {
			f.size += ruleBytes
		}
	}
	if !addressed {
		said = nil // to a crawler, one maintenance page is as good as another, or as none
	}
	f.Version, f.Layout = source.Digest(said), source.Digest(append(said, numbers...))
	return f
}

// FirstReport reports whether this is the first call. Hosts that have the same
// file use it to log its bad lines once between them.
func (f *File) FirstReport() bool { return !f.reported.Swap(true) }
