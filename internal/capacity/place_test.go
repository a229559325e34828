package capacity

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// use has an origin answer a request, as a site does. It reports whether the request found a place.
func (r *rig) use(client context.Context, w http.ResponseWriter, t ticket, origin http.HandlerFunc) bool {
	turn, _ := r.take(client, &t)
	if turn.Place == nil {
		return false
	}
	request := httptest.NewRequestWithContext(client, http.MethodGet, "/", nil)
	defer func() {
		turn.Place.Release()
		if request.Context() != client {
			r.t.Error("the request has not got its context back")
		}
	}()
	origin(turn.Place.Watch(w, request), request)
	return true
}

// A reader is a client's end of an answer.
type reader struct {
	http.ResponseWriter
	perWrite time.Duration
	sendfile *bool
}

func (s reader) Write(p []byte) (int, error) {
	time.Sleep(s.perWrite)
	return len(p), nil
}

func (s reader) ReadFrom(r io.Reader) (int64, error) {
	*s.sendfile = true
	return io.Copy(io.Discard, r)
}

func send(w http.ResponseWriter, n int) { _, _ = w.Write(make([]byte, n)) }

func TestAPlaceIsGivenBackEarly(t *testing.T) {
	for name, c := range map[string]struct {
		perWrite      time.Duration
		almost, final func(http.ResponseWriter)
	}{
		"after 1 MiB": {0, func(w http.ResponseWriter) { send(w, 1<<20-1) }, func(w http.ResponseWriter) { send(w, 1) }},
		"for an event stream": {
			0, func(w http.ResponseWriter) { w.Header().Set("Content-Type", "Text/Event-Stream; charset=utf-8") },
			func(w http.ResponseWriter) { w.(http.Flusher).Flush() },
		},
		"for another protocol": {
			0, func(w http.ResponseWriter) { w.WriteHeader(http.StatusEarlyHints) },
			func(w http.ResponseWriter) { w.WriteHeader(http.StatusSwitchingProtocols) },
		},
		"after 30 s": {
			0, func(w http.ResponseWriter) { send(w, 1); time.Sleep(30*time.Second - 1) },
			func(http.ResponseWriter) { time.Sleep(time.Nanosecond) },
		},
		"for a slow reader": {
			400 * time.Millisecond, func(w http.ResponseWriter) { send(w, 1); send(w, 1) },
			func(w http.ResponseWriter) { send(w, 1) },
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, 1)
			client, hangUp := context.WithCancel(t.Context())
			defer hangUp()
			r.use(client, reader{ResponseWriter: httptest.NewRecorder(), perWrite: c.perWrite}, ticket{uri: "/poll"}, func(w http.ResponseWriter, request *http.Request) {
				c.almost(w)
				r.wantInUse(1, name+", just before")
				c.final(w)
				r.wantInUse(0, name)
				hangUp()
				<-request.Context().Done() // or a stream would outlive its client
			})
			r.wantInUse(0, name+", at the end")
			if logged := r.logs.FilterMessageSnippet("long poll").All(); (len(logged) == 1 && logged[0].ContextMap()["uri"] == "/poll") != (name == "after 30 s") {
				t.Errorf("%s: the log has %v", name, logged)
			}
		})
	}
}

func TestAFileKeepsSendfile(t *testing.T) {
	var sendfile bool
	newRig(t, 1).use(t.Context(), reader{ResponseWriter: httptest.NewRecorder(), sendfile: &sendfile}, ticket{}, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.CopyN(w, strings.NewReader("a file"), 6) // as http.ServeContent does
	})
	if !sendfile {
		t.Error("the file was copied through Write")
	}
}

func TestAPlaceStaysTakenWhenItsClientHangsUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, gone := newRig(t, 1), httptest.NewRecorder()
		client, hangUp := context.WithCancel(t.Context())
		defer hangUp()
		r.use(client, gone, ticket{}, func(w http.ResponseWriter, request *http.Request) {
			hangUp()
			if _, err := io.WriteString(w, "the first half"); err != nil || request.Context().Err() != nil || gone.Body.Len() > 0 {
				t.Errorf("the origin was stopped, or the client was written to: %v, %v", err, request.Context().Err())
			}
			r.wantInUse(1, "while the origin works")
		})
		r.wantInUse(0, "once it has answered")
	})
}

// The endings are all the ways in which a handler can finish with a place.
var endings = []func(http.ResponseWriter){
	func(w http.ResponseWriter) { send(w, 1) },
	func(http.ResponseWriter) {}, // it returns an error
	func(http.ResponseWriter) { panic(errors.New("a handler's fault")) },
	func(w http.ResponseWriter) { send(w, 1); panic(http.ErrAbortHandler) },
	func(w http.ResponseWriter) { w.WriteHeader(http.StatusSwitchingProtocols) },
	func(w http.ResponseWriter) { send(w, maxSent) },
}

func TestEveryPlaceComesBackAndEveryWaitEnds(t *testing.T) {
	times := []time.Duration{0, 0, 50 * time.Millisecond, 200 * time.Millisecond, 700 * time.Millisecond, 3 * time.Second, 40 * time.Second}
	for seed := range uint64(20) {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, 1+int(seed%5))
			var served, turnedAway atomic.Int64
			visit := func(random *rand.Rand) {
				defer func() {
					if cause := recover(); cause != nil && !strings.Contains(cause.(error).Error(), "andler") {
						t.Error(cause)
					}
				}()
				someTime := func() time.Duration { return times[random.IntN(len(times))] }
				ctx, hangUp := context.WithTimeout(t.Context(), 4*someTime())
				defer hangUp()
				req := ticket{client: clientID(random.IntN(300)), kind: kind(random.IntN(int(kinds))), sharedLine: lineID{sum: random.Uint64N(3)}}
				req.canAsk = req.kind.isPage() && random.IntN(2) == 0
				req.ownLine.sum, req.brief = uint64(req.client), req.canAsk
				came := time.Now()
				if !r.use(ctx, reader{ResponseWriter: httptest.NewRecorder(), perWrite: someTime() / 10}, req, func(w http.ResponseWriter, _ *http.Request) {
					served.Add(1)
					time.Sleep(someTime())
					endings[random.IntN(len(endings))](w)
				}) {
					turnedAway.Add(1)
					if time.Since(came) > 30*time.Second {
						t.Errorf("seed %d: a request waited for %v", seed, time.Since(came))
					}
				}
				r.resize(1 + random.IntN(5))
			}
			var clients sync.WaitGroup
			for client := range uint64(40) {
				clients.Go(func() {
					random := rand.New(rand.NewPCG(seed, client))
					for range 20 {
						visit(random)
					}
				})
			}
			clients.Wait()
			time.Sleep(2 * time.Minute)
			st := r.status("")
			if st.InUse+st.Waiting+len(st.Busy) != 0 || served.Load() == 0 || turnedAway.Load() == 0 || r.troubled || r.alarm.Stop() {
				t.Errorf("seed %d: %d were served and %d not, and the queue is not at rest: %+v", seed, served.Load(), turnedAway.Load(), st)
			}
			for i := range r.classes {
				if c := &r.classes[i]; c.counted.Len()+c.waiting+c.lightest.Len()+c.longest.Len()+c.used.open != 0 {
					t.Errorf("seed %d: %s have left something", seed, c)
				}
			}
		})
	}
}
