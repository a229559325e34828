package accesslog

import (
	"slices"
	"strings"
)

// parsePlain reads the commonest lines: the combined format as Apache and nginx
// ship it, perhaps with a host in front and more fields at the end. It returns
// unknownFormat for any other. parseFields would give the same result, and halve a replay's speed.
func (r *reader) parsePlain(line string) outcome {
	const afterClient, afterTime, status = "- - [", `] "`, " 000 "
	const timeEnd = len(afterClient) + len(apacheLayout)
	var host string
	client, rest := cutWord(line)
	if !strings.HasPrefix(rest, afterClient) && isHostName(client) {
		host = client
		client, rest = cutWord(rest)
	}
	if len(rest) < timeEnd || !strings.HasPrefix(rest, afterClient) || !strings.HasPrefix(rest[timeEnd:], afterTime) || strings.Contains(rest, `\`) {
		return unknownFormat
	}
	stamp := rest[len(afterClient):timeEnd]
	request, rest, _ := strings.Cut(rest[timeEnd+len(afterTime):], `"`)
	numbers, rest, _ := strings.Cut(rest, `"`)
	referer, rest, _ := strings.Cut(rest, `"`)
	gap, rest, _ := strings.Cut(rest, `"`)
	agent, rest, closed := strings.Cut(rest, `"`)
	if !closed || agent == "" || gap != " " || !hasShape(numbers, status) || !strings.HasSuffix(numbers[len(status):], " ") {
		return unknownFormat
	}
	size, ok := parseSize(numbers[len(status) : len(numbers)-1])
	addr, when := parseAddr(client), r.hour.parse(stamp)
	if !ok || !addr.IsValid() || when.IsZero() {
		return unknownFormat
	}
	tail, _ := splitFields(r.fields[:0], rest)
	r.fields = tail
	if len(tail) > 0 && (!isReferer(referer) || tail[0].quoted() && isProduct(tail[0].text)) {
		return unknownFormat // the User-Agent may be further on
	}
	req := &r.request
	req.Time, req.Addr, req.Host, req.Size, req.UserAgent = when, addr, host, size, undash(agent)
	req.Redirected = isRedirect(numbers[1:4])
	req.setReferer(referer)

	const usual = 9 // fields, from the client to the User-Agent
	hostAt := -1    // in the tail
	if host != "" {
		r.hostPlace = place{0, 1 + usual + len(tail)}
	} else if hostAt = slices.IndexFunc(tail, field.namesHost); hostAt >= 0 {
		r.hostPlace = place{usual + hostAt, usual + len(tail)}
	} else if r.hostPlace.of == usual+len(tail) {
		hostAt = r.hostPlace.index - usual
	}
	for i, f := range tail {
		if i == hostAt {
			req.Host = withoutScheme(undash(f.text))
		} else {
			req.readExtra(f, true)
		}
	}
	return req.setRequestLine(request)
}
