package accesslog

import (
	"cmp"
	"strings"
	"time"
)

// accessLogger starts the name of Caddy's access loggers. Its error and proxy
// loggers describe the same requests again, and must not be counted.
const accessLogger = "http.log.access"

// A caddyEntry is what an entry holds besides the Request.
type caddyEntry struct {
	logger, target                   string
	hasLevel, hasRequest, hasHeaders bool
}

// parseCaddyConsole reads time, level, logger, message and a JSON object.
// Caddy puts tabs between them, and journalctl turns those into spaces.
func (r *reader) parseCaddyConsole(line string) outcome {
	if startsWithAddress(line) {
		return unknownFormat
	}
	words := 0
	for word := range strings.FieldsSeq(line) {
		if words++; words > 3 {
			break
		}
		if !isLevel(word) {
			continue
		}
		before, after, _ := strings.Cut(line, word)
		logger, _, _ := strings.Cut(trimStart(after), "\t")
		r.request.Time = parseTime(trimEnd(before))
		object := strings.IndexByte(after, '{')
		switch {
		case strings.HasPrefix(logger, accessLogger) && object < 0:
			return brokenJSON
		case strings.HasPrefix(logger, accessLogger):
			e := caddyEntry{logger: accessLogger, hasLevel: true}
			return e.parse(r, after[object:])
		case !r.request.Time.IsZero() && (after == "" || after[0] == '\t' || strings.HasPrefix(after, "  ")):
			return isOtherEntry
		}
		r.request.Time = time.Time{}
	}
	return unknownFormat
}

func isLevel(word string) bool {
	switch word {
	case "DEBUG", "INFO", "WARN", "ERROR", "PANIC", "FATAL", "debug", "info", "warn", "error", "panic", "fatal":
		return true
	}
	return false
}

// parse reads a JSON entry. It returns foreignJSON for a sound object that is not Caddy's.
func (e *caddyEntry) parse(r *reader, object string) outcome {
	req, c := &r.request, cursor{json: object}
	for key := range c.members {
		switch key {
		case "level":
			e.hasLevel = true
			c.raw()
		case "ts":
			req.Time = parseTime(c.text())
		case "logger":
			e.logger = c.text()
		case "request":
			e.hasRequest = c.peek() == '{'
			e.parseRequest(&c, req)
		case "duration":
			req.Duration = r.caddyDuration(c.text())
		case "size":
			req.Size, _ = parseSize(c.text())
			// Caddy writes only the status and the response's headers after this.
			if e.hasRequest && e.logger != "" && !req.Time.IsZero() && req.Duration != NoDuration && c.finishesSimply() {
				return e.classify(r)
			}
		default:
			c.raw()
		}
	}
	if c.broken || c.peek() != 0 {
		return brokenJSON
	}
	return e.classify(r)
}

func (e *caddyEntry) classify(r *reader) outcome {
	req := &r.request
	// A log may rename or omit the logger's key. Only access entries have a size.
	access := strings.HasPrefix(e.logger, accessLogger) || e.logger == "" && e.target != "" && req.Size != NoSize
	switch {
	case !access && e.hasLevel && e.logger != "" && !req.Time.IsZero():
		return isOtherEntry
	case !access || !e.hasRequest:
		return foreignJSON
	case !e.hasHeaders:
		return r.lacksAgent("remove the log filter that deletes request>headers")
	}
	return req.setTarget(e.target)
}

func (e *caddyEntry) parseRequest(c *cursor, r *Request) {
	var client, remote string
	for key := range c.members {
		switch key {
		case "client_ip":
			client = c.text()
		case "remote_ip", "remote_addr": // the latter until Caddy 2.5
			remote = c.text()
		case "method":
			r.Method = c.text()
		case "host":
			r.Host = c.text()
		case "uri":
			e.target = c.text()
		case "headers":
			e.hasHeaders = true
			r.UserAgent = userAgent(c.raw())
		default:
			c.raw()
		}
	}
	r.Addr = parseAddr(cmp.Or(client, remote))
}

// userAgent returns the first User-Agent in a JSON object of headers.
func userAgent(headers string) string {
	// As Caddy writes it. No string can imitate this, for its quotation marks would be escaped.
	before, after, found := strings.Cut(headers, `User-Agent":`)
	if found && (strings.HasSuffix(before, `,"`) || before == `{"`) {
		return (&cursor{json: after}).text()
	}
	c := cursor{json: headers}
	for name := range c.members {
		if strings.EqualFold(name, "User-Agent") {
			return c.text()
		}
		c.raw()
	}
	return ""
}

// caddyDuration reads seconds, which are the default, or a text with its unit.
// A log of whole numbers is in milliseconds or nanoseconds, and does not say which.
func (r *reader) caddyDuration(text string) time.Duration {
	if !isDigits(text) {
		r.usesSeconds = true
	} else if !r.usesSeconds {
		return NoDuration
	}
	return parseDuration(text, time.Second)
}
