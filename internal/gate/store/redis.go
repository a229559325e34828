package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-redis/redis_rate/v10"
	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"go.uber.org/zap"
)

// keyPrefix starts every key, though redis_rate puts "rate:" before a budget's.
// Servers of different releases share these keys: a new format needs a new version.
const keyPrefix = "caddy-robots:v1:"

// Redis is a Store that a fleet shares through Redis or Valkey. While the server
// answers, its word stands and is copied to memory. While it does not, memory
// answers alone, and what is written then is not sent later.
//
// A call waits 50 ms at most, so it ignores its context: a client that hangs up
// neither escapes its budget nor looks like an outage.
type Redis struct {
	client  *redis.Client
	limiter *redis_rate.Limiter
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
	if log == nil {
		log = zap.NewNop()
	}
	// go-redis has one logger for the process, which prints every failed dial to stderr.
	logging.Disable()

	client := redis.NewClient(opts)
	r := &Redis{client: client, limiter: redis_rate.NewLimiter(client), memory: fallback}
	r.breaker = newBreaker(r.probes(), log, opts.Password)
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
	if interval <= 0 {
		return 0
	}
	burst = max(burst, 1)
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
	got, ok := try(r.breaker, func(ctx context.Context) (record, error) {
		return read(ctx, r.client.TxPipeline(), key)
	})
	if !ok {
		return r.memory.Get(ctx, key)
	}
	r.remember(ctx, key, got)
	return got.value, got.found
}

// Set implements Store.
func (r *Redis) Set(ctx context.Context, key, value string, ttl time.Duration) {
	try(r.breaker, func(ctx context.Context) (string, error) {
		return r.client.Set(ctx, keyPrefix+key, value, max(ttl, minTTL)).Result()
	})
	r.memory.Set(ctx, key, value, ttl)
}

// Add implements Store.
func (r *Redis) Add(ctx context.Context, key, value string, ttl time.Duration) string {
	got, ok := try(r.breaker, func(ctx context.Context) (record, error) {
		return r.add(ctx, key, value, ttl)
	})
	if !ok || !got.found { // before Redis 7, a key can expire inside a transaction
		return r.memory.Add(ctx, key, value, ttl)
	}
	r.remember(ctx, key, got)
	return got.value
}

// A record is what Redis holds for a key.
type record struct {
	value string
	ttl   time.Duration
	found bool
}

func (r *Redis) remember(ctx context.Context, key string, got record) {
	if got.found {
		r.memory.Set(ctx, key, got.value, got.ttl)
	} else {
		r.memory.forget(key)
	}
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
	return read(ctx, tx, key)
}

// read ends a transaction by reading key, and runs it in one round trip.
func read(ctx context.Context, tx redis.Pipeliner, key string) (record, error) {
	value, ttl := tx.Get(ctx, keyPrefix+key), tx.PTTL(ctx, keyPrefix+key)
	_, err := tx.Exec(ctx)
	if errors.Is(err, redis.Nil) {
		return record{}, nil
	}
	return record{value: value.Val(), ttl: ttl.Val(), found: true}, err
}

// probes returns calls like the real ones. PING would pass on a server that is
// read-only or full, or that denies scripts.
func (r *Redis) probes() []probe {
	const key = "probe"
	return []probe{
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
