package accesslog

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"
	"time"
)

// A column is what one named field of a W3C or JSON record holds.
type column uint8

const (
	colOther column = iota
	colDate
	colTime
	colClient
	colForwarded
	colHost
	colServer // the host, if no colHost gives it
	colMethod
	colRequest // a whole request line
	colTarget  // the path and query
	colPath
	colQuery
	colAgent
	colReferer
	colStatus
	colSize
	colBodySize // the size, if no colSize gives it
	colDuration
	columnKinds
)

// A format is one server's names for its fields.
type format struct {
	columns  map[string]column
	unit     time.Duration // of colDuration
	agentFix string        // how to make the server log the User-Agent

	// omitsAgent is set if the server leaves the field out when a client sends no header.
	omitsAgent bool
	// decode undoes what the server did to the URL and the User-Agent.
	decode func(*values)
}

// jsonFormats lists the flat JSON records. A line belongs to the format that knows most of its keys.
var jsonFormats = [...]format{
	{ // Traefik
		columns: map[string]column{
			"StartUTC": colTime, "StartLocal": colTime, "ClientHost": colClient, "ClientAddr": colForwarded,
			"RequestHost": colHost, "RequestAddr": colServer, "RequestMethod": colMethod, "RequestPath": colTarget,
			"request_User-Agent": colAgent, "request_Referer": colReferer,
			"DownstreamStatus": colStatus, "DownstreamContentSize": colSize, "Duration": colDuration,
		},
		unit: time.Nanosecond, omitsAgent: true,
		agentFix: "start Traefik with --accesslog.fields.headers.names.User-Agent=keep",
	},
	{ // Cloudflare Logpush
		columns: map[string]column{
			"EdgeStartTimestamp": colTime, "EdgeEndTimestamp": colTime, "ClientIP": colClient, "ClientRequestHost": colHost,
			"ClientRequestMethod": colMethod, "ClientRequestURI": colTarget, "ClientRequestPath": colPath,
			"ClientRequestUserAgent": colAgent, "EdgeResponseBytes": colSize, "EdgeResponseBodyBytes": colBodySize,
			"OriginResponseDurationMs": colDuration, "ClientRequestReferer": colReferer, "EdgeResponseStatus": colStatus,
		},
		unit:     time.Millisecond,
		agentFix: "add ClientRequestUserAgent to the fields of the Logpush job",
	},
	{ // nginx, with keys that are named after its variables
		columns: map[string]column{
			"time_iso8601": colTime, "time_local": colTime, "time": colTime, "timestamp": colTime, "@timestamp": colTime,
			"remote_addr": colClient, "http_x_forwarded_for": colForwarded, "host": colHost, "http_host": colHost, "server_name": colServer,
			"request_method": colMethod, "request": colRequest, "request_uri": colTarget, "http_user_agent": colAgent,
			"bytes_sent": colSize, "body_bytes_sent": colBodySize, "request_time": colDuration, "http_referer": colReferer, "status": colStatus,
		},
		unit:     time.Second,
		agentFix: `add "http_user_agent":"$http_user_agent" to nginx's log_format`,
	},
	cloudFront,
}

// w3cColumns has the names of the W3C format. #Fields may give them in any letter case.
var w3cColumns = map[string]column{
	"date": colDate, "time": colTime, "timestamp": colTime, "c-ip": colClient,
	"x-forwarded-for": colForwarded, "cs(x-forwarded-for)": colForwarded,
	"x-host-header": colHost, "cs-host": colServer, "cs(host)": colServer, "cs(Host)": colServer,
	"cs-method": colMethod, "cs-uri": colTarget, "cs-uri-stem": colPath, "cs-uri-query": colQuery,
	"cs(user-agent)": colAgent, "cs(User-Agent)": colAgent, "cs-user-agent": colAgent,
	"cs(referer)": colReferer, "cs(Referer)": colReferer, "sc-status": colStatus,
	"sc-bytes": colSize, "bytes": colBodySize, "time-taken": colDuration,
}

