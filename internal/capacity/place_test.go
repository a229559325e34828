package capacity

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// use has an origin answer a request that finds a place at once.
func (r *rig) use(client context.Context, w http.ResponseWriter, req Request, origin http.HandlerFunc) {
	request := httptest.NewRequestWithContext(client, http.MethodGet, "/", nil)
	_ = r.ask(req).place.Use(w, request, func(w http.ResponseWriter) error { origin(w, request); return nil })
	if request.Context() != client {
		r.t.Error("the request has not got its context back")
	}
}

func (r *rig) wantInUse(want int, when string) {
	r.t.Helper()
	if got := r.Status().InUse; got != want {
		r.t.Errorf("%s: %d places are in use, want %d", when, got, want)
	}
}

// A slowReader takes its time over each write.
type slowReader struct {
	http.ResponseWriter
	wait func()
}

func (s slowReader) Write(p []byte) (int, error) { s.wait(); return len(p), nil }

func TestAPlaceIsGivenBackEarly(t *testing.T) {
	write := func(w http.ResponseWriter, n int) { _, _ = w.Write(make([]byte, n)) }
	type step func(*rig, http.ResponseWriter)
	for name, c := range map[string]struct {
		perWrite      time.Duration
		almost, final step
	}{
		"after 1 MiB": {0, func(_ *rig, w http.ResponseWriter) { write(w, 1<<20-1) }, func(_ *rig, w http.ResponseWriter) { write(w, 1) }},
		"for an event stream": {
			0, func(_ *rig, w http.ResponseWriter) {
				w.Header().Set("Content-Type", "Text/Event-Stream; charset=utf-8")
			},
			func(_ *rig, w http.ResponseWriter) { w.(http.Flusher).Flush() },
		},
		"for another protocol": {
			0, func(_ *rig, w http.ResponseWriter) { w.WriteHeader(http.StatusEarlyHints) },
			func(_ *rig, w http.ResponseWriter) { w.WriteHeader(http.StatusSwitchingProtocols) },
		},
		"after 30 s": {
			0, func(r *rig, w http.ResponseWriter) { write(w, 1); r.time.Advance(30*time.Second - 1) },
			func(r *rig, _ http.ResponseWriter) { r.time.Advance(1) },
		},
		"for a slow reader": {
			400 * time.Millisecond, func(_ *rig, w http.ResponseWriter) { write(w, 1); write(w, 1) },
			func(_ *rig, w http.ResponseWriter) { write(w, 1) },
		},
	} {
		r := newRig(t, 1)
		client, hangUp := context.WithCancel(t.Context())
		reader := slowReader{httptest.NewRecorder(), func() { r.time.Advance(c.perWrite) }}
		r.use(client, reader, Request{URL: "/poll"}, func(w http.ResponseWriter, request *http.Request) {
			c.almost(r, w)
			r.wantInUse(1, name+", just before")
			c.final(r, w)
			r.wantInUse(0, name)
			hangUp()
			<-request.Context().Done() // or a stream would outlive its client
		})
		r.wantInUse(0, name+", at the end")
		if logged := r.logs.FilterMessageSnippet("long poll").All(); (len(logged) == 1 && logged[0].ContextMap()["uri"] == "/poll") != (name == "after 30 s") {
			t.Errorf("%s: the log has %v", name, logged)
		}
	}
}

func TestAPlaceStaysTakenWhenItsClientHangsUp(t *testing.T) {
	r := newRig(t, 1)
	client, hangUp := context.WithCancel(t.Context())
	gone := slowReader{httptest.NewRecorder(), func() { t.Error("wrote to a client that has gone") }}
	r.use(client, gone, Request{}, func(w http.ResponseWriter, request *http.Request) {
		hangUp()
		if _, err := io.WriteString(w, "the first half"); err != nil || request.Context().Err() != nil {
			t.Errorf("the origin was stopped: %v, %v", err, request.Context().Err())
		}
		r.wantInUse(1, "while the origin works")
	})
	r.wantInUse(0, "once it has answered")
}

