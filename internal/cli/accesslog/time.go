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

// timeLayouts are Apache's time stamp, ISO 8601, and every time_format that Caddy names.
var timeLayouts = []string{
	"02/Jan/2006:15:04:05 -0700", time.DateTime, time.RFC3339, // the usual ones are tried first
	"02/Jan/2006:15:04:05", "2006/01/02 15:04:05",
	"2006-01-02T15:04:05", "2006-01-02T15:04:05Z0700",
	time.DateTime + " -0700", time.DateTime + "Z07:00",
}

// parseTime reads Unix time, or one of timeLayouts. A time with no zone is in UTC.
// It returns the zero Time for anything else: a request can be judged without.
func parseTime(s string) time.Time {
	if len(s) < len("1700000000") {
		return time.Time{}
	}
	if epoch, err := strconv.ParseFloat(s, 64); err == nil && epoch > 0 && epoch < 1e20 {
		// Only its size tells seconds from milliseconds, microseconds and nanoseconds.
		for epoch > 1e11 {
			epoch /= 1000
		}
		return time.UnixMilli(int64(math.Round(epoch * 1000)))
	}
	for _, layout := range timeLayouts {
		if t, err := time.ParseInLocation(layout, s, time.UTC); err == nil {
			return t
		}
	}
	return time.Time{}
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
