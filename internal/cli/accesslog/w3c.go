package accesslog

import "strings"

// A w3cLayout is what the directives so far say of the lines that follow.
// IIS writes them again at each restart, and whenever the fields change.
type w3cLayout struct {
	columns      []column
	date         string // for logs whose lines have only a time
	isCloudFront bool
}

func (l *w3cLayout) directive(line string) outcome {
	name, value, _ := strings.Cut(strings.ToLower(line), ":")
	switch name {
	case "#date":
		l.date, _ = cutWord(value)
	case "#fields":
		l.columns = columnsOf(value)
		l.isCloudFront = strings.Contains(value, "x-edge-") || strings.Contains(value, "x-host-header")
	case "#version", "#software", "#start-date", "#end-date", "#remark":
	default:
		return isComment
	}
	return isUsed
}

func columnsOf(fields string) (columns []column) {
	for field := range strings.FieldsSeq(fields) {
		columns = append(columns, w3cColumns[field])
	}
	return columns
}

// cloudFrontColumns are for CloudFront's lines once grep or tail has dropped
// their #Fields. CloudFront has only ever added fields at the end.
var cloudFrontColumns = columnsOf("date time x-edge-location sc-bytes c-ip cs-method cs(host) cs-uri-stem sc-status cs(referer) cs(user-agent) " +
	"cs-uri-query cs(cookie) x-edge-result-type x-edge-request-id x-host-header cs-protocol cs-bytes time-taken")

func (r *reader) parseW3C(line string) outcome {
	tabs := strings.Contains(line, "\t")
	r.fields = splitW3C(r.fields[:0], line, tabs, len(r.w3c.columns)+maxFields)
	layout := r.w3c
	if len(r.fields) != len(layout.columns) {
		switch {
		case tabs && isCloudFrontLine(r.fields) && !layout.isCloudFront:
			layout = w3cLayout{columns: cloudFrontColumns, isCloudFront: true}
		case layout.columns != nil && (isDigit(line[0]) || mentionsRequest(line)):
			return wrongFieldCount
		default:
			return unknownFormat
		}
	}

	var v values
	spaced := tabs // whether a field could have held a space
	for i, c := range layout.columns[:min(len(layout.columns), len(r.fields))] {
		v.set(c, r.fields[i].text)
		spaced = spaced || r.fields[i].quoted() && c == colAgent
	}
	v.set(colDate, layout.date)
	if _, ok := parseSize(v.text[colSize]); !ok && v.has[colSize] {
		return wrongFieldCount
	}
	switch agent := v.text[colAgent]; {
	case layout.isCloudFront || tabs && !strings.Contains(agent, " ") && (strings.Contains(agent, "%20") || strings.Contains(agent, "%2520")):
		return r.readValues(&cloudFront, &v)
	case spaced && (strings.Contains(agent, " ") || !strings.Contains(agent, "+")):
		return r.readValues(&plainW3C, &v)
	}
	return r.readValues(&iis, &v)
}

func isCloudFrontLine(fields []field) bool {
	const client, path, query = 4, 7, 11
	return len(fields) > query && hasShape(fields[0].text, "0000-00-00") && isAddress(fields[client].text) && strings.HasPrefix(fields[path].text, "/")
}

// splitW3C appends up to limit fields of a line to list. A field may be in
// quotation marks, and then two of them stand for one.
func splitW3C(list []field, line string, tabs bool, limit int) []field {
	separator := " "
	if tabs {
		separator = "\t"
	}
	for line != "" && len(list) < limit {
		var f field
		if !tabs {
			line = strings.TrimLeft(line, " ")
		}
		if end := closingW3CQuote(line, separator[0]); end > 0 {
			f = field{text: strings.ReplaceAll(line[1:end], `""`, `"`), mark: '"'}
			line = line[min(end+2, len(line)):]
		} else {
			f.text, line, _ = strings.Cut(line, separator)
		}
		list = append(list, f)
	}
	return list
}

// closingW3CQuote returns the index of the mark that closes a quoted field at the start of s, or -1.
func closingW3CQuote(s string, separator byte) int {
	if !strings.HasPrefix(s, `"`) {
		return -1
	}
	for i := 1; i < len(s); i++ {
		switch {
		case s[i] != '"':
		case i+1 == len(s) || s[i+1] == separator:
			return i
		case s[i+1] == '"':
			i++
		}
	}
	return -1
}
