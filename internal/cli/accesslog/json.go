package accesslog

import (
	"encoding/json"
	"strings"
	"sync"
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
		found                 [len(jsonFormats)]values
		known                 [len(jsonFormats)]int
		text, stream, journal string
	)
	c := cursor{json: line}
	for key := range c.members {
		uses := jsonKeys()[key]
		switch {
		case key == "log":
			text = c.text()
		case key == "stream":
			stream = c.text()
		case key == "MESSAGE":
			journal = c.raw()
		case key == "__REALTIME_TIMESTAMP":
			r.stamp = c.text()
		case uses == nil || c.peek() == '{':
			c.raw()
		default:
			value := c.text()
			for _, use := range uses {
				found[use.format].set(use.column, value)
				known[use.format]++
			}
			if key == "time" {
				r.stamp = value
			}
		}
	}
	switch {
	case c.broken:
		return brokenJSON
	case text != "":
		return r.unwrapDocker(text, stream, depth)
	case journal != "":
		return r.unwrapJournal(journal, depth)
	}

	best := 0
	for i := range known {
		if known[i] > known[best] {
			best = i
		}
	}
	// A few keys, such as "time" and "host", are in logs of every kind.
	switch v := &found[best]; {
	case known[best] >= 3 && (v.has[colAgent] || v.has[colTarget] || v.has[colPath] || v.has[colRequest]):
		return r.readValues(&jsonFormats[best], v)
	case entry.hasLevel && !mentionsRequest(line):
		return isOtherEntry
	}
	return foreignJSON
}

// A keyUse is what a key means in one of jsonFormats.
type keyUse struct {
	format int
	column column
}

var jsonKeys = sync.OnceValue(func() map[string][]keyUse {
	keys := map[string][]keyUse{}
	for i, f := range jsonFormats {
		for key, c := range f.columns {
			keys[key] = append(keys[key], keyUse{i, c})
		}
	}
	return keys
})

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
func (r *reader) unwrapJournal(message string, depth int) outcome {
	var raw []byte
	switch {
	case message == "null":
		return journalBlob
	case message[0] == '[' && json.Unmarshal([]byte(message), &raw) == nil:
		return r.parse(string(raw), depth+1)
	}
	return r.parse((&cursor{json: message}).text(), depth+1)
}
