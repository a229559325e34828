package accesslog

import (
	"regexp"
	"strings"
)

// An outcome is what one line turned out to be.
type outcome uint8

const (
	isRequest outcome = iota
	isUsed            // a blank line, a W3C directive, or a part of a longer line

	// These are sound lines with nothing to judge.
	isPathless
	isComment
	isMarker
	isOtherEntry

	// The rest are unreadable.
	unknownFormat
	isError
	isMessage
	tooLong
	unjoined
	journalBlob
	brokenCombined
	unclearSize
	brokenJSON
	prettyJSON
	foreignJSON
	wrongFieldCount
	noFieldsLine
	noPath
	noAgent
)

// causes complete "the line ...".
var causes = [...]string{
	isPathless:      `is a request for no path, such as "-" or "OPTIONS *"`,
	isComment:       "is a comment",
	isMarker:        "is a note by journalctl or tail",
	isOtherEntry:    "is one of the server's other log entries",
	unknownFormat:   "is not in a known log format",
	isError:         "is from an error log",
	isMessage:       "is a program's message, not a request",
	tooLong:         "is longer than 1 MiB",
	unjoined:        "is the start of a split line whose end is missing",
	journalBlob:     "was withheld by journalctl, which needs --all to print it",
	brokenCombined:  "is cut short, or its fields are not those of the combined format",
	unclearSize:     "has more numbers after its status than the combined format, as Envoy's and S3's logs do, which are not supported",
	brokenJSON:      "is not one whole JSON object",
	prettyJSON:      "starts JSON that is spread over lines, which jq -c would join",
	foreignJSON:     "is JSON, but its keys are not those of a known log format",
	wrongFieldCount: "does not have the fields that the #Fields line names",
	noFieldsLine:    "looks like W3C format, but no #Fields line comes before it",
	noPath:          "has no field for the URL",
	noAgent:         "has no User-Agent field",
}

// signs tell what a line is when it is no record.
var signs = []struct {
	outcome outcome
	pattern *regexp.Regexp
}{
	{isMarker, regexp.MustCompile(`^(-- .* --|==> .* <==|Hint: .*)$`)},
	// These are the other lines of journalctl's verbose and export forms.
	{isMarker, regexp.MustCompile(`^(_*[A-Z][A-Z0-9_]+=|.{0,40}\[s=[0-9a-f]+;i=)`)},
	{journalBlob, regexp.MustCompile(`^\[[0-9.]+[BKM] blob data\]$`)},
	{isError, regexp.MustCompile(`^(\d{4}/\d\d/\d\d \S+|\[\w{3} \w{3} [^\]]+\]) \[[\w:]+\] `)},
	{noFieldsLine, regexp.MustCompile(`^\d{4}-\d\d-\d\d\s\d\d:\d\d:\d\d\s.*\b(GET|HEAD|POST)\s`)},
}

// diagnose gives the likely cause for a line that no reader took.
func diagnose(line string, wrapped bool) outcome {
	for _, s := range signs {
		if s.pattern.MatchString(line[:min(len(line), 400)]) {
			return s.outcome
		}
	}
	if wrapped && !mentionsRequest(line) {
		return isMessage
	}
	return unknownFormat
}

// mentionsRequest reports whether a line may be a request in an unknown format.
func mentionsRequest(line string) bool {
	return strings.Contains(line, "GET") || strings.Contains(line, "POST") || strings.Contains(line, "HEAD")
}
