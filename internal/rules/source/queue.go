package source

import (
	"context"
	"time"
)

// MaxFetches is how many fetches of each kind a Queue lets run at once.
const MaxFetches = 64

// A Queue bounds the fetches that are under way. Hosts with a good copy have
// places of their own, so that a flood of new hosts cannot starve them.
type Queue struct{ known, unknown chan struct{} }

// NewQueue returns an empty Queue.
func NewQueue() *Queue {
	return &Queue{known: make(chan struct{}, MaxFetches), unknown: make(chan struct{}, MaxFetches)}
}

// Run runs the fetch that follows a copy once a place is free, or gives up after MaxWait.
func (q *Queue) Run(ctx context.Context, previous *Copy, fetch func(context.Context) Answer) Answer {
	places := q.known
	if !previous.IsGood() {
		places = q.unknown
	}
	select {
	case places <- struct{}{}:
		defer func() { <-places }()
		return fetch(ctx)
	case <-time.After(MaxWait):
		return Answer{Skipped: true, Problem: "too many hosts' files are being fetched at once"}
	}
}
