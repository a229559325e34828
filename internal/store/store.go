// Package store keeps the short-lived state that requests share: delay budgets
// and expiring values. It lives in bounded memory, or in Redis for a fleet.
//
// No operation fails. A store that cannot answer forgets instead, and callers
// must read a missing value in the client's favour.
package store

import (
	"context"
	"time"
)

// A Store holds budgets and values, and is safe for concurrent use. A budget and
// a value may have the same key. A ttl is at least a millisecond.
type Store interface {
	// Take spends one request of key's budget (one per interval after a burst, both above zero).
	// It returns 0, or how long to wait. A refused request spends nothing.
	// Another interval or burst is another budget, so a shorter delay applies at once.
	Take(ctx context.Context, key string, interval time.Duration, burst int) time.Duration
	// Get returns key's value, if it has one.
	Get(ctx context.Context, key string) (string, bool)
	// Set gives key a value for ttl.
	Set(ctx context.Context, key, value string, ttl time.Duration)
	// Add sets key atomically unless it has a value, and returns the value that stands.
	Add(ctx context.Context, key, value string, ttl time.Duration) string
}

// minTTL is Redis's resolution. It also keeps a zero from meaning "for ever".
const minTTL = time.Millisecond
