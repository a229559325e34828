package accesslog

import (
	"cmp"
	"strings"
)

// accessLogger starts the name of Caddy's access loggers. Its error and proxy
// loggers describe the same requests again, and must not be counted.
const accessLogger = "http.log.access"

// A caddyEntry is what an entry holds besides the Request.
type caddyEntry struct {
	logger, target                   string
	hasLevel, hasRequest, hasHeaders bool
}

func parseCaddyJSON(line string, r *Request) outcome {
	var e caddyEntry
	return e.parse(line, r)
}

// parseCaddyConsole reads time, level, logger, message and a JSON object,
// with tabs between them.
func parseCaddyConsole(line string, r *Request) outcome {
	stamp, rest, ok := strings.Cut(line, "\t")
	if !ok {
		return unknownFormat
	}
	if r.Time = parseTime(stamp); r.Time.IsZero() {
		return unknownFormat
	}
	_, rest, _ = strings.Cut(rest, "\t")
	logger, rest, _ := strings.Cut(rest, "\t")
	if !strings.HasPrefix(logger, accessLogger) {
		return isAside
	}
	_, object, _ := strings.Cut(rest, "\t")
	e := caddyEntry{logger: logger, hasLevel: true}
	return e.parse(object, r)
}

func (e *caddyEntry) parse(object string, r *Request) outcome {
	c := cursor{json: object}
	for key := range c.members {
		switch key {
		case "level":
			e.hasLevel = true
			c.raw()
		case "ts":
			r.Time = parseTime(c.text())
		case "logger":
			e.logger = c.text()
		case "request":
			e.hasRequest = true
			e.parseRequest(&c, r)
		case "size":
			if size, ok := parseSize(strings.TrimSuffix(c.text(), ".0")); ok { // some JSON tools add it
				r.Size = size
			}
			// Caddy writes only the status and the response's headers after this.
			if e.hasRequest && e.logger != "" && !r.Time.IsZero() && c.finishesSimply() {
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

func (e *caddyEntry) classify(r *Request) outcome {
	// A log may rename or omit the logger's key. Only access entries have a size.
	access := strings.HasPrefix(e.logger, accessLogger) || e.logger == "" && e.target != "" && r.Size != NoSize
	switch {
	case !access && e.hasLevel:
		return isAside
	case !access || !e.hasRequest:
		return foreignJSON
	case !e.hasHeaders:
		return noAgentCaddy
	}
	return r.setTarget(e.target)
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
	r.remote = cmp.Or(client, remote)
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
