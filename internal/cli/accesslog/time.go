package accesslog

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// parseTime reads Apache's time stamp and every time_format that Caddy names.
// It returns the zero Time for anything else: a request can be judged without.
func parseTime(s string) time.Time {
	var layout string
	switch {
	case len(s) < len("1700000000"):
		return time.Time{}
	case s[2] == '/':
		layout = "02/Jan/2006:15:04:05 -0700"
	case s[4] == '/':
		layout = "2006/01/02 15:04:05"
	case s[4] != '-':
		return parseEpoch(s)
	case len(s) == len(time.DateTime):
		layout = time.DateTime
	case s[len(s)-1] == 'Z' || s[len(s)-3] == ':':
		layout = time.RFC3339
	default:
		layout = "2006-01-02T15:04:05Z0700"
	}
	t, _ := time.ParseInLocation(layout, s, time.UTC)
	return t
}

// parseEpoch tells seconds from milliseconds and nanoseconds by their size.
func parseEpoch(s string) time.Time {
	whole, _, _ := strings.Cut(s, ".")
	n, _ := strconv.Atoi(whole) // much faster than ParseFloat
	epoch := float64(n)
	if n < 10 || n == math.MaxInt { // an exponent, as in older console logs, or too large
		epoch, _ = strconv.ParseFloat(s, 64)
	}
	if !(epoch > 0 && epoch < 1e20) {
		return time.Time{}
	}
	for epoch > 1e11 {
		epoch /= 1000
	}
	return time.Unix(int64(epoch), 0)
}
