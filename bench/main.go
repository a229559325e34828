// Command bench measures the real binary, and prints the tables of
// docs/performance.md. Run it from the repository's root:
//
//	go -C bench run .
//
// It fails when a side does not do its work, and never for being slow.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
)

// A suite is one run's settings and results.
type suite struct {
	ctx    context.Context
	quick  bool
	rounds int

	binary  string   // the Caddy to measure, or "" to build one
	servers *servers // started by the first benchmark that needs them
	report  report
}

// A benchmark adds one or more rows to the suite's report.
type benchmark struct {
	name string
	run  func(*suite) error
}

var benchmarks = []benchmark{
	{"person", benchPerson},
	{"hosting", benchHosting},
	{"challenge", benchChallenge},
	{"capacity", benchCapacity},
	{"flood", benchFlood},
	{"refusal", benchRefusal},
	{"page", benchPage},
	{"gzip", benchGzip},
}

// errSkipped marks a benchmark that lacks a program.
var errSkipped = errors.New("skipped")

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() error {
	var names []string
	for _, b := range benchmarks {
		names = append(names, b.name)
	}
	rows := flag.String("rows", strings.Join(names, ","), "the benchmarks to run, with commas between")
	rounds := flag.Int("rounds", 15, "how many times each side is measured")
	quick := flag.Bool("quick", false, "run one short round: enough for the checks, but not for the figures")
	binary := flag.String("caddy", "", "the absolute `path` of a Caddy to measure, instead of building cmd/caddy")
	flag.Parse()

	chosen := strings.Split(*rows, ",")
	for _, name := range chosen {
		if !slices.Contains(names, name) || flag.NArg() > 0 {
			return fmt.Errorf("write -rows with some of %s", strings.Join(names, ","))
		}
	}
	if *rounds < 1 {
		return errors.New("-rounds must be at least 1")
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	s := &suite{ctx: ctx, quick: *quick, rounds: *rounds, binary: *binary}
	if *quick {
		s.rounds = 1
	}
	defer func() { s.servers.stop() }()

	for _, b := range benchmarks {
		if !slices.Contains(chosen, b.name) {
			continue
		}
		fmt.Fprintln(os.Stderr, "running", b.name)
		if err := b.run(s); errors.Is(err, errSkipped) {
			s.report.skipped = append(s.report.skipped, fmt.Sprintf("`%s` was %v.", b.name, err))
		} else if err != nil {
			return fmt.Errorf("%s: %w", b.name, err)
		}
		s.servers.stopCaddies()
	}
	fmt.Print(s.report.markdown(s.rounds))
	return nil
}
