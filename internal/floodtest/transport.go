package floodtest

import (
	"net"
	"net/http"
	"net/http/httptest"
)

// InProcess is a RoundTripper that calls a handler with no network. The request's RemoteAddr is its forwarded address.
// When a client hangs up, the request's context ends, and the handler may go on.
type InProcess struct{ http.Handler }

// RoundTrip implements http.RoundTripper.
func (p InProcess) RoundTrip(req *http.Request) (*http.Response, error) {
	r := httptest.NewRequestWithContext(req.Context(), req.Method, req.URL.RequestURI(), req.Body)
	r.Host, r.Header, r.ContentLength = req.URL.Host, req.Header.Clone(), req.ContentLength
	r.RemoteAddr = net.JoinHostPort(req.Header.Get("X-Forwarded-For"), "4000")
	w, done := httptest.NewRecorder(), make(chan struct{})
	go func() {
		defer close(done)
		p.ServeHTTP(w, r)
	}()
	select {
	case <-done:
		return w.Result(), nil
	case <-req.Context().Done():
		return nil, req.Context().Err()
	}
}