var (
	plainW3C = format{columns: w3cColumns, unit: time.Second, agentFix: "add cs(User-Agent) to the logged fields", decode: decodeWholeDuration}
	iis      = format{
		columns: w3cColumns, unit: time.Second, decode: decodeIIS,
		agentFix: "in IIS Manager, open Logging, then Select Fields, and tick cs(User-Agent)",
	}
	cloudFront = format{
		columns: w3cColumns, unit: time.Second, decode: decodeCloudFront,
		agentFix: "add cs(User-Agent) to the fields that CloudFront logs",
	}
)

// values are the named fields of one record.
type values struct {
	text [columnKinds]string
	has  [columnKinds]bool
}

// set keeps the first value for a column.
func (v *values) set(c column, text string) {
	if v.text[c] == "" {
		v.text[c], v.has[c] = text, true
	}
}

// readValues fills in the request from a record's named fields.
func (r *reader) readValues(f *format, v *values) outcome {
	if !v.has[colAgent] {
		if o := r.lacksAgent(f.agentFix); !f.omitsAgent {
			return o
		}
	}
	if !v.has[colRequest] && !v.has[colTarget] && !v.has[colPath] {
		return noPath
	}
	if f.decode != nil {
		f.decode(v)
	}
	req, get := &r.request, func(c column) string { return undash(v.text[c]) }
	req.Size, _ = parseSize(cmp.Or(v.text[colSize], v.text[colBodySize]))
	stamp := get(colTime)
	if hasShape(stamp, "00:00") {
		stamp = get(colDate) + " " + stamp
	}
	req.Time = parseTime(stamp)
	req.Duration = parseDuration(get(colDuration), f.unit)
	req.offerAddr(get(colClient))
	req.offerAddr(get(colForwarded))
	req.Host, req.Method, req.UserAgent = cmp.Or(get(colHost), get(colServer)), get(colMethod), get(colAgent)
	req.Redirected = isRedirect(get(colStatus))
	if v.has[colReferer] {
		req.setReferer(v.text[colReferer])
	}

	switch {
	case v.has[colRequest]:
		return req.setRequestLine(get(colRequest))
	case v.has[colTarget]:
		return req.setTarget(get(colTarget))
	case get(colQuery) != "":
		return req.setTarget(get(colPath) + "?" + strings.TrimPrefix(get(colQuery), "?"))
	}
	return req.setTarget(get(colPath))
}

// decodeWholeDuration gives a unit to a time-taken with no fraction. The W3C
// draft asks for seconds, but servers that write whole numbers follow IIS.
func decodeWholeDuration(v *values) {
	if isDigits(v.text[colDuration]) {
		v.text[colDuration] += "ms"
	}
}

// pathEscaper undoes IIS's decoding of the path, where it changed the meaning.
// A + stands for a space: by default, IIS refuses a path with a real one.
var pathEscaper = strings.NewReplacer("%", "%25", "?", "%3F", "#", "%23", "+", "%20")

// decodeIIS also undoes IIS's writing of a header's spaces as +. A + after a
// space or "(" is real, as in "(compatible; FooBot; +http://example.com/)".
func decodeIIS(v *values) {
	decodeWholeDuration(v)
	v.text[colPath] = pathEscaper.Replace(v.text[colPath])
	header := []byte(v.text[colAgent])
	for i, c := range header {
		if c == '+' && (i == 0 || header[i-1] != ' ' && header[i-1] != '(') {
			header[i] = ' '
		}
	}
	v.text[colAgent] = string(header)
}

// decodeCloudFront undoes CloudFront's percent-encoding. It encodes the % of a
// URL's own escapes, and in older logs it encodes a header's spaces twice.
func decodeCloudFront(v *values) {
	for _, c := range []column{colPath, colQuery, colAgent} {
		v.text[c] = doubleEscape.ReplaceAllString(v.text[c], "%$1")
	}
	if header, err := url.PathUnescape(v.text[colAgent]); err == nil {
		v.text[colAgent] = header
	} else {
		v.text[colAgent] = strings.ReplaceAll(v.text[colAgent], "%20", " ")
	}
}

var doubleEscape = regexp.MustCompile(`%25([[:xdigit:]]{2})`)
