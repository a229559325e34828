package store

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
)

const (
	patience      = 45 * time.Millisecond // leaves time to fall back within 50 ms
	callTimeout   = 3 * time.Second       // enough to connect, shake hands and log in
	probeInterval = 500 * time.Millisecond
)

var errSlow = errors.New("its answers take too long; read_timeout in the URL allows more than " + patience.String())

// A breaker keeps calls away from a server that has failed, until probes pass.
type breaker struct {
	probes   []func(context.Context) error                             // round trips that a healthy server completes
	resend   func(ctx context.Context, all bool) (sent int, err error) // is Redis.resend
	patience time.Duration
	log      *zap.Logger
	password string // to keep out of the log

	ctx    context.Context
	cancel context.CancelFunc

	mu        sync.Mutex // orders the start of a recovery and stop
	recovery  sync.WaitGroup
	open      atomic.Bool
	fallbacks atomic.Uint64 // calls that memory has answered
}

// limit bounds one exchange with the server.
func (b *breaker) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, max(callTimeout, b.patience))
}

// stop opens the breaker for good.
func (b *breaker) stop() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.cancel()
	b.open.Store(true)
}

// try returns call's result, or false if the caller must fall back.
//
// A late call is left to finish. Cancelling it would discard its connection,
// and a server whose handshake outlasts our patience would never get one.
func try[T string | time.Duration | record](b *breaker, call func(context.Context) (T, error)) (T, bool) {
	if !b.open.Load() {
		var result T
		done := make(chan error, 1)
		go func() {
			ctx, cancel := b.limit(b.ctx)
			defer cancel()
			var err error
			result, err = call(ctx)
			done <- err
		}()
		select {
		case err := <-done:
			if err == nil {
				return result, true
			}
			b.trip(err)
		case <-time.After(b.patience):
			b.trip(errSlow)
		}
	}
	b.fallbacks.Add(1)
	var none T
	return none, false
}

func (b *breaker) trip(cause error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.open.CompareAndSwap(false, true) {
		b.recovery.Go(func() { b.await(cause) })
	}
}

// await closes the breaker once the server is healthy.
func (b *breaker) await(cause error) {
	// One late answer is usually a new connection's handshake, and no outage.
	if errors.Is(cause, errSlow) {
		if cause = b.check(); cause == nil {
			b.log.Debug("Redis answered late; memory stood in")
			b.reset()
			return
		}
	}
	if b.ctx.Err() != nil {
		return
	}
	before := b.fallbacks.Load()
	b.log.Warn("Redis is unavailable; using this server's memory until it recovers",
		zap.String("error", redact(cause, b.password)))
	for {
		select {
		case <-b.ctx.Done():
			return
		case <-time.After(probeInterval):
		}
		if b.check() == nil {
			// It may have restarted empty. Requests stay in memory meanwhile, and so do not queue behind this.
			sent := b.catchUp(true)
			b.log.Info("Redis is available again", zap.Uint64("calls_missed", b.fallbacks.Load()-before), zap.Int("values_sent", sent))
			b.reset()
			return
		}
	}
}

// reset lets calls through again, and then sends the last writes that went to memory alone.
func (b *breaker) reset() {
	b.mu.Lock()
	b.open.Store(b.ctx.Err() != nil)
	b.mu.Unlock()
	b.catchUp(false)
}

// catchUp does not count a failure as an outage, since each value is also sent when it is read.
func (b *breaker) catchUp(all bool) int {
	sent, err := b.resend(b.ctx, all)
	if err != nil && b.ctx.Err() == nil {
		b.log.Warn("cannot send Redis the values that it missed; each is sent when this server next reads it",
			zap.String("error", redact(err, b.password)))
	}
	return sent
}

// check runs the probes twice: to connect and load scripts, then against the clock.
func (b *breaker) check() error {
	ctx, cancel := b.limit(b.ctx)
	defer cancel()
	for i, probe := range slices.Repeat(b.probes, 2) {
		start := time.Now()
		if err := probe(ctx); err != nil {
			return err
		}
		if i >= len(b.probes) && time.Since(start) > b.patience {
			return errSlow
		}
	}
	return nil
}
