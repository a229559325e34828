package edge

import "net/http"

// A headerWriter calls a function just before the final header is sent. That may edit the header, and returns the status to send.
type headerWriter struct {
	http.ResponseWriter
	before func(status int) int
	begun  bool
}

func (w *headerWriter) WriteHeader(status int) {
	if w.begun {
		return
	}
	if w.begun = status >= http.StatusOK || status == http.StatusSwitchingProtocols; w.begun {
		status = w.before(status)
	}
	w.ResponseWriter.WriteHeader(status)
}

func (w *headerWriter) Write(p []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	return w.ResponseWriter.Write(p)
}

// FlushError is what http.ResponseController calls.
func (w *headerWriter) FlushError() error {
	w.WriteHeader(http.StatusOK)
	return http.NewResponseController(w.ResponseWriter).Flush()
}

// Flush implements http.Flusher, for handlers that ask for nothing newer.
func (w *headerWriter) Flush() { _ = w.FlushError() }

// Unwrap lets http.ResponseController hijack connections and set deadlines.
func (w *headerWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
