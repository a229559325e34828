// Package accesslog reads the requests in a web server's log: Apache's and
// nginx's combined format, IIS's W3C format, and Caddy's JSON and console
// formats. Each line is recognised by itself, so logs may be concatenated.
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

// Stats says what became of a log's lines.
type Stats struct {
	Lines      int64
	Requests   int64
	Pathless   int64 // requests for no path, such as "-" and "OPTIONS *"
	Unreadable int64

	FirstUnreadable int64  // a line number
	Reason          string // completes "the line ...", and quotes nothing from the log
	Damaged         bool   // the gzip stream broke off after Lines lines
}

// Read calls visit for each request in the log, which may be gzipped. The
// Request is reused between calls. A line that cannot be read is only counted,
// but it is an error if none can be.
func Read(name string, log io.Reader, visit func(*Request)) (Stats, error) {
	r := reader{visit: visit}
	text, err := decode(log)
	if err == nil {
		err = r.readLines(bufio.NewReaderSize(text, maxLine))
	}
	r.Damaged = isDamage(err)
	switch {
	case err != nil && !r.Damaged:
		return r.Stats, fmt.Errorf("cannot read %s: %w", name, err)
	case r.Requests+r.Pathless > 0:
		return r.Stats, nil
	case r.agentFix != "":
		return r.Stats, fmt.Errorf("%s has no User-Agent field, so crawlers cannot be told from people; %s", name, r.agentFix)
	case r.Unreadable > 0:
		return r.Stats, fmt.Errorf("%s has no readable request: line %d %s", name, r.FirstUnreadable, r.Reason)
	case r.Damaged:
		return r.Stats, fmt.Errorf("%s is a damaged gzip file: %w", name, err)
	}
	return r.Stats, fmt.Errorf("%s %w", name, ErrEmpty)
}

type reader struct {
	Stats
	visit    func(*Request)
	request  Request
	w3c      w3cLayout
	agentFix string
}

func (r *reader) readLines(text *bufio.Reader) error {
	for {
		data, err := text.ReadSlice('\n')
		long := false
		for errors.Is(err, bufio.ErrBufferFull) {
			long = true
			_, err = text.ReadSlice('\n')
		}
		atEnd := errors.Is(err, io.EOF)
		switch {
		case err != nil && !atEnd:
			return err // data is part of a line at most
		case long:
			r.count(tooLong)
		case len(data) > 0:
			// Servers escape a CR in a field, so a bare one ends a line too.
			for line := range strings.SplitSeq(strings.TrimRight(string(data), "\r\n"), "\r") {
				r.count(r.parse(line))
			}
		}
		if atEnd {
			return nil
		}
	}
}

func (r *reader) parse(line string) outcome {
	line = trim(line)
	r.request = Request{Size: NoSize}
	switch {
	case line == "":
		return isAside
	case line[0] == '#':
		r.w3c.directive(line)
		return isAside
	case line[0] == '{':
		return parseCaddyJSON(line, &r.request)
	}
	// W3C comes last: a line of another format may have as many words.
	if o := parseCaddyConsole(line, &r.request); o != unknownFormat {
		return o
	}
	if o := parseCombined(line, &r.request); o != unknownFormat {
		return o
	}
	return r.w3c.parse(line, &r.request)
}

// trim drops white space, the NULs that IIS and copytruncate pad files with,
// DOS's end-of-file mark, and the BOM of a file that was appended to another.
func trim(line string) string {
	for line != "" && line[0] <= ' ' {
		line = line[1:]
	}
	for line != "" && line[len(line)-1] <= ' ' {
		line = line[:len(line)-1]
	}
	return strings.TrimPrefix(line, "\uFEFF")
}

func (r *reader) count(o outcome) {
	r.Lines++
	switch o {
	case isRequest:
		r.Requests++
		r.visit(&r.request)
	case isPathless:
		r.Pathless++
	case isAside:
	default:
		if r.Unreadable++; r.Unreadable == 1 {
			r.FirstUnreadable, r.Reason = r.Lines, reasons[o]
		}
		if r.agentFix == "" {
			r.agentFix = o.agentFix()
		}
	}
}
