package accesslog

import (
	"slices"
	"strings"
	"time"
)

// parseLoadBalancer reads the logs of AWS's Application and Classic Load Balancers:
//
//	[type] time name client:port target:port time time time status status received sent "request" "agent" ...
func (r *reader) parseLoadBalancer(fields []field, request int) outcome {
	// Each is so many fields before the request.
	const stamp, client, timings, status, sent = 11, 9, 7, 4, 1
	if request <= client {
		return unknownFormat
	}
	before := func(n int) string { return fields[request-n].text }
	took := time.Duration(NoDuration)
	for n := timings; n > timings-3; n-- {
		if d := parseDuration(before(n), time.Second); d != NoDuration {
			took = max(took, 0) + d
		} else if before(n) != "-1" {
			return unknownFormat
		}
	}
	// An IPv6 address may have no brackets, so the port is cut off here.
	port := strings.LastIndexByte(before(client), ':')
	addr := parseAddr(strings.Trim(before(client)[:max(port, 0)], "[]"))
	size, ok := parseSize(before(sent))
	if !ok || !addr.IsValid() {
		return unknownFormat
	}
	if request+1 == len(fields) {
		return brokenCombined
	}
	req := &r.request
	if request >= stamp { // a Classic line starts with its time, which was taken for a wrapper's
		req.Time = parseTime(before(stamp))
	}
	req.Addr, req.Size, req.Duration, req.Redirected = addr, size, took, isRedirect(before(status))
	req.UserAgent = unescape(undash(fields[request+1].text))
	return req.setRequestLine(unescape(fields[request].text))
}

// parseProxyManager reads both of Nginx Proxy Manager's formats:
//
//	[time] ... method scheme host "uri" [Client address] [Length size] [Gzip ratio] ... "agent" "referer"
func (r *reader) parseProxyManager(fields []field) outcome {
	client := slices.IndexFunc(fields, func(f field) bool { return f.mark == '[' && strings.HasPrefix(f.text, "Client ") })
	if client < 5 || client+1 == len(fields) || !strings.HasPrefix(fields[client+1].text, "Length ") {
		return unknownFormat
	}
	agent := slices.IndexFunc(fields[client:], field.quoted)
	size, ok := parseSize(strings.TrimPrefix(fields[client+1].text, "Length "))
	if agent < 0 || !ok {
		return brokenCombined
	}
	req := &r.request
	req.Time, req.Redirected = parseTime(fields[0].text), isRedirect(fields[max(client-6, 0)].text)
	req.Method, req.Host, req.Size = fields[client-4].text, undash(fields[client-2].text), size
	req.UserAgent = unescape(undash(fields[client+agent].text))
	if referer := client + agent + 1; referer < len(fields) {
		req.setReferer(fields[referer].text)
	}
	req.offerAddr(strings.TrimPrefix(fields[client].text, "Client "))
	return req.setTarget(unescape(fields[client-1].text))
}
