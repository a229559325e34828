package accesslog

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// maxDuration keeps a wild value from overflowing a sum.
const maxDuration = 7 * 24 * time.Hour

func isISOTime(s string) bool { return hasShape(s, "0000-00-00T00:00:00") }

func isApacheTime(s string) bool { return hasShape(s, "00/") && hasShape(s[min(len(s), 6):], "/0000:") }

// parseTime reads Apache's time stamp, ISO 8601, Unix time, and every time_format
// that Caddy names. A time with no zone is in UTC. It returns the zero Time for
// anything else: a request can be judged without.
func parseTime(s string) time.Time {
	var layout string
	switch {
	case len(s) < len("1700000000"):
		return time.Time{}
	case s[2] == '/' && strings.Contains(s, " "):
		layout = "02/Jan/2006:15:04:05 -0700"
	case s[2] == '/':
		layout = "02/Jan/2006:15:04:05"
	case s[4] == '/':
		layout = "2006/01/02 15:04:05"
	case s[4] != '-':
		return parseEpoch(s)
	default:
		layout = isoLayout(s)
	}
	t, _ := time.ParseInLocation(layout, s, time.UTC)
	return t
}

// isoLayout returns the layout for a time that starts with a date such as 2026-11-03.
func isoLayout(s string) string {
	zone := strings.TrimLeft(s[min(len(s), len(time.DateTime)):], ".,0123456789")
	switch withT := isISOTime(s); {
	case withT && zone == "":
		return "2006-01-02T15:04:05"
	case withT && len(zone) == len("+0100"):
		return "2006-01-02T15:04:05Z0700"
	case withT:
		return time.RFC3339
	case zone == "":
		return time.DateTime
	case zone[0] == ' ':
		return time.DateTime + " -0700"
	}
	return time.DateTime + "Z07:00"
}

// parseEpoch tells seconds from milliseconds, microseconds and nanoseconds by their size.
func parseEpoch(s string) time.Time {
	epoch, _ := strconv.ParseFloat(s, 64) // what is no number gives 0
	if !(epoch > 0 && epoch < 1e20) {
		return time.Time{}
	}
	for epoch > 1e11 {
		epoch /= 1000
	}
	return time.UnixMilli(int64(math.Round(epoch * 1000)))
}

// parseDuration reads a number of units, or a text with a unit of its own, such as "12ms".
func parseDuration(s string, unit time.Duration) time.Duration {
	if s == "" || !isDigit(s[0]) {
		return NoDuration
	}
	if strings.HasSuffix(s, "s") {
		if d, err := time.ParseDuration(s); err == nil && d <= maxDuration {
			return d
		}
	} else if n, err := strconv.ParseFloat(s, 64); err == nil && n*float64(unit) <= float64(maxDuration) {
		return time.Duration(math.Round(n * float64(unit)))
	}
	return NoDuration
}
