package store

import (
	"strconv"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

// A partition is a Redis that one server of a fleet can be shut out of.
type partition struct {
	*server
	cutOff, peer *Redis
}

func newPartition(t *testing.T) partition {
	p := partition{server: startServer(t, "--user", "a", "on", ">a", "~*", "+@all")}
	p.cutOff, _ = connectPatiently(t, "redis://a:a@"+p.addr)
	p.peer, _ = connectPatiently(t, p.url())
	return p
}

func (p partition) grant(t *testing.T, rights string) {
	expect.NoError(t, p.admin(t).Do(t.Context(), "ACL", "SETUSER", "a", rights).Err())
}

func (p partition) begin(t *testing.T) { p.grant(t, "-@all") }

func (p partition) end(t *testing.T) {
	if p.cutOff.Up() {
		t.Fatal("the server was not cut off")
	}
	p.grant(t, "+@all")
	expect.Eventually(t, "the store recovers", p.cutOff.Up)
}

func TestFleetLearnsWhatWasWrittenDuringAnOutage(t *testing.T) {
	t.Parallel()
	const many = 1000 // several batches
	p := newPartition(t)
	p.peer.Set(t.Context(), "set over", "old", time.Hour)
	p.peer.Set(t.Context(), "added over", "old", time.Minute)
	p.cutOff.Set(t.Context(), "only copied", "old", time.Hour)
	p.cutOff.memory.Set(t.Context(), "another site's", "v", time.Hour)

	p.begin(t)
	for i := range many {
		p.cutOff.Set(t.Context(), strconv.Itoa(i), "ours", time.Hour)
	}
	p.cutOff.Add(t.Context(), "added", "ours", time.Hour)
	p.cutOff.Set(t.Context(), "set over", "ours", 2*time.Hour)
	p.cutOff.Add(t.Context(), "added over", "ours", time.Hour)
	p.cutOff.Set(t.Context(), "overtaken", "ours", time.Hour)
	p.peer.Set(t.Context(), "overtaken", "peer's", 2*time.Hour)
	p.peer.Set(t.Context(), "only copied", "peer's", time.Minute)
	p.end(t)

	// The peer reads first, so it cannot owe a value to a read by the other.
	for _, r := range []*Redis{p.peer, p.cutOff} {
		for _, key := range []string{"0", strconv.Itoa(many - 1), "added", "set over", "added over"} {
			wantValue(t, r, key, "ours")
		}
		wantValue(t, r, "overtaken", "peer's")
		wantValue(t, r, "only copied", "peer's")
	}
	wantValue(t, p.peer, "another site's", "")
	admin := p.admin(t)
	if n := admin.DBSize(t.Context()).Val(); n < many {
		t.Errorf("Redis has %d keys", n)
	}
	if ttl := admin.PTTL(t.Context(), keyPrefix+"added").Val(); ttl <= 0 || ttl > time.Hour-probeInterval/2 {
		t.Errorf("ttl = %v, want what was left of an hour", ttl)
	}

	// A value that has been sent has no more right than any other copy.
	p.peer.Set(t.Context(), "added", "peer's", time.Minute)
	wantValue(t, p.cutOff, "added", "peer's")
}

func TestWriteDuringAnOutageSurvivesAReload(t *testing.T) {
	t.Parallel()
	p := newPartition(t)
	p.peer.Set(t.Context(), "k", "old", time.Minute)
	p.begin(t)
	p.cutOff.Set(t.Context(), "k", "ours", time.Hour)
	expect.NoError(t, p.cutOff.Close())

	reloaded, err := NewRedis(p.url()+"?read_timeout=20s", p.cutOff.memory, zap.NewNop())
	expect.NoError(t, err)
	defer reloaded.Close()
	wantValue(t, reloaded, "k", "ours")
	wantValue(t, p.peer, "k", "ours")
}

func TestWriteThatMissedALateAnswerIsSent(t *testing.T) {
	t.Parallel()
	srv := startServer(t)
	r, _ := connectPatiently(t, srv.url())
	r.breaker.open.Store(true)
	r.Set(t.Context(), "k", "v", time.Hour)
	r.breaker.await(errSlow)
	if got := srv.admin(t).Get(t.Context(), keyPrefix+"k").Val(); got != "v" {
		t.Errorf("Redis holds %q", got)
	}
}

func TestServerThatRestartsEmptyIsFilledAgain(t *testing.T) {
	t.Parallel()
	srv := startServer(t)
	r, _ := connectPatiently(t, srv.url())
	r.Set(t.Context(), "k", "v", time.Hour)
	srv.kill()
	r.Get(t.Context(), "other")
	srv.start(t)
	expect.Eventually(t, "the store recovers", r.Up)
	peer, _ := connectPatiently(t, srv.url())
	wantValue(t, peer, "k", "v")
}

func TestValueThatRedisLostUnnoticedIsPutBackOnUse(t *testing.T) {
	srv := startServer(t)
	r, _ := connectPatiently(t, srv.url())
	peer, _ := connectPatiently(t, srv.url())
	r.Set(t.Context(), "read", "v", time.Hour)
	r.Set(t.Context(), "added to", "v", time.Hour)
	expect.NoError(t, srv.admin(t).FlushAll(t.Context()).Err())

	wantValue(t, r, "read", "v")
	if got := r.Add(t.Context(), "added to", "second", time.Hour); got != "v" {
		t.Errorf("Add = %q", got)
	}
	wantValue(t, peer, "read", "v")
	wantValue(t, peer, "added to", "v")
}

func TestCopiesDoNotKeepAValueAlive(t *testing.T) {
	link := startRelay(t, startServer(t).addr, 0)
	link.replyDelay.Store(int64(5 * time.Millisecond))
	r, _ := connectPatiently(t, "redis://"+link.addr)
	r.Set(t.Context(), "k", "v", 100*time.Millisecond)
	for range 100 { // half a second of delays
		r.Get(t.Context(), "k")
	}
	wantValue(t, r, "k", "")
}
