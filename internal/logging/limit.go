package logging

import "go.uber.org/zap"

// A Limit is a bound that costs some protection when it is reached.
type Limit uint8

// The limits.
const (
	LimitHosts Limit = iota
	LimitParsedFiles
	LimitFetches
	LimitRest
	LimitStore
	LimitGrace
	LimitLookups
	LimitMatching
	LimitSignatures
	LimitRegulars
	Limits // their number
)

var limits = [Limits]struct{ name, warning string }{
	LimitHosts: {"hosts", `there is no room for more hosts, so some lose their copy of robots.txt and their grace periods; ` +
		`if they are real hosts, raise "cache_size"`},
	LimitParsedFiles: {"parsed_files", `large robots.txt files do not all fit in memory, so some are parsed again and again; raise "cache_size"`},
	LimitFetches:     {"fetches", "too many hosts' robots.txt files are being fetched at once, so some hosts go without new rules for now"},
	LimitRest:        {"health_checks", "some hosts' robots.txt files are not fetched for now, because a failed fetch counts against the origin's health checks"},
	LimitStore:       {"store", `the memory store is full, so it forgets some delay budgets, DNS answers and grace records; "store redis" holds more`},
	LimitGrace:       {"grace", "an earlier robots.txt is no longer in the store, so crawlers that may still hold it are spared every rule until their grace ends"},
	LimitLookups:     {"dns_lookups", "too many DNS look-ups are under way; further clients pass unverified"},
	LimitMatching:    {"matching", "a URL was allowed because matching it took too long; robots.txt has too many wildcard rules"},
	LimitSignatures:  {"signatures", "too many bad signatures are arriving, so some signed requests are judged as if they had none"},
	LimitRegulars:    {"regulars", `more clients come than "capacity" can remember, so some will not count as regulars in a flood`},
}

// String returns the limit's name in logs and metrics.
func (l Limit) String() string { return limits[l].name }

// Reached warns that a limit has cost some protection.
func (log *Loggers) Reached(l Limit) { log.Minutely.Warn(limits[l].warning, zap.Stringer("limit", l)) }
