package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-redis/redis_rate/v10"
	"github.com/redis/go-redis/v9"
	"go.uber.org/zap"
)

// keyPrefix starts every key, though redis_rate puts "rate:" before a budget's.
// Servers of different releases share these keys: a new format needs a new version.
const keyPrefix = "caddy-robots:v1:"

// Redis is a Store that a fleet shares through Redis or Valkey. While the server
// answers, its word stands and is copied to memory. While it does not, memory
// answers alone. A value that the server has missed or lost is sent to it again.
//
// A call waits 50 ms at most, unless the URL's read_timeout is longer. So it ignores
// its context: a client that hangs up neither escapes its budget nor looks like an outage.
type Redis struct {
	client  *redis.Client
	limiter *redis_rate.Limiter
	id      serverID
	memory  *Memory
	breaker *breaker
}

// NewRedis returns a store for a redis:// or rediss:// URL. It connects on first
// use. Neither its error nor its log shows the URL or the password.
func NewRedis(url string, fallback *Memory, log *zap.Logger) (*Redis, error) {
	opts, err := clientOptions(url)
	if err != nil {
		return nil, err
	}
	client := redis.NewClient(opts)
	r := &Redis{client: client, limiter: redis_rate.NewLimiter(client), id: idOf(opts), memory: fallback}
	r.breaker = &breaker{probes: r.probes(), resend: r.resend, patience: max(patience, opts.ReadTimeout), log: log, password: opts.Password}
	r.breaker.ctx, r.breaker.cancel = context.WithCancel(context.Background())
	return r, nil
}

// Close drops the connections, and leaves the fallback open. Later calls use it.
func (r *Redis) Close() error {
	r.breaker.stop()
	err := r.client.Close() // ends a probe's read
	r.breaker.recovery.Wait()
	return err
}

// Up reports whether calls go to Redis. It is true until one has failed.
func (r *Redis) Up() bool { return !r.breaker.open.Load() }

// Take implements Store.
func (r *Redis) Take(ctx context.Context, key string, interval time.Duration, burst int) time.Duration {
	wait, ok := try(r.breaker, func(ctx context.Context) (time.Duration, error) {
		return r.take(ctx, key, interval, burst)
	})
	if !ok {
		return r.memory.Take(ctx, key, interval, burst)
	}
	if wait == 0 {
		r.memory.Take(ctx, key, interval, burst)
	}
	return wait
}

// Get implements Store.
func (r *Redis) Get(ctx context.Context, key string) (string, bool) {
	held, _ := r.memory.lookUp(key)
	got, ok := try(r.breaker, func(ctx context.Context) (record, error) {
		return r.reconcile(ctx, key, held)
	})
	if !ok || !got.found {
		return r.memory.Get(ctx, key)
	}
	r.remember(key, held, got)
	return got.value, true
}

// Set implements Store.
func (r *Redis) Set(_ context.Context, key, value string, ttl time.Duration) {
	// Memory comes first, so that a recovery which starts now finds the value there.
	it := r.newItem(value, ttl)
	r.memory.put(key, it)
	if _, ok := try(r.breaker, func(ctx context.Context) (string, error) {
		return r.client.Set(ctx, keyPrefix+key, value, max(ttl, minTTL)).Result()
	}); ok {
		r.markSent(key, it)
	}
}

// Add implements Store.
func (r *Redis) Add(_ context.Context, key, value string, ttl time.Duration) string {
	held, has := r.memory.lookUp(key)
	got, ok := try(r.breaker, func(ctx context.Context) (record, error) {
		if has {
			if got, err := r.reconcile(ctx, key, held); err != nil || got.found {
				return got, err
			}
		}
		return r.add(ctx, key, value, ttl)
	})
	if !ok || !got.found { // before Redis 7, a key can expire inside a transaction
		return r.memory.replace(key, item{}, r.newItem(value, ttl)).value
	}
	r.remember(key, held, got)
	return got.value
}

// newItem returns a value for memory that Redis has yet to get.
func (r *Redis) newItem(value string, ttl time.Duration) item {
	it := newItem(value, ttl)
	it.server, it.unsent = r.id, true
	return it
}

// A record is what Redis holds for a key.
type record struct {
	value   string
	expires int64
	found   bool
}

// remember copies a record to memory, unless a write has replaced held meanwhile.
func (r *Redis) remember(key string, held item, got record) {
	r.memory.replace(key, held, item{value: got.value, expires: got.expires, server: r.id})
}

func (r *Redis) take(ctx context.Context, key string, interval time.Duration, burst int) (time.Duration, error) {
	key = fmt.Sprintf("%s%s:%s:%d", keyPrefix, key, interval, burst)
	result, err := r.limiter.Allow(ctx, key, redis_rate.Limit{Rate: 1, Period: interval, Burst: burst})
	if err != nil || result.Allowed > 0 {
		return 0, err
	}
	return result.RetryAfter, nil
}

func (r *Redis) add(ctx context.Context, key, value string, ttl time.Duration) (record, error) {
	tx := r.client.TxPipeline()
	tx.SetNX(ctx, keyPrefix+key, value, max(ttl, minTTL))
	return r.read(ctx, tx, key)
}

// read ends a transaction by reading key, and runs it in one round trip.
func (r *Redis) read(ctx context.Context, tx redis.Pipeliner, key string) (record, error) {
	value, ttl := tx.Get(ctx, keyPrefix+key), tx.PTTL(ctx, keyPrefix+key)
	// Counted from before the call, a copy expires no later than the original.
	// Otherwise it would be put back, and a busy key would live for ever.
	asked := time.Now()
	cmds, err := tx.Exec(ctx)
	switch {
	case errors.Is(err, redis.Nil):
		return record{}, nil
	case err != nil:
		return record{}, causeOf(err, cmds)
	}
	return record{value: value.Val(), expires: expiry(asked, ttl.Val()), found: true}, nil
}

// causeOf returns why a transaction failed. EXECABORT only says that one of its
// commands was refused, and that command's error says why.
func causeOf(err error, cmds []redis.Cmder) error {
	for _, cmd := range cmds {
		if cause := cmd.Err(); cause != nil && !redis.IsExecAbortError(cause) {
			return cause
		}
	}
	return err
}

// probes returns calls like the real ones. PING would pass on a server that is
// read-only or full, or that denies scripts.
func (r *Redis) probes() []func(context.Context) error {
	const key = "probe"
	return []func(context.Context) error{
		func(ctx context.Context) error {
			_, err := r.add(ctx, key, "", time.Second)
			return err
		},
		func(ctx context.Context) error {
			_, err := r.take(ctx, key, time.Millisecond, 1000)
			return err
		},
		func(ctx context.Context) error { return r.client.Del(ctx, keyPrefix+key).Err() },
	}
}
