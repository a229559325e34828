package challenge

import (
	"context"
	"errors"
	"regexp"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/caddyrobots/caddy-robots/internal/remote"
	"github.com/caddyrobots/caddy-robots/internal/remote/remotetest"
)

// A storage is one that a fleet shares, and that a test can break. Each call takes a moment.
type storage struct {
	remotetest.Disk
	turn    chan struct{}
	failing atomic.Value  // the name of the method that fails
	hung    chan struct{} // if set, Load waits for it and ignores its context
	loads   atomic.Int32

	logs   *observer.ObservedLogs
	keeper remote.Keeper
}

func newStorage(stored string) *storage {
	core, logs := observer.New(zap.WarnLevel)
	s := &storage{turn: make(chan struct{}, 1), logs: logs}
	s.keeper = remote.Keeper{Storage: s, Logger: zap.New(core)}
	if stored != "" {
		s.Files = map[string]string{"robots/challenge/key.json": stored}
	}
	return s
}

func (s *storage) call(method string) error {
	if time.Sleep(time.Millisecond); s.failing.Load() == method {
		return errors.New("out of order")
	}
	return nil
}

func (s *storage) Load(ctx context.Context, key string) ([]byte, error) {
	if s.loads.Add(1); s.hung != nil {
		<-s.hung
	}
	if err := s.call("Load"); err != nil {
		return nil, err
	}
	return s.Disk.Load(ctx, key)
}

func (s *storage) Store(ctx context.Context, key string, value []byte) error {
	if err := s.call("Store"); err != nil {
		return err
	}
	return s.Disk.Store(ctx, key, value)
}

func (s *storage) Lock(context.Context, string) error {
	err := s.call("Lock")
	if err == nil {
		s.turn <- struct{}{}
	}
	return err
}

func (s *storage) Unlock(context.Context, string) error {
	<-s.turn
	return nil
}

// key asks as a request does under the first configuration.
func (s *storage) key(r *Keyring) *Key {
	return r.Key(context.Background(), s.keeper, start, firstWait)
}

// settled asks, lets any work in the background end, and asks again.
func (s *storage) settled(r *Keyring, loaded time.Time) *Key {
	r.Key(context.Background(), s.keeper, loaded, firstWait)
	time.Sleep(time.Second)
	return r.Key(context.Background(), s.keeper, loaded, firstWait)
}

func (s *storage) wantWarnings(t *testing.T, want int, text string) {
	t.Helper()
	if got := s.logs.FilterMessageSnippet(text).Len(); got != want || s.logs.Len() != want {
		t.Errorf("want %d warnings that say %q, got %v", want, text, s.logs.All())
	}
}

func same(a, b *Key) bool {
	return a != nil && b != nil && !a.passEnds(Visit{Host: shop, Header: header("Cookie", passCookie+"="+passFor(b, shop)), Now: start}).IsZero()
}

const storedV1 = `{"version":1,"secret":"secret"}`

func TestTheKeyIsMadeOnceAndSurvivesARestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, r := newStorage(""), new(Keyring)
		first := s.key(r)
		loads := s.loads.Load()
		if time.Sleep(month); s.settled(r, start) != first || s.loads.Load() != loads {
			t.Error("the storage was read again")
		}
		if !same(first, s.key(new(Keyring))) || same(first, newStorage("").key(new(Keyring))) {
			t.Error("the key must be the same after a restart, and differ on another storage")
		}
		if stored := s.Files[storageKey]; !regexp.MustCompile(`^\{"version":1,"secret":"[A-Z2-7]{52}"\}$`).MatchString(stored) {
			t.Errorf("the storage holds %s", stored)
		}
		s.wantWarnings(t, 0, "")
	})
}

func TestAStoredKeyOfVersion1Opens(t *testing.T) {
	for _, stored := range []string{storedV1, "{\r\n \"secret\": \"secret\", \"note\": 1, \"version\": 1\r\n}\r\n"} {
		if !same(testKey, newStorage(stored).key(new(Keyring))) {
			t.Errorf("%q gives another key, or none", stored)
		}
	}
}

func TestAFleetThatStartsAtOnceAgrees(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, keys := newStorage(""), make([]*Key, 8)
		var wg sync.WaitGroup
		for i := range keys {
			wg.Go(func() { keys[i] = s.key(new(Keyring)) })
		}
		wg.Wait()
		for i, key := range keys {
			if !same(keys[0], key) {
				t.Errorf("server %d has a key of its own", i)
			}
		}
	})
}

func TestAFailingStorageIsTriedAgainLater(t *testing.T) {
	for _, method := range []string{"Load", "Lock", "Store"} {
		t.Run(method, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s, r := newStorage(""), new(Keyring)
				s.failing.Store(method)
				if s.settled(r, start) != nil {
					t.Error("there is a key that no other server has")
				}
				if s.failing.Store(""); s.settled(r, start) != nil {
					t.Error("it did not wait before it tried again")
				}
				if time.Sleep(retryAfter); s.settled(r, start) == nil {
					t.Error("it did not recover")
				}
				s.wantWarnings(t, 1, "nobody is challenged")
			})
		})
	}
}

func TestADamagedKeyIsReportedAndLeftAlone(t *testing.T) {
	for _, stored := range []string{"\x00\x00", storedV1[:20], `{"version":1}`, `{"version":2,"secret":"secret"}`, "null"} {
		s := newStorage(stored)
		if s.key(new(Keyring)) != nil || s.Files[storageKey] != stored {
			t.Errorf("%q gave a key, or was replaced", stored)
		}
	}
	synctest.Test(t, func(t *testing.T) {
		s := newStorage("null")
		s.settled(new(Keyring), start)
		s.wantWarnings(t, 1, "nobody is challenged")
	})
}

func TestAHangingStorageHoldsRequestsOnlyBriefly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, r, began := newStorage(storedV1), new(Keyring), time.Now()
		s.hung = make(chan struct{})
		for range 3 {
			if s.key(r) != nil || time.Since(began) != 5*time.Second {
				t.Errorf("a request ended after %v", time.Since(began))
			}
		}
		time.Sleep(time.Hour)
		if s.settled(r, start); s.loads.Load() != 1 {
			t.Errorf("%d calls hang", s.loads.Load())
		}
		s.wantWarnings(t, 1, "nobody is challenged")
		if close(s.hung); !same(testKey, s.settled(r, start)) {
			t.Error("it did not recover")
		}
	})
}

func TestAReload(t *testing.T) {
	for _, tt := range []struct {
		name, stored, failing string
		want                  *Key
		warnings              int
	}{
		{name: "during an outage keeps the key", failing: "Load", want: testKey, warnings: 1},
		{name: "to an empty storage takes the key along", want: testKey},
		{name: "to a fleet's storage takes its key", stored: `{"version":1,"secret":"fleet"}`, want: NewKey([]byte("fleet"))},
	} {
		t.Run(tt.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r, next := new(Keyring), newStorage(tt.stored)
				newStorage(storedV1).key(r)
				if next.failing.Store(tt.failing); !same(tt.want, next.settled(r, start.Add(time.Hour))) {
					t.Error("it has another key, or none")
				}
				next.wantWarnings(t, tt.warnings, "stays in use")
				if tt.failing == "" && !same(tt.want, next.key(new(Keyring))) {
					t.Error("a restart gives another key")
				}
			})
		})
	}
}
