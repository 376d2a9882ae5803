// Bench measures brood beside the tools that people use today, and prints a
// Markdown table. `make bench` builds and runs it, from the repository's root;
// docs/performance.md gives the method.
//
// Usage:
//
//	bench [-run REGEXP] [-n ROUNDS] [-base BROOD] [-kernel SERIES] [-profile FILE] [-keep DIR] [-shrink FACTOR]
//	      [-suite DIR -suite-command COMMAND]
//
// A missed target is only shown in the table. The exit status is 1 if a benchmark
// failed to run, and 2 for bad usage.
//
// benchmarks.go lists the benchmarks. Most of them run a trial (trial.go): a job in a
// cgroup of its own, under a tool that starts it (wrappers.go) or beside a tracer
// (tracers.go). A meter (meter.go) reads the tool's cost, and each round returns its
// figures (figure.go), of which the table shows the medians.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"syscall"
	"time"

	"github.com/brood/brood/internal/testkit/chromium"
	"github.com/brood/brood/internal/testkit/guest"
)

// options are the flags that the benchmarks themselves read.
type options struct {
	base, kernel, profile, keep string
	shrink                      int
	suite, suiteCommand         string
}

// roundTimeout ends a round that hangs.
const roundTimeout = 60 * time.Minute

func main() {
	pattern := flag.String("run", "", "run only the benchmarks whose name matches `REGEXP`")
	rounds := flag.Int("n", 0, "repeat each benchmark `ROUNDS` times, instead of its own number")
	var o options
	flag.StringVar(&o.base, "base", "", "compare with the binary `BROOD`, such as the last release, in base-*")
	flag.StringVar(&o.kernel, "kernel", "6.12", "boot guests with the kernel in .cache/kernels/`SERIES`")
	flag.StringVar(&o.profile, "profile", "", "keep the last profile of cost or bystander in `FILE`, for perf report")
	flag.StringVar(&o.keep, "keep", "", "keep the reports of time-starved or history-steps in `DIR`")
	flag.StringVar(&o.suite, "suite", "", "run the tests in `DIR` for size-suite")
	flag.StringVar(&o.suiteCommand, "suite-command", "", "run them by the shell's `COMMAND`, on $WORKERS workers")
	flag.IntVar(&o.shrink, "shrink", 1, "divide the work of the longest benchmarks by `FACTOR`, to try them out")
	flag.Parse()
	chosen, err := choose(*pattern, *rounds, o)
	if err == nil && flag.NArg() > 0 {
		err = fmt.Errorf("unexpected argument %q; name benchmarks with -run", flag.Arg(0))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
	if err := run(chosen, o); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// choose returns the benchmarks that the flags select. Unless rounds is 0, it replaces their own.
func choose(pattern string, rounds int, o options) ([]benchmark, error) {
	matcher, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("-run: %w", err)
	}
	if rounds < 0 {
		return nil, fmt.Errorf("-n is %d; it cannot be negative", rounds)
	}
	if o.shrink < 1 {
		return nil, fmt.Errorf("-shrink is %d; it must be at least 1", o.shrink)
	}
	var chosen []benchmark
	var names []string
	for _, b := range benchmarks {
		names = append(names, b.name)
		baseMissing := b.needsBase && o.base == ""
		if !matcher.MatchString(b.name) || (b.onlyByName || baseMissing) && pattern == "" {
			continue
		}
		if baseMissing {
			return nil, fmt.Errorf("%s compares two binaries; name the other with -base", b.name)
		}
		if rounds > 0 {
			b.rounds = rounds
		}
		chosen = append(chosen, b)
	}
	if len(chosen) == 0 {
		return nil, fmt.Errorf("-run %q matches none of %v", pattern, names)
	}
	return chosen, nil
}

func run(chosen []benchmark, o options) (err error) {
	if os.Geteuid() != 0 {
		return errors.New("tracing and namespaces need root; use sudo")
	}
	if !guest.Inside() {
		if err := enterNamespaces(); err != nil {
			return err
		}
	}
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	defer stop()
	e, err := newEnv(ctx, o)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, e.close()) }()
	if guest.Inside() {
		return e.printRounds(chosen[0])
	}

	var table table
	for _, b := range chosen {
		start := time.Now()
		measure := e.repeat
		if b.inGuest {
			measure = e.repeatInGuest
		}
		rounds, benchErr := measure(b)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if benchErr != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", b.name, benchErr))
		}
		table.add(b, rounds)
		fmt.Fprintf(os.Stderr, "bench: %s took %.0f s\n", b.name, time.Since(start).Seconds())
	}
	fmt.Printf("\n%s\n\n%s\n", describeMachine(), table)
	if o.shrink > 1 {
		fmt.Printf("\nWith -shrink %d, some work was smaller than its title says.\n", o.shrink)
	}
	return err
}

// repeat returns the figures of each round, or none if any round failed.
func (e *env) repeat(b benchmark) ([][]figure, error) {
	var rounds [][]figure
	for i := range b.rounds {
		ctx, cancel := context.WithTimeout(e.ctx, roundTimeout)
		current := *e
		current.ctx = ctx
		current.round = i
		current.sites = chromium.NewSites()
		figures, err := b.round(&current)
		_ = current.sites.Close() // The figures do not depend on it.
		cancel()
		if err != nil {
			return nil, err
		}
		rounds = append(rounds, figures)
	}
	return rounds, nil
}
