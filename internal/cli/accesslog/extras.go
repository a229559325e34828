package accesslog

import (
	"slices"
	"strings"
	"time"
)

// People name the fields that they add to the combined format, as in rt=0.003.
var (
	hostKeys   = []string{"host", "http_host", "vhost", "server_name", "server", "sn", "domain"}
	clientKeys = []string{
		"client", "ip", "client_ip", "remote_addr",
		"real_ip", "x_real_ip", "http_x_real_ip", "cf_connecting_ip", "true_client_ip",
		"xff", "fwd", "forwarded_for", "x_forwarded_for", "http_x_forwarded_for",
	}
	durationKeys = []string{"rt", "request_time", "duration"}
)

func isExtraKey(key string) bool {
	return key != "" && (slices.Contains(hostKeys, key) || slices.Contains(clientKeys, key) || slices.Contains(durationKeys, key))
}

// A place is the index of a field, in lines that have so many fields.
type place struct{ index, of int }

// readExtras finds the client, the time, the host and the duration of a combined
// line by their looks, since each operator puts them somewhere else.
func (r *reader) readExtras(fields []field, request, referer, agent int) {
	req := &r.request
	stamp := slices.IndexFunc(fields, isTimeField)
	if stamp >= 0 {
		req.Time = parseTime(fields[stamp].text)
	}
	head := request // the fields before the time, where the client, ident and user are
	if 0 <= stamp && stamp < request {
		head = stamp
	}

	host := findHost(fields, head, request, referer, agent)
	// The start of "client - user" is no host, whatever an earlier line of another format had there.
	isTaken := r.hostPlace.index == request || r.hostPlace.index == agent || r.hostPlace.index < head && head == 3 && fields[1].text == "-"
	if host >= 0 {
		r.hostPlace = place{host, len(fields)}
	} else if r.hostPlace.of == len(fields) && !isTaken {
		// A Host such as "localhost" or an address is known only by where earlier lines had theirs.
		host = r.hostPlace.index
	}
	// In "A B - user", B is the client. A is a proxy, or may be a host with no dot.
	if host != 0 && host != 1 && isSecondTheClient(fields[:head]) {
		req.offerAddr(fields[1].text)
		if host < 0 && isPlainName(fields[0].text) {
			host, req.HostIsGuess = 0, true
		}
	}
	for i, f := range fields {
		switch {
		case i == host:
			req.Host = withoutScheme(undash(f.text))
		case i != stamp && i != request && i != referer && i != agent:
			req.readExtra(f, i > request)
		}
	}
}

// readExtra takes the client or the duration from a field that may hold either.
func (r *Request) readExtra(f field, afterRequest bool) {
	switch {
	case f.text == "-":
	case f.key != "":
		if slices.Contains(clientKeys, f.key) {
			r.offerAddr(f.text)
		} else if slices.Contains(durationKeys, f.key) {
			r.Duration = parseDuration(f.text, time.Second)
		}
	case isDuration(f.text):
		if r.Duration == NoDuration {
			r.Duration = parseDuration(f.text, time.Second)
		}
	case !afterRequest || f.mark != 0 || !r.Addr.IsValid():
		// A bare address after the request is usually the upstream server's.
		r.offerAddr(f.text)
	}
}

// findHost returns the index of the field that names the host, or -1.
func findHost(fields []field, head, request, referer, agent int) int {
	// The word before the ident's dash is the client, even if Apache has looked up its name.
	client := slices.IndexFunc(fields[:head], func(f field) bool { return f.text == "-" }) - 1
	if isSecondTheClient(fields[:head]) && isServer(fields[0].text) {
		return 0
	}
	user := head - 1
	if user < 2 || fields[user-1].text != "-" || fields[user-2].text == "-" {
		user = -1
	}
	for i, f := range fields {
		switch {
		case i == request || i == referer || i == agent || i == user:
		case i < request && isHostName(withoutScheme(f.text)) && !isHostName(f.text):
			return i
		case i >= head || f.key != "":
			if f.namesHost() {
				return i
			}
		case !isHostName(f.text):
		case i != client || slices.ContainsFunc(fields[:head], func(f field) bool { return isAddress(f.text) }):
			return i
		}
	}
	return -1
}

// namesHost reports whether a field that cannot be the client's name is the host.
func (f field) namesHost() bool {
	if f.key != "" {
		return slices.Contains(hostKeys, f.key)
	}
	return isHostName(f.text) && !isInternalName(f.text)
}

// isSecondTheClient reports whether the fields before the time are "A B - user",
// where A is one word, and does not start a list of addresses.
func isSecondTheClient(head []field) bool {
	return len(head) >= 4 && head[2].text == "-" && head[1].text != "-" &&
		head[0].key == "" && undash(head[0].text) != "" && !strings.Contains(head[0].text, ",")
}

// isServer reports whether the word before the client can only be the server's name, as in vhost_combined.
func isServer(word string) bool {
	hasWebPort := (strings.HasSuffix(word, ":80") || strings.HasSuffix(word, ":443")) && (!strings.Contains(word, "::") || word[0] == '[')
	return hasWebPort && !strings.Contains(word, "/") || word == "_" || word == "localhost" || isHostName(word)
}

// isPlainName reports whether a word could be a host's name with no dot, such as "intranet".
func isPlainName(word string) bool {
	return !isAddress(word) && !isDuration(word) && !isDigits(word) && !isWebScheme(word) && !strings.HasSuffix(word, ":")
}

func withoutScheme(s string) string {
	return strings.TrimPrefix(strings.TrimPrefix(s, "https://"), "http://")
}

// isHostName reports whether s is a domain name with a dot, perhaps with a port.
func isHostName(s string) bool {
	name, port, hasPort := strings.Cut(s, ":")
	name = strings.TrimSuffix(name, ".")
	last := strings.LastIndexByte(name, '.') + 1
	if last < 2 || len(name)-last < 2 || !isLetter(name[last]) || hasPort && !isDigits(port) {
		return false
	}
	return strings.TrimLeft(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_") == ""
}

// isInternalName reports whether a name is more likely an upstream server's than a site's.
func isInternalName(s string) bool {
	name, _, _ := strings.Cut(s, ":")
	return slices.Contains([]string{"internal", "local", "svc", "consul", "sock"}, name[strings.LastIndexByte(name, '.')+1:])
}

// isAddress reports whether s is an address, or a list that starts with one.
func isAddress(s string) bool {
	first, _, _ := strings.Cut(s, ",")
	return parseAddr(first).IsValid()
}

// isDuration reports whether s is like nginx's "0.067" or Traefik's "12ms".
// A whole number could be anything, and a number with two decimals is a gzip ratio.
func isDuration(s string) bool {
	whole, fraction, _ := strings.Cut(s, ".")
	if isDigits(whole) && len(whole) < 7 && len(fraction) >= 3 && isDigits(fraction) {
		return true
	}
	return strings.HasSuffix(s, "s") && parseDuration(s, 0) != NoDuration
}

// isExtra reports whether a quoted field is a host, an address or a number.
func isExtra(s string) bool { return isHostName(s) || isAddress(s) || isDuration(s) || isDigits(s) }

func isTimeField(f field) bool {
	return isApacheTime(f.text) || hasShape(f.text, "0000-00-00") && len(f.text) >= len(time.DateTime)
}
