package response

import (
	"io"
	"net/http"
)

// A Tap is a ResponseWriter that lets its owner act at two moments of an answer, and passes
// everything on as it is. Streams still flush, tunnels still open, and files keep sendfile.
// It is the base of all our wrappers.
type Tap struct {
	http.ResponseWriter

	// OnHeader, if set, is called just before the final header is sent. It may edit the header, and returns the status to send.
	OnHeader func(status int) int

	// Gate, if set, is told of each step that may have to wait for the client.
	Gate Gate

	begun bool
}

// A Gate watches the steps of sending an answer.
type Gate interface {
	// Enter is given the step's number of bytes, if that is known. If it reports false, the step is skipped and seems to succeed.
	Enter(size int) bool
	// Leave follows each step that was taken.
	Leave()
}

// WriteHeader implements http.ResponseWriter.
func (t *Tap) WriteHeader(status int) {
	if t.begun {
		return
	}
	t.begun = status >= http.StatusOK || status == http.StatusSwitchingProtocols
	if t.begun && t.OnHeader != nil {
		status = t.OnHeader(status)
	}
	t.ResponseWriter.WriteHeader(status)
}

// send takes one step, and reports false if the Gate has it skipped.
func (t *Tap) send(size int, step func()) bool {
	t.WriteHeader(http.StatusOK)
	if t.Gate != nil {
		if !t.Gate.Enter(size) {
			return false
		}
		defer t.Gate.Leave()
	}
	step()
	return true
}

// Write implements http.ResponseWriter.
func (t *Tap) Write(p []byte) (n int, err error) {
	if !t.send(len(p), func() { n, err = t.ResponseWriter.Write(p) }) {
		return len(p), nil
	}
	return n, err
}

// ReadFrom implements io.ReaderFrom.
func (t *Tap) ReadFrom(r io.Reader) (n int64, err error) {
	t.send(0, func() { n, err = io.Copy(t.ResponseWriter, r) })
	return n, err
}

// FlushError is what http.ResponseController calls.
func (t *Tap) FlushError() (err error) {
	t.send(0, func() { err = http.NewResponseController(t.ResponseWriter).Flush() })
	return err
}

// Flush implements http.Flusher, for handlers that ask for nothing newer.
func (t *Tap) Flush() { _ = t.FlushError() }

// Unwrap lets http.ResponseController hijack connections and set deadlines.
func (t *Tap) Unwrap() http.ResponseWriter { return t.ResponseWriter }
