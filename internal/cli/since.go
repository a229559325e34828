package cli

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// sinceLayouts are the dates and times that --since takes. Those with no zone are local.
var sinceLayouts = []string{
	time.DateOnly, "2006-01-02T15:04", "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", time.RFC3339, "2006-01-02T15:04:05Z0700",
	"2006-01-02 15:04", time.DateTime, time.DateTime + "Z07:00", time.DateTime + " -0700", time.DateTime + " UTC",
	"02/Jan/2006:15:04:05 -0700",
}

var sinceUnits = map[string]time.Duration{
	"s": time.Second, "sec": time.Second, "second": time.Second,
	"m": time.Minute, "min": time.Minute, "minute": time.Minute,
	"h": time.Hour, "hour": time.Hour,
	"d": day, "day": day,
	"w": 7 * day, "week": 7 * day,
}

// parseSince reads the argument of --since.
func parseSince(text string, now time.Time) (time.Time, error) {
	text = strings.TrimSpace(text)
	switch text {
	case "":
		return time.Time{}, nil
	case "today":
		return time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, now.Location()), nil
	case "yesterday":
		return time.Date(now.Year(), now.Month(), now.Day()-1, 0, 0, 0, 0, now.Location()), nil
	}
	if age, ok := parseAge(text); ok {
		return now.Add(-age), nil
	}
	for _, layout := range sinceLayouts {
		zone := now.Location()
		if strings.HasSuffix(layout, "UTC") {
			zone = time.UTC
		}
		if t, err := time.ParseInLocation(layout, text, zone); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("--since takes an age such as 24h or 7d, a date such as 2026-11-03, or a time such as 2026-11-03T10:00:00Z, not %q", text)
}

// parseAge reads "7d", "1h30m" or "2 days ago". time.ParseDuration knows no days.
func parseAge(text string) (time.Duration, bool) {
	const maxAge = 200 * 365 * day
	term := regexp.MustCompile(`^(\d+(?:\.\d+)?) ?([a-z]+) ?`)
	rest, age := strings.TrimSuffix(strings.TrimPrefix(text, "-"), " ago"), 0.0
	for first := true; first || rest != ""; first = false {
		match := term.FindStringSubmatch(rest)
		if match == nil {
			return 0, false
		}
		name := match[2]
		if len(name) > len("ms") {
			name = strings.TrimSuffix(name, "s")
		}
		unit, ok := sinceUnits[name]
		if !ok {
			return 0, false
		}
		n, _ := strconv.ParseFloat(match[1], 64) // the pattern admits only numbers
		rest, age = rest[len(match[0]):], age+n*float64(unit)
	}
	return time.Duration(min(age, float64(maxAge))), true
}
