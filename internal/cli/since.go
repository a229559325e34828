package cli

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// sinceLayouts are the dates and times that --since takes. Those with no zone are local.
var sinceLayouts = []string{time.DateOnly, "2006-01-02T15:04", "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", time.RFC3339}

// parseSince reads the argument of --since.
func parseSince(text string, now time.Time) (time.Time, error) {
	switch text {
	case "":
		return time.Time{}, nil
	case "today":
		return time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, now.Location()), nil
	case "yesterday":
		return time.Date(now.Year(), now.Month(), now.Day()-1, 0, 0, 0, 0, now.Location()), nil
	}
	if age, err := time.ParseDuration(text); err == nil && age > 0 {
		return now.Add(-age), nil
	}
	// time.ParseDuration knows no days.
	number, inDays := strings.CutSuffix(text, "d")
	if days, err := strconv.ParseUint(number, 10, 16); err == nil && inDays {
		return now.UTC().AddDate(0, 0, -int(days)), nil
	}
	for _, layout := range sinceLayouts {
		if t, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), now.Location()); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("--since takes an age such as 24h or 7d, today, yesterday, a date such as 2026-11-03, or a time such as 2026-11-03T10:00:00Z, not %q", text)
}
