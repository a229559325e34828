// Package floodtest has the floods and the quiet days that "capacity" is judged by. The benchmark runs them against
// the real binary. They only sleep and wait on channels, so tests can run the same cases in a synctest bubble.
//
// Every case expects a site with "challenge" and "capacity 4" that takes a client's address from X-Forwarded-For.
package floodtest

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"time"
)

// A Case is some trouble, and those who visit during it.
type Case struct {
	Name   string
	Notice time.Duration // from the known clients' first visit until the trouble begins
	WarmUp time.Duration // from then until the visitors come
	Length time.Duration // for how long the visitors keep coming
	Seed   uint64        // it shifts each visit a little

	crowds []crowd
}

// SwarmPresses reports whether the case has scrapers that press the button.
func (c Case) SwarmPresses() bool {
	return slices.ContainsFunc(c.crowds, func(cr crowd) bool { return cr.name == "" && cr.ifAsked == presses })
}

// A crowd is a stream of like visits. They begin on time, however slow the answers are.
type crowd struct {
	name  string // it is empty for those whose fate does not matter, such as scrapers
	reach reach

	agents  []string // the User-Agent headers, which clients take in turn
	clients int      // how many take turns, and keep their cookies; with 0, each visit is a new client's
	roams   bool     // a client comes from a new network each time
	first   []step   // what each client does once, before the trouble
	steps   []step   // what it does in each visit
	ifAsked reaction

	from, until time.Duration // without until, a named crowd comes for the case's Length, and any other to the very end
	every       time.Duration
	together    int           // how many visits begin each time, if more than one
	patience    time.Duration // after how long a client hangs up, if not usualPatience
}

// usualPatience is longer than any request waits for a place.
const usualPatience = 35 * time.Second

// Run plays a case on the site at a URL, which has the given origin behind it, and then stops that origin.
// It fails only if the site does not serve the known clients before the trouble.
func Run(ctx context.Context, c Case, url string, transport http.RoundTripper, origin *Origin) (Result, error) {
	defer origin.stop()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := site{url, transport}
	origin.self.Store(s.newClient("WordPress/6.8"))

	clients := make([][]*client, len(c.crowds))
	for i, cr := range c.crowds {
		for n := range cr.clients {
			cl := s.newClient(cr.agent(n))
			if v := cl.visit(ctx, cr.first, presses, n); v.err != nil {
				return nil, fmt.Errorf("%s: before the trouble: %w", c.Name, v.err)
			}
			clients[i] = append(clients[i], cl)
		}
	}
	sleep(ctx, c.Notice)

	var result Result
	var judged, others sync.WaitGroup
	for i, cr := range c.crowds {
		group, tally := &others, &Tally{Name: cr.name, reach: cr.reach}
		if cr.name != "" {
			group, result = &judged, append(result, tally)
			cr.from, cr.until = c.WarmUp+cr.from, c.WarmUp+cmp.Or(cr.until, c.Length)
		}
		group.Go(func() { cr.come(ctx, s, clients[i], rand.New(rand.NewPCG(c.Seed, uint64(i))), tally) })
	}
	judged.Wait()
	cancel()
	others.Wait()
	return result, nil
}

func (cr crowd) agent(n int) string { return numbered(cr.agents[n%len(cr.agents)], n) }

// come makes the crowd's visits, and returns when all have ended.
func (cr crowd) come(ctx context.Context, s site, clients []*client, random *rand.Rand, tally *Tally) {
	var visits sync.WaitGroup
	defer visits.Wait()
	start, n := time.Now(), 0
	for at := cr.from; cr.until == 0 || at < cr.until; at += cr.every {
		// Without the shift, visits would always meet the origin's pages at the same stage.
		shift := time.Duration(random.Int64N(int64(min(cr.every, PageTime))))
		if !sleep(ctx, at+shift-time.Since(start)) {
			return
		}
		for range max(cr.together, 1) {
			cl, number := s.newClient(cr.agent(n)), n
			if len(clients) > 0 && cr.roams {
				cl.jar = clients[n%len(clients)].jar
			} else if len(clients) > 0 {
				cl = clients[n%len(clients)]
			}
			visits.Go(func() {
				ctx, hangUp := context.WithTimeout(ctx, cmp.Or(cr.patience, usualPatience))
				defer hangUp()
				tally.add(at, cl.visit(ctx, cr.steps, cr.ifAsked, number))
			})
			n++
		}
	}
}

// sleep reports whether the time has passed before the context ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// A reach is what a crowd is promised, besides every page that it asks for. A time of 0 sets no limit.
type reach struct {
	held, took time.Duration
	mayBeAsked bool
}

// A Result is how each visitor fared in a case.
type Result []*Tally

// A Tally is how one visitor, or one crowd of people, fared.
type Tally struct {
	Name                      string
	Visits, Lost, Asked, Late int
	Held                      time.Duration // the most by which a request took longer than on an idle site

	reach reach
	mu    sync.Mutex
	fault string // about the first visit that fell short
}

func (t *Tally) add(at time.Duration, v visit) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.Visits++
	t.Held = max(t.Held, v.held)
	var fault string
	switch r := t.reach; {
	case v.err != nil:
		t.Lost++
		fault = v.err.Error()
	case v.asked && !r.mayBeAsked:
		t.Asked++
		fault = "it was asked"
	case r.held > 0 && v.held > r.held, r.took > 0 && v.took > r.took:
		t.Late++
		fault = fmt.Sprintf("it took %.2f s, and a request was held for %.2f s", v.took.Seconds(), v.held.Seconds())
	}
	if t.fault == "" && fault != "" {
		t.fault = fmt.Sprintf("At %s, %s", at, fault)
	}
}

// Shortfalls has a line for each visitor who got less than was promised. Its times count from the trouble's start.
func (r Result) Shortfalls() (lines []string) {
	for _, t := range r {
		if t.fault != "" {
			lines = append(lines, fmt.Sprintf("%s: of %d visits, %d lost, %d wrongly asked and %d late. %s", t.Name, t.Visits, t.Lost, t.Asked, t.Late, t.fault))
		}
	}
	return lines
}
