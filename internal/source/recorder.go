package source

import (
	"errors"
	"net/http"
	"strconv"
)

var errFull = errors.New("robots.txt is over the size limit")

// capped keeps the first MaxBody bytes, and fails after them.
type capped struct {
	data []byte
	full bool
}

func (c *capped) Write(p []byte) (int, error) {
	n := min(len(p), MaxBody-len(c.data))
	c.data = append(c.data, p[:n]...)
	if n < len(p) {
		c.full = true
		return n, errFull
	}
	return n, nil
}

// A recorder is the ResponseWriter of a fetch.
type recorder struct {
	capped
	header http.Header
	status int // 0 if no handler answered
	err    error
}

func (rec *recorder) Header() http.Header { return rec.header }

func (rec *recorder) WriteHeader(status int) {
	if rec.status == 0 && status >= http.StatusOK {
		rec.status = status
	}
}

func (rec *recorder) Write(p []byte) (int, error) {
	rec.WriteHeader(http.StatusOK)
	return rec.capped.Write(p)
}

// Flush keeps handlers that stream from seeing an error.
func (rec *recorder) Flush() {}

// isShort reports whether the body ended before its Content-Length.
func (rec *recorder) isShort() bool {
	length, err := strconv.Atoi(rec.header.Get("Content-Length"))
	return err == nil && len(rec.data) < length && !rec.full
}