func TestAnExcuseIsDoubtedWhileItGetsTooManyPages(t *testing.T) {
	r := newRig(t, 1)
	image := Request{Line: Line{Kind: Part}, Excuse: "image"}
	// answer has so many excused requests at the origin together.
	answer := func(n, status int, contentType string) {
		tickets := make([]*ticket, n)
		for i := range tickets {
			tickets[i] = r.ask(image)
		}
		r.wantInUse(1, "with excused requests at the origin")
		for _, k := range tickets {
			_ = k.place.Use(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/", nil), func(w http.ResponseWriter) error {
				w.Header().Set("Content-Type", contentType)
				w.WriteHeader(status)
				return nil
			})
		}
	}
	r.ask(Request{})
	answer(500, 200, "image/png")
	answer(500, 404, "text/html")
	answer(14, 200, "text/html")
	for range 100 {
		answer(11, 200, "text/html")
	}
	r.wantLog(0, "need places")

	answer(12, 200, "text/html")
	r.wantLog(1, "need places")
	r.want(placed, "another excuse", r.ask(Request{Excuse: "style"}))
	for range 12 { // each is turned away, which shows that the flood goes on
		k := r.ask(image)
		r.want(waits, "a doubted excuse", k)
		r.time.Advance(10 * time.Second)
	}
	r.time.Advance(time.Minute)
	r.want(placed, "after the flood", r.ask(image))
}

// The endings are all the ways in which a handler can finish with a place.
var endings = []func(http.ResponseWriter) error{
	func(w http.ResponseWriter) error { _, err := w.Write([]byte("page")); return err },
	func(http.ResponseWriter) error { return errors.New("the server writes an error page") },
	func(http.ResponseWriter) error { panic("a handler's fault") },
	func(w http.ResponseWriter) error { _, _ = w.Write([]byte("half")); panic(http.ErrAbortHandler) },
	func(w http.ResponseWriter) error { w.WriteHeader(http.StatusSwitchingProtocols); return nil },
	func(w http.ResponseWriter) error { _, err := w.Write(make([]byte, maxSent)); return err },
}

func TestPlacesNeverExceedTheNumberAndAllComeBack(t *testing.T) {
	for seed := range uint64(20) {
		places := 1 + int(seed%5)
		r := newRig(t, places)
		var clients sync.WaitGroup
		var done atomic.Bool
		var served atomic.Int64
		visit := func(random *rand.Rand) {
			defer func() { _ = recover() }()
			ctx, hangUp := context.WithCancel(t.Context())
			defer hangUp()
			if random.IntN(4) == 0 {
				go hangUp()
			}
			req := Request{Line: Line{Kind(random.IntN(len(patience))), strconv.Itoa(random.IntN(3)), random.IntN(2) == 0}}
			if random.IntN(8) == 0 {
				req.Excuse = "image"
			}
			if place := r.Take(ctx, req); place != nil {
				served.Add(1)
				_ = place.Use(slowReader{httptest.NewRecorder(), runtime.Gosched}, httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil),
					func(w http.ResponseWriter) error {
						runtime.Gosched()
						return endings[random.IntN(len(endings))](w)
					})
			}
		}
		for client := range uint64(30) {
			clients.Go(func() {
				random := rand.New(rand.NewPCG(seed, client))
				for range 20 {
					visit(random)
				}
			})
		}
		go func() { clients.Wait(); done.Store(true) }()
		for random := rand.New(rand.NewPCG(seed, 99)); !done.Load(); runtime.Gosched() {
			r.time.Advance(time.Duration(random.IntN(4_000)) * time.Millisecond) // so that every time limit falls due now and then
			r.resize(places, false)
		}
		r.time.Advance(2 * time.Minute)
		if st := r.Status(); st.InUse+r.excuses["image"].atOrigin != 0 || st.Waiting != 0 || st.MostInUse > places || served.Load() == 0 || len(r.lines)+len(r.turns)+r.time.Pending() != 0 {
			t.Errorf("seed %d: %d were served, and %d timers are left: %+v", seed, served.Load(), r.time.Pending(), st)
		}
	}
}
