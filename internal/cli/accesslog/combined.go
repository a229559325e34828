package accesslog

import (
	"slices"
	"strings"
)

const combinedAgentFix = `log in the combined format: "CustomLog FILE combined" in Apache, "access_log FILE combined;" in nginx`

// parseFields reads the formats that are made of words and quoted texts.
func (r *reader) parseFields(line string) outcome {
	if !strings.Contains(line, `"`) {
		return unknownFormat
	}
	var whole bool
	r.fields, whole = splitFields(r.fields[:0], line)
	if o := r.parseProxyManager(r.fields); o != unknownFormat {
		return o
	}
	at := findRequest(r.fields)
	if at < 0 {
		if !whole && slices.ContainsFunc(r.fields, isTimeField) {
			return brokenCombined
		}
		return unknownFormat
	}
	if o := r.parseLoadBalancer(r.fields, at); o != unknownFormat {
		return o
	}
	return r.parseCombined(r.fields, at, whole)
}

// findRequest returns the index of the request line, or -1. What a broken client
// sent in its place, such as nothing or TLS, is known by the status after it.
func findRequest(fields []field) int {
	for i, f := range fields {
		if f.quoted() && isRequestLine(f.text) {
			return i
		}
	}
	for i := 1; i+2 < len(fields); i++ {
		if fields[i].quoted() && !fields[i+1].quoted() && isCode(fields[i+1]) && isSize(fields[i+2]) && slices.ContainsFunc(fields[:i], isTimeField) {
			return i
		}
	}
	return -1
}

func isRequestLine(s string) bool {
	method, target, _ := strings.Cut(s, " ")
	if method == "-" { // as a load balancer writes a request that it could not read
		return strings.HasSuffix(target, "- -") || strings.HasSuffix(target, "- - ")
	}
	return method != "" && 'A' <= method[0] && method[0] <= 'Z' && !strings.Contains(method, "/") &&
		(strings.HasPrefix(target, "/") || strings.Contains(target, " HTTP/"))
}

func isStatus(f field) bool { return isCode(f) && f.text[0] < '6' }

// isCode also takes a status of a site's own, such as 999, which only its place tells from other numbers.
func isCode(f field) bool { return len(f.text) == 3 && isDigits(f.text) }

func isSize(f field) bool { return isDigits(f.text) || f.text == "-" && !f.quoted() }

// parseCombined reads
//
//	client ident user [time] "request" status size "referer" "agent"
//
// with any other fields before, between and after those.
func (r *reader) parseCombined(fields []field, request int, whole bool) outcome {
	if hasFlagsForSize(fields[request+1:]) {
		return unclearSize
	}
	size := findSize(fields, request)
	if size < 0 {
		if request > 0 && fields[request-1].text == "request:" { // as in nginx's error log
			return unknownFormat
		}
		return brokenCombined
	}
	referer, agent := findHeaders(fields, size+1)
	if agent < 0 && whole {
		return r.lacksAgent(combinedAgentFix)
	}
	var ok bool
	if r.request.Size, ok = parseSize(fields[size].text); !ok || agent < 0 {
		return brokenCombined
	}
	r.request.UserAgent = unescape(undash(fields[agent].text))
	r.request.Redirected = isRedirect(fields[size-1].text)
	r.request.setReferer(fields[referer].text)
	r.readExtras(fields, request, referer, agent)
	return r.request.setRequestLine(unescape(fields[request].text))
}

// hasFlagsForSize reports whether a word or a dash follows the status, and then a row
// of numbers, as Envoy and S3 write. Nothing says which of those is the size.
func hasFlagsForSize(after []field) bool {
	if len(after) < 2 || after[1].quoted() || isDigits(after[1].text) {
		return false
	}
	numbers := 0
	for _, f := range after[2:] {
		if f.quoted() && f.text != "-" {
			break
		}
		if isSize(f) {
			numbers++
		}
	}
	return numbers >= 4
}

// findSize returns the index of the response's size, which follows the status, or -1.
func findSize(fields []field, request int) int {
	status := -1
	for i := request + 1; i < len(fields); i++ {
		if f := fields[i]; f.quoted() && (strings.ContainsAny(f.text, " /") || status >= 0 && f.text == "-") {
			break // this is the referer or the User-Agent
		}
		switch {
		case status >= 0 && isSize(fields[i]):
			return i
		case status < 0 && isStatus(fields[i]):
			status = i
		}
	}
	switch after := fields[request+1:]; {
	case len(after) > 1 && after[0].text == "-" && isSize(after[1]): // Traefik, when no response was sent
		return request + 2
	case len(after) > 1 && isCode(after[0]) && isSize(after[1]):
		return request + 2
	case len(after) > 0 && request > 0 && isStatus(fields[request-1]) && isSize(after[0]): // an old default of nginx
		return request + 1
	}
	return -1
}

// findHeaders returns the indexes of the referer and the User-Agent, or -1 for
// the latter. They are the first two quoted fields, unless those are plainly
// something else, such as a host name or X-Forwarded-For.
func findHeaders(fields []field, from int) (referer, agent int) {
	next := func(i int) int {
		for i++; i < len(fields); i++ {
			if fields[i].quoted() && !isExtraKey(fields[i].key) {
				return i
			}
		}
		return -1
	}
	if referer = next(from - 1); referer < 0 {
		return -1, -1
	}
	for agent = next(referer); agent >= 0 && next(agent) >= 0; agent = next(agent) {
		first, second := fields[referer].text, fields[agent].text
		switch {
		case isExtra(first) && (isReferer(second) || isExtra(second)):
			referer = agent
		case (isReferer(second) || isExtra(second)) && next(agent) == agent+1 && isProduct(fields[agent+1].text):
			if isReferer(second) {
				referer = agent
			}
		default:
			return referer, agent
		}
	}
	return referer, agent
}

func isReferer(s string) bool {
	scheme, _, ok := strings.Cut(s, "://")
	return undash(s) == "" || ok && !strings.Contains(scheme, " ")
}

// isProduct reports whether s is like a User-Agent, and like no other usual field.
func isProduct(s string) bool {
	return s != "" && isLetter(s[0]) && strings.Contains(s, "/") && !isReferer(s) &&
		!slices.ContainsFunc([]string{"text/", "image/", "application/", "HTTP/", "TLS", "unix:"}, func(other string) bool { return strings.HasPrefix(s, other) })
}
