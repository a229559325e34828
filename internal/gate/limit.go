package gate

import (
	"time"

	"go.uber.org/zap"
)

// A Limit is a bound that costs some protection when it is reached.
type Limit uint8

const (
	limitHosts Limit = iota
	limitParsedFiles
	limitFetches
	limitRest
	limitStore
	limitGrace
	limitLookups
	limitMatching
	limitSignatures
)

var limits = [...]struct{ name, warning string }{
	limitHosts: {"hosts", `there is no room for more hosts, so some lose their copy of robots.txt and their grace periods; ` +
		`if they are real hosts, raise "cache_size"`},
	limitParsedFiles: {"parsed_files", `large robots.txt files do not all fit in memory, so some are parsed again and again; raise "cache_size"`},
	limitFetches:     {"fetches", "too many hosts' robots.txt files are being fetched at once, so some hosts go without new rules for now"},
	limitRest:        {"health_checks", "some hosts' robots.txt files are not fetched for now, because a failed fetch counts against the origin's health checks"},
	limitStore:       {"store", `the memory store is full, so it forgets some delay budgets, DNS answers and grace records; "store redis" holds more`},
	limitGrace:       {"grace", "an earlier robots.txt is no longer in the store, so crawlers that may still hold it are spared every rule until their grace ends"},
	limitLookups:     {"dns_lookups", "too many DNS look-ups are under way; further clients pass unverified"},
	limitMatching:    {"matching", "a URL was allowed because matching it took too long; robots.txt has too many wildcard rules"},
	limitSignatures:  {"signatures", "too many bad signatures are arriving, so some signed requests are judged as if they had none"},
}

// String returns the limit's name in logs and metrics.
func (l Limit) String() string { return limits[l].name }

// Limits returns every Limit.
func Limits() []Limit {
	all := make([]Limit, len(limits))
	for i := range all {
		all[i] = Limit(i)
	}
	return all
}

// reached counts that a limit cost some protection, and logs it once a minute at most.
func (e *Engine) reached(l Limit) {
	e.hooks.Limited(l)
	now, last := e.now().UnixNano(), e.limitLogged[l].Load()
	if last != 0 && now-last < int64(time.Minute) || !e.limitLogged[l].CompareAndSwap(last, now) {
		return
	}
	// The Engine outlives loggers, so it borrows the newest site's.
	if s := e.newest.Load(); s != nil {
		s.opts.Log.Warn(limits[l].warning, zap.Stringer("limit", l))
	}
}

func (e *Engine) reporter(l Limit) func() { return func() { e.reached(l) } }
