package htmlfilter

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A limit is a directive with a value. The zero limit is absent.
type limit struct {
	text   string // such as "max-snippet:50"
	amount int64  // the less, the stricter
}

func (l limit) stricterThan(o limit) bool {
	return l.text != "" && (o.text == "" || l.amount < o.amount)
}

// A limitKind is an index in limitKinds.
type limitKind int

const (
	limitSnippet limitKind = iota
	limitImagePreview
	limitVideoPreview
	limitDate // last in a list, since a date may hold commas
	numLimits
)

var limitKinds = [numLimits]struct {
	name, needs string
	parse       func(value string) (l limit, ok bool) // l.text is what follows the colon
}{
	limitSnippet:      {"max-snippet", "a number of characters, or -1 for no limit", parseCount},
	limitImagePreview: {"max-image-preview", "none, standard or large", parseImageSize},
	limitVideoPreview: {"max-video-preview", "a number of seconds, or -1 for no limit", parseCount},
	limitDate:         {"unavailable_after", "a date such as 2030-06-25 or 25 Jun 2030 15:00:00 GMT", parseDate},
}

func lookupLimit(name string) (limitKind, bool) {
	for kind := range numLimits {
		if equalFold(name, limitKinds[kind].name) {
			return kind, true
		}
	}
	return 0, false
}

// read returns the limit with the given value, or the zero limit if that is bad.
func (k limitKind) read(value string) limit {
	l, ok := limitKinds[k].parse(value)
	if !ok {
		return limit{}
	}
	l.text = limitKinds[k].name + ":" + l.text
	return l
}

func parseCount(value string) (limit, bool) {
	n, err := strconv.ParseInt(value, 10, 64)
	l := limit{strconv.FormatInt(n, 10), n}
	if n == -1 {
		l.amount = math.MaxInt64
	}
	return l, err == nil && n >= -1
}

func parseImageSize(value string) (limit, bool) {
	value = lowerString(value)
	rank := slices.Index([]string{"none", "standard", "large"}, value)
	return limit{value, int64(rank)}, rank >= 0
}

// The parts of RFC 822, RFC 850 and ISO 8601 dates, as people write them.
var (
	dayLayouts  = []string{"2006-01-02", "2 Jan 2006", "2 January 2006", "2 Jan 06", "2-Jan-2006", "2-Jan-06", "Jan 2, 2006", "January 2, 2006"}
	timeLayouts = []string{"", " 15:04:05", " 15:04", "T15:04:05", "T15:04"}
	zoneLayouts = []string{"", "Z07:00", "Z0700", " Z07:00", " Z0700", " MST"}

	// zoneHours are RFC 822's zones, which package time takes for UTC.
	zoneHours = map[string]int64{"EDT": -4, "EST": -5, "CDT": -5, "CST": -6, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8}
)

const maxDate = len("Wednesday, 25 September 2030 15:00:00.000000000 +02:00")

func parseDate(value string) (limit, bool) {
	if len(value) > maxDate || !isASCII(value) {
		return limit{}, false
	}
	value = strings.Join(strings.Fields(value), " ")
	date := strings.ToUpper(value)
	if i := seek(date, 0, ", "); isWeekday(date[:i]) {
		date = date[skip(date, i, ", "):]
	}
	for _, day := range dayLayouts {
		// Trying every combination would make a page full of bad dates slow.
		var failure *time.ParseError
		if _, err := time.Parse(day, date); errors.As(err, &failure) && failure.LayoutElem != "" {
			continue
		}
		for _, clock := range timeLayouts {
			for _, zone := range zoneLayouts {
				if t, err := time.ParseInLocation(day+clock+zone, date, time.UTC); err == nil {
					name, _ := t.Zone()
					return limit{" " + value, t.Unix() - zoneHours[name]*3600}, true
				}
			}
		}
	}
	return limit{}, false
}

func isWeekday(word string) bool {
	for day := range time.Weekday(7) {
		if name := day.String(); equalFold(word, name) || equalFold(word, name[:3]) {
			return true
		}
	}
	return false
}
