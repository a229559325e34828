package floodtest

import (
	"cmp"
	"context"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"path"
	"strings"
	"sync/atomic"
	"time"
)

const (
	// Workers is how many pages the origin makes at once.
	Workers = 4
	// PageTime is how long a worker takes for a usual page.
	PageTime = 200 * time.Millisecond

	backlog = 511 // how many requests may wait for a worker, as in php-fpm
)

// An Origin is an application with a few workers and a queue. As PHP does, it goes on when the client has gone.
type Origin struct {
	running context.Context
	stop    func()
	workers chan struct{}
	self    atomic.Pointer[client] // with which it calls its own site
	inside  atomic.Int64           // requests
}

// NewOrigin returns an Origin for one Run. In a synctest bubble, call it inside.
func NewOrigin() *Origin {
	running, stop := context.WithCancel(context.Background())
	return &Origin{running: running, stop: stop, workers: make(chan struct{}, Workers)}
}

// cost returns how long a URL waits for something that needs no worker, and how long it then keeps a worker.
func cost(u *url.URL) (wait, work time.Duration) {
	wait, _ = time.ParseDuration(u.Query().Get("wait")) // most URLs do not wait
	work, err := time.ParseDuration(u.Query().Get("work"))
	if err != nil {
		work = PageTime
	}
	return wait, work
}

// bodyOf returns what the origin answers, which is different for each page.
func bodyOf(method string, u *url.URL) string { return "<p>" + method + " " + u.EscapedPath() }

func (o *Origin) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/robots.txt" {
		fmt.Fprint(w, "User-agent: *\nDisallow: /history/\n")
		return
	}
	inside := o.inside.Add(1)
	defer o.inside.Add(-1)
	w.Header().Set("Content-Type", cmp.Or(r.URL.Query().Get("type"), mime.TypeByExtension(path.Ext(r.URL.Path)), "text/html"))
	if inside > Workers+backlog || !o.spend(r.URL) {
		w.WriteHeader(http.StatusBadGateway)
	} else if strings.HasPrefix(r.URL.Path, "/missing/") {
		w.WriteHeader(http.StatusNotFound)
	}
	fmt.Fprint(w, bodyOf(r.Method, r.URL))
}

// spend takes the time that a URL costs, and reports whether that went well.
func (o *Origin) spend(u *url.URL) bool {
	wait, work := cost(u)
	sleep(o.running, wait)
	switch {
	case work == 0: // a static file, or another program's answer
	case strings.HasPrefix(u.Path, "/portal/"): // a front end, which has the work done through the site's public address
		return o.self.Load().visit(o.running, get("/api/portal?type=application/json"), givesUp, 0).err == nil
	default:
		o.workers <- struct{}{}
		sleep(o.running, work)
		<-o.workers
	}
	return o.running.Err() == nil
}
