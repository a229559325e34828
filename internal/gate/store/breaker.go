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

var errSlow = errors.New("no answer within " + patience.String())

// A probe is one round trip that a healthy server completes.
type probe func(context.Context) error

// A breaker keeps calls away from a server that has failed, until probes pass.
type breaker struct {
	probes   []probe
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

func newBreaker(probes []probe, log *zap.Logger, password string) *breaker {
	ctx, cancel := context.WithCancel(context.Background())
	return &breaker{probes: probes, patience: patience, log: log, password: password, ctx: ctx, cancel: cancel}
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
			ctx, cancel := context.WithTimeout(b.ctx, callTimeout)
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
			b.log.Info("Redis is available again", zap.Uint64("calls_missed", b.fallbacks.Load()-before))
			b.reset()
			return
		}
	}
}

func (b *breaker) reset() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.open.Store(b.ctx.Err() != nil)
}

// check runs the probes twice: to connect and load scripts, then against the clock.
func (b *breaker) check() error {
	ctx, cancel := context.WithTimeout(b.ctx, callTimeout)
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
