// Package accesslog reads the requests in a web server's log.
//
// A line is a record, which the web server wrote, inside any number of
// wrappers, which syslog, Docker or Kubernetes put around it. The tables
// wrappers and jsonFormats list those that are known. Each line is
// recognised by itself, so logs may be mixed or concatenated.
package accesslog

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
)

// maxLine is as much as Go's server accepts for a request's whole header.
const maxLine = 1 << 20

// ErrEmpty is wrapped by the error for a log with nothing wrong in it and no
// requests either, such as one that was just rotated.
var ErrEmpty = errors.New("holds no requests")

// Read calls visit for each request in the log, which may be compressed, and
// keeps stats up to date as it goes. The Request is reused between calls.
// A line that cannot be read is only counted, but it is an error if none can be.
func Read(name string, log io.Reader, stats *Stats, visit func(*Request)) error {
	r := reader{stats: stats, visit: visit}
	source := &source{Reader: log}
	text, err := decode(source)
	if err == nil {
		err = r.readLines(bufio.NewReaderSize(text, maxLine))
		r.countUnjoined()
	}
	// An error that the source did not cause is a fault in the compressed data.
	stats.Damaged = err != nil && source.err == nil && !errors.Is(err, errCompression)

	unreadable, aside := stats.firstSkip(true), stats.firstSkip(false)
	switch {
	case err != nil && !stats.Damaged:
		return fmt.Errorf("cannot read %s: %w", name, err)
	case r.agentFix != "" && !r.hasAgents:
		return fmt.Errorf("%s has no User-Agent field, so crawlers cannot be told from people; %s", name, r.agentFix)
	case stats.Requests+stats.Pathless > 0:
		return nil
	case unreadable.Lines > 0:
		return fmt.Errorf("%s has no readable request: line %d %s: %s", name, unreadable.Line, unreadable.Cause, unreadable.Example)
	case stats.Damaged:
		return fmt.Errorf("%s is a damaged compressed file: %w", name, err)
	case aside.Lines > 0:
		return fmt.Errorf("%s %w: line %d %s: %s", name, ErrEmpty, aside.Line, aside.Cause, aside.Example)
	}
	return fmt.Errorf("%s %w", name, ErrEmpty)
}

// A reader holds what earlier lines of a log say about the later ones.
type reader struct {
	stats *Stats
	visit func(*Request)

	// These describe the current line.
	request  Request
	stamp    string  // the time that a wrapper gave it
	fields   []field // its record, once split
	hasAgent bool    // its record has a place for the User-Agent

	parts       [2]strings.Builder // of lines that a container runtime split, for stdout and stderr
	w3c         w3cLayout
	hostPlace   place
	usesSeconds bool // a Caddy entry gave its duration as a fraction

	hasAgents bool   // some request had a place for the User-Agent
	agentFix  string // how to log the User-Agent, if some line lacked it
}

func (r *reader) readLines(text *bufio.Reader) error {
	for {
		data, err := text.ReadSlice('\n')
		start := ""
		for errors.Is(err, bufio.ErrBufferFull) {
			if start == "" {
				start = string(data[:2*maxExample])
			}
			_, err = text.ReadSlice('\n')
		}
		atEnd := errors.Is(err, io.EOF)
		switch {
		case err != nil && !atEnd:
			return err // data is part of a line at most
		case start != "":
			r.stats.Lines++
			r.stats.skip(tooLong, start)
		case len(data) > 0:
			// Servers escape a CR in a field, so a bare one ends a line too.
			for line := range strings.SplitSeq(strings.TrimRight(string(data), "\r\n"), "\r") {
				r.readLine(line)
			}
		}
		if atEnd {
			return nil
		}
	}
}

func (r *reader) readLine(line string) {
	r.stats.Lines++
	r.stamp, r.hasAgent = "", true
	switch o := r.parse(line, 0); o {
	case isRequest:
		if r.request.Time.IsZero() {
			r.request.Time = parseTime(r.stamp)
		}
		r.stats.Requests++
		r.hasAgents = r.hasAgents || r.hasAgent
		r.visit(&r.request)
	case isUsed:
	default:
		r.stats.skip(o, line)
	}
}

// maxDepth is more wrappers than any real line has.
const maxDepth = 8

// parse reads a line, or what depth wrappers held, into r.request.
func (r *reader) parse(line string, depth int) outcome {
	// Spaces at the end stay for now, since they may end one part of a longer line.
	untrimmed := trimStart(withoutColours(line))
	line = trimEnd(untrimmed)
	r.request = Request{Size: NoSize, Duration: NoDuration}
	switch {
	case line == "":
		return isUsed
	case depth > maxDepth:
		return unknownFormat
	case line == "{":
		return prettyJSON
	case line[0] == '{':
		return r.parseJSON(line, depth)
	case line[0] == '#':
		return r.w3c.directive(line)
	}
	if !startsWithAddress(line) { // as most records do, and no wrapper
		if inner, stream, more, ok := r.cutCRI(untrimmed); ok {
			return r.join(stream, inner, more, depth)
		}
		for _, unwrap := range wrappers {
			if inner, ok := unwrap(r, untrimmed); ok {
				return r.parse(inner, depth+1)
			}
		}
	}
	// Each returns unknownFormat for a line that is not its own. W3C comes last,
	// since a line of another format may have as many words as #Fields names.
	for _, parse := range [...]func(string) outcome{r.parseCaddyConsole, r.parseFields, r.parseW3C} {
		if o := parse(line); o != unknownFormat {
			return o
		}
	}
	return diagnose(line, depth > 0)
}

// lacksAgent notes that a record has no User-Agent field, and how to add it.
func (r *reader) lacksAgent(fix string) outcome {
	r.hasAgent = false
	if r.agentFix == "" {
		r.agentFix = fix
	}
	return noAgent
}

// trimStart drops white space, the NULs that IIS and copytruncate pad files
// with, and the BOM of a syslog message or of a file appended to another.
func trimStart(line string) string {
	return strings.TrimPrefix(strings.TrimLeftFunc(line, isPadding), "\uFEFF")
}

// trimEnd drops white space, NULs and DOS's end-of-file mark.
func trimEnd(line string) string { return strings.TrimRightFunc(line, isPadding) }

func isPadding(r rune) bool { return r <= ' ' }
