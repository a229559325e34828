// Package remotetest has the surroundings that tests of remote documents need:
// a publisher on loopback, a storage in memory and a clock.
package remotetest

import (
	"context"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// A Publisher serves one document on loopback, and counts the downloads.
type Publisher struct {
	URL       string
	Downloads atomic.Int32
	handler   atomic.Pointer[http.HandlerFunc]
}

// Publish starts a Publisher, which lasts as long as the test.
func Publish(tb testing.TB, handler http.HandlerFunc) *Publisher {
	p := &Publisher{}
	p.Serve(handler)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.Downloads.Add(1)
		(*p.handler.Load())(w, r)
	}))
	tb.Cleanup(server.Close)
	p.URL = server.URL + "/document"
	return p
}

// Serve changes the answer to later downloads.
func (p *Publisher) Serve(handler http.HandlerFunc) { p.handler.Store(&handler) }

// WantDownloads ends the test unless there have been that many downloads.
func (p *Publisher) WantDownloads(tb testing.TB, want int32) {
	tb.Helper()
	if got := p.Downloads.Load(); got != want {
		tb.Fatalf("%d downloads, want %d", got, want)
	}
}

// Answering returns a handler that always gives one answer.
func Answering(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// Hanging is a handler that gives no answer until its client leaves.
func Hanging(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

// A Disk is a remote.Storage in memory. Use Files only while no refresh runs.
type Disk struct {
	mu    sync.Mutex
	Files map[string]string
}

// Load implements remote.Storage.
func (d *Disk) Load(_ context.Context, key string) ([]byte, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if data, ok := d.Files[key]; ok {
		return []byte(data), nil
	}
	return nil, fs.ErrNotExist
}

// Store implements remote.Storage.
func (d *Disk) Store(_ context.Context, key string, value []byte) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.Files == nil {
		d.Files = map[string]string{}
	}
	d.Files[key] = string(value)
	return nil
}

// A Clock stands at 2026-01-02T03:04:05Z until it is advanced.
type Clock struct{ elapsed atomic.Int64 }

// Now returns the clock's time.
func (c *Clock) Now() time.Time {
	return time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC).Add(time.Duration(c.elapsed.Load()))
}

// Advance moves the clock.
func (c *Clock) Advance(d time.Duration) { c.elapsed.Add(int64(d)) }
