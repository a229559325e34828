package accesslog

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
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

var levels = []string{"DEBUG", "INFO", "WARN", "ERROR", "PANIC", "FATAL", "debug", "info", "warn", "error", "panic", "fatal"}

func isLevel(word string) bool { return slices.Contains(levels, word) }

// parse reads a JSON entry. It returns foreignJSON for a sound object that is not Caddy's.
func (e *caddyEntry) parse(r *reader, object string) outcome {
	req, rest := &r.request, object[1:]
	for key, value := range gjson.Parse(object).ForEach {
		switch key.Str {
		case "level":
			e.hasLevel = true
		case "ts":
			req.Time = parseTime(scalar(value))
		case "logger":
			e.logger = value.Str
		case "request":
			e.hasRequest = value.IsObject()
			e.parseRequest(value, req)
		case "duration":
			req.Duration = r.caddyDuration(scalar(value))
		case "size":
			req.Size, _ = parseSize(scalar(value))
		case "status":
			req.Redirected = isRedirect(value.Raw)
		case "robots":
			h := &req.Handled
			h.Action, h.Cause = value.Get("action").Str, value.Get("cause").Str
			h.Visitor, h.Waited = value.Get("visitor").Str, max(parseDuration(value.Get("waited").Raw, time.Second), 0)
			h.GaveUp = h.Cause == "busy" && value.Get("gave_up").Bool()
			h.Disallowed, h.Observed = value.Get("disallowed").Bool(), value.Get("observed").Bool()
		}
		if rest = trimStart(object[value.Index+len(value.Raw):]); !strings.HasPrefix(rest, ",") {
			break
		}
	}
	// This finds a line that is cut short, or two run together. gjson.Valid would read it all again.
	if rest != "}" {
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

func (e *caddyEntry) parseRequest(request gjson.Result, r *Request) {
	var client, remote string
	for key, value := range request.ForEach {
		switch key.Str {
		case "client_ip":
			client = value.Str
		case "remote_ip", "remote_addr": // the latter until Caddy 2.5
			remote = value.Str
		case "method":
			r.Method = value.Str
		case "host":
			r.Host = value.Str
		case "uri":
			e.target = value.Str
		case "headers":
			e.hasHeaders = true
			r.Referer = RefererAbsent
			for name, values := range value.ForEach {
				switch {
				case strings.EqualFold(name.Str, "User-Agent"):
					r.UserAgent = scalar(values)
				case strings.EqualFold(name.Str, "Referer"):
					r.setReferer(scalar(values))
				case name.Str == "X-Forwarded-Proto":
					r.HTTPS = scalar(values) == "https"
				}
			}
		}
	}
	r.Addr = parseAddr(cmp.Or(client, remote))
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
