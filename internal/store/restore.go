package store

import (
	"context"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"
)

// Nothing here deletes a value. So one that memory holds and Redis lacks was
// written during an outage, or Redis has lost it, and either way it is put back.
// Memory's own bound is the bound on what waits to be sent.

const batchSize = 100

// setIfLater sets a key unless it holds a value that expires later. Values of one
// kind have one lifetime, so that is the later write, whatever the servers' clocks say.
const setIfLater = `
if redis.call('PTTL', KEYS[1]) < tonumber(ARGV[2]) then
	redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
end
return 1`

// reconcile reads key, after giving Redis the item that memory holds if Redis
// has missed or lost it. The zero item stands for none.
func (r *Redis) reconcile(ctx context.Context, key string, held item) (record, error) {
	if !held.unsent {
		got, err := r.read(ctx, r.client.TxPipeline(), key)
		if err != nil || got.found || held.ttl(time.Now()) < minTTL {
			return got, err
		}
	}
	tx := r.client.TxPipeline()
	r.offer(ctx, tx, key, held)
	return r.read(ctx, tx, key)
}

// offer queues the command that restores an item. A mere copy of what Redis once
// held never replaces what it holds now.
func (r *Redis) offer(ctx context.Context, pipe redis.Pipeliner, key string, it item) {
	switch ttl := it.ttl(time.Now()); {
	case ttl < minTTL:
	case it.unsent:
		pipe.Eval(ctx, setIfLater, []string{keyPrefix + key}, it.value, ttl.Milliseconds())
	default:
		pipe.SetNX(ctx, keyPrefix+key, it.value, ttl)
	}
}

type keyedItem struct {
	key string
	item
}

// resend offers Redis the values that it has missed, or all that it should hold.
func (r *Redis) resend(ctx context.Context, all bool) (sent int, err error) {
	for batch := range slices.Chunk(r.memory.sharedWith(r.id, all), batchSize) {
		if err := r.send(ctx, batch); err != nil {
			return sent, err
		}
		sent += len(batch)
	}
	return sent, nil
}

func (r *Redis) send(ctx context.Context, batch []keyedItem) error {
	ctx, cancel := r.breaker.limit(ctx)
	defer cancel()
	pipe := r.client.Pipeline()
	for _, it := range batch {
		r.offer(ctx, pipe, it.key, it.item)
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return err
	}
	for _, it := range batch {
		r.markSent(it.key, it.item)
	}
	return nil
}

func (r *Redis) markSent(key string, it item) {
	if it.unsent {
		sent := it
		sent.unsent = false
		r.memory.replace(key, it, sent)
	}
}
