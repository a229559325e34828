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
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
)

// A suite is one run's settings, servers and results.
type suite struct {
	ctx    context.Context
	quick  bool
	rounds int
	servers

	speeds []string // the rows of the table of speeds
	notes  []string // what follows that table
}

// A benchmark adds one or more rows to the suite's results.
type benchmark struct {
	name  string
	needs string // the programs that it runs besides nginx
	run   func(*suite) error
}

var benchmarks = []benchmark{
	{"person", "wrk", benchPerson},
	{"hosting", "h2load openssl", benchHosting},
	{"challenge", "wrk", benchChallenge},
	{"capacity", "wrk", benchCapacity},
	{"flood", "", benchFlood},
	{"refusal", "wrk", benchRefusal},
	{"page", "wrk", benchPage},
	{"gzip", "wrk", benchGzip},
}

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
	s := &suite{ctx: ctx, quick: *quick, rounds: *rounds, servers: servers{binary: *binary}}
	if *quick {
		s.rounds = 1
	}
	defer s.stop()
	for _, b := range benchmarks {
		if !slices.Contains(chosen, b.name) {
			continue
		}
		if err := s.run(b); err != nil {
			return fmt.Errorf("%s: %w", b.name, err)
		}
	}
	s.print()
	return nil
}

// run runs a benchmark, unless a program that it needs is missing.
func (s *suite) run(b benchmark) error {
	fmt.Fprintln(os.Stderr, "running", b.name)
	for _, program := range strings.Fields(b.needs + " nginx") {
		if _, err := exec.LookPath(program); err != nil {
			s.notes = append(s.notes, fmt.Sprintf("`%s` was skipped: %s is not on the PATH.", b.name, program))
			return nil
		}
	}
	if s.dir == "" {
		if err := s.start(s.ctx); err != nil {
			return err
		}
	}
	defer s.stopCaddies()
	return b.run(s)
}

func (s *suite) print() {
	if len(s.speeds) > 0 {
		fmt.Printf("| Work | Beside | Speed | Medians |\n|---|---|---|---|\n%s\n\n", strings.Join(s.speeds, "\n"))
	}
	for _, note := range s.notes {
		fmt.Printf("%s\n\n", note)
	}
	fmt.Printf("Rounds: %d. Figures are medians, with the quartiles in brackets. %s, %s/%s, %d cores.\n",
		s.rounds, runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
}
