package accesslog

import (
	"strings"
	"time"
)

// A column is what one field of a W3C line holds.
type column uint8

const (
	colOther column = iota
	colDate
	colTime
	colClient
	colHost
	colMethod
	colStem
	colQuery
	colTarget
	colAgent
	colSize
	columnKinds
)

var columnsByName = map[string]column{
	"date":           colDate,
	"time":           colTime,
	"c-ip":           colClient,
	"cs-host":        colHost,
	"cs(host)":       colHost,
	"cs-method":      colMethod,
	"cs-uri-stem":    colStem,
	"cs-uri-query":   colQuery,
	"cs-uri":         colTarget,
	"cs(user-agent)": colAgent,
	"sc-bytes":       colSize,
}

// A w3cLayout is what the directives so far say of the lines that follow.
// IIS writes them again at each restart, and whenever the fields change.
type w3cLayout struct {
	columns []column
	date    string // for logs whose lines have only a time
}

func (l *w3cLayout) directive(line string) {
	name, value, _ := strings.Cut(strings.ToLower(line), ":")
	switch name {
	case "#date":
		l.date, _ = cutWord(value)
	case "#fields":
		l.columns = nil
		for field := range strings.FieldsSeq(value) {
			l.columns = append(l.columns, columnsByName[field])
		}
	}
}

func (l *w3cLayout) parse(line string, r *Request) outcome {
	if l.columns == nil {
		if looksLikeW3C(line) {
			return noFieldsLine
		}
		return unknownFormat
	}
	var fields [columnKinds]string
	fields[colDate] = l.date
	for _, c := range l.columns {
		if fields[c], line = cutWord(line); fields[c] == "" {
			return wrongFieldCount
		}
	}
	switch {
	case line != "":
		return wrongFieldCount
	case fields[colAgent] == "":
		return noAgentW3C
	case fields[colStem] == "" && fields[colTarget] == "":
		return noPathW3C
	}
	if fields[colSize] != "" {
		var ok bool
		if r.Size, ok = parseSize(fields[colSize]); !ok {
			return wrongFieldCount
		}
	}
	r.Time, _ = time.Parse(time.DateTime, fields[colDate]+" "+fields[colTime])
	r.remote = fields[colClient]
	r.Host = undash(fields[colHost])
	r.Method = undash(fields[colMethod])
	r.UserAgent = restoreSpaces(undash(fields[colAgent]))
	if fields[colTarget] != "" {
		return r.setTarget(fields[colTarget])
	}
	target := fields[colStem]
	if strings.ContainsAny(target, "%?#+") {
		target = stemEscaper.Replace(target)
	}
	if query := undash(fields[colQuery]); query != "" {
		target += "?" + query
	}
	return r.setTarget(target)
}

// stemEscaper undoes IIS's decoding of the path, where it changed the meaning.
// A + stands for a space: by default, IIS refuses a path with a real one.
var stemEscaper = strings.NewReplacer("%", "%25", "?", "%3F", "#", "%23", "+", "%20")

// restoreSpaces undoes IIS's writing of a header's spaces as +. A + after a
// space or "(" is real, as in "(compatible; FooBot; +http://example.com/)".
func restoreSpaces(header string) string {
	out := []byte(header)
	for i, c := range out {
		if c == '+' && (i == 0 || out[i-1] != ' ' && out[i-1] != '(') {
			out[i] = ' '
		}
	}
	return string(out)
}

// looksLikeW3C recognises what grep or tail leaves of an IIS log.
func looksLikeW3C(line string) bool {
	_, err := time.Parse(time.DateTime, line[:min(len(line), len(time.DateTime))])
	return err == nil && (strings.Contains(line, " GET /") || strings.Contains(line, " POST /"))
}
