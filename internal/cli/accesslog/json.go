package accesslog

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// dockerPart is the length at which Docker splits a line, less some slack.
const dockerPart = 16_000

// parseJSON reads a line that is a JSON object: a record, or a wrapper around one.
func (r *reader) parseJSON(line string, depth int) outcome {
	var entry caddyEntry
	if o := entry.parse(r, line); o != foreignJSON {
		return o
	}
	r.request = Request{Size: NoSize, Duration: NoDuration}

	var (
		found        [len(jsonFormats)]values
		known        [len(jsonFormats)]int
		text, stream string
		journal      gjson.Result
	)
	for key, value := range gjson.Parse(line).ForEach {
		switch key.Str {
		case "log":
			text = scalar(value)
		case "stream":
			stream = scalar(value)
		case "MESSAGE":
			journal = value
		case "time", "__REALTIME_TIMESTAMP":
			r.stamp = scalar(value)
		}
		for i, f := range jsonFormats {
			if c, ok := f.columns[key.Str]; ok && !value.IsObject() {
				found[i].set(c, scalar(value))
				known[i]++
			}
		}
	}
	switch {
	case text != "":
		return r.unwrapDocker(text, stream, depth)
	case journal.Exists():
		return r.unwrapJournal(journal, depth)
	}

	best := slices.Index(known[:], slices.Max(known[:]))
	// A few keys, such as "time" and "host", are in logs of every kind.
	switch v := &found[best]; {
	case known[best] >= 3 && (v.has[colAgent] || v.has[colTarget] || v.has[colPath] || v.has[colRequest]):
		return r.readValues(&jsonFormats[best], v)
	case entry.hasLevel && !mentionsRequest(line):
		return isOtherEntry
	}
	return foreignJSON
}

// scalar returns a string, a number as it is written, or the first of an array of them.
func scalar(value gjson.Result) string {
	if value.IsArray() {
		value = gjson.Parse(value.Raw[1:])
	}
	if value.Type == gjson.Number {
		return value.Raw
	}
	return value.Str
}

// unwrapDocker reads the text of a line in Docker's json-file. Only the last
// part of a split line ends in a newline. Log shippers write the same keys and
// drop the newline, so a short text that is a whole request is no part.
func (r *reader) unwrapDocker(text, stream string, depth int) outcome {
	more := stream != "" && !strings.HasSuffix(text, "\n")
	if more && len(text) < dockerPart && r.partsOf(stream).Len() == 0 {
		if o := r.parse(text, depth+1); o < unknownFormat || o == isError || o == isMessage {
			return o
		}
	}
	return r.join(stream, text, more, depth)
}

// unwrapJournal reads the MESSAGE of journalctl -o json. It is a list of bytes
// if it has colour codes, and null if it is long and --all was not given.
func (r *reader) unwrapJournal(message gjson.Result, depth int) outcome {
	var raw []byte
	switch {
	case message.Type == gjson.Null:
		return journalBlob
	case message.IsArray() && json.Unmarshal([]byte(message.Raw), &raw) == nil:
		return r.parse(string(raw), depth+1)
	}
	return r.parse(scalar(message), depth+1)
}
