// Bench measures brood beside the tools that people use today, and prints a
// Markdown table. `make bench` builds and runs it, from the repository's root;
// docs/performance.md gives the method.
//
// Usage:
//
//	bench [-run REGEXP] [-n ROUNDS]
//
// A missed target is a result. The status is 1 only if a benchmark failed to run.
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
)

// A benchmark is one kind of work. A round runs it once under each tool.
type benchmark struct {
	name, title string
	rounds      int
	round       func(*lab) ([]figure, error)
	// onlyByName keeps it out of the default run.
	onlyByName bool
	// inGuest has its rounds run in a QEMU guest.
	inGuest bool
}

var benchmarks = []benchmark{
	{name: "pages", title: "Playwright through 20 pages", rounds: 3, round: pages},
	{name: "tabs", title: "12 open tabs", rounds: 3, round: tabs},
	{name: "storm", title: "50,000 forks", rounds: 3, round: storm},
	{name: "peers", title: "10,000 forks, beside the other peers", rounds: 3, round: stormOfPeers},
	{name: "guest", title: "2,000 forks in an emulated guest", rounds: 3, round: stormInGuest, inGuest: true},
	{name: "build", title: "`go build regexp` with a cold cache", rounds: 3, round: goBuild},
	{name: "faults", title: "250,000 page faults", rounds: 5, round: faultLoop},
	{name: "maps", title: "100,000 times mmap, touch and munmap", rounds: 5, round: mapLoop},
	{name: "start", title: "Start and stop around `true`", rounds: 9, round: startAndStop},
	{name: "idle", title: "Idling for 7 s", rounds: 3, round: idle},
	{name: "tree", title: "One look at a tree of 500 processes", rounds: 15, round: tree},
	{name: "scale-small", title: "50,000 processes, with `--json`", rounds: 1, round: scaleSmall, onlyByName: true},
	{name: "scale-large", title: "Up to a million processes, with `--json`", rounds: 1, round: scaleLarge, onlyByName: true},
}

// roundLimit ends a round that hangs.
const roundLimit = 15 * time.Minute

func main() {
	pattern := flag.String("run", "", "run only the benchmarks whose name matches `REGEXP`")
	rounds := flag.Int("n", 0, "repeat each benchmark `ROUNDS` times, instead of its own number")
	flag.Parse()
	chosen, err := choose(*pattern, *rounds)
	if err == nil && flag.NArg() > 0 {
		err = fmt.Errorf("unexpected argument %q; name benchmarks with -run", flag.Arg(0))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
	if err := run(chosen); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func choose(pattern string, rounds int) ([]benchmark, error) {
	matcher, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("-run: %w", err)
	}
	if rounds < 0 {
		return nil, fmt.Errorf("-n is %d; it cannot be negative", rounds)
	}
	var chosen []benchmark
	var names []string
	for _, b := range benchmarks {
		names = append(names, b.name)
		if !matcher.MatchString(b.name) || b.onlyByName && pattern == "" {
			continue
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

func run(chosen []benchmark) (err error) {
	if os.Geteuid() != 0 {
		return errors.New("tracing and namespaces need root; use sudo")
	}
	if !insideGuest() {
		if err := enterNamespaces(); err != nil {
			return err
		}
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	l, err := openLab(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, l.close()) }()
	if insideGuest() {
		return l.answerHost(chosen[0])
	}

	var table table
	for _, b := range chosen {
		start := time.Now()
		measure := l.repeat
		if b.inGuest {
			measure = l.askGuest
		}
		rounds, failure := measure(b)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", b.name, failure))
		}
		table.add(b, rounds)
		fmt.Fprintf(os.Stderr, "bench: %s took %.0f s\n", b.name, time.Since(start).Seconds())
	}
	fmt.Printf("\n%s\n\n%s\n", describeMachine(), table)
	return err
}

// repeat returns the figures of each round, or none if any round failed.
func (l *lab) repeat(b benchmark) ([][]figure, error) {
	var rounds [][]figure
	for i := range b.rounds {
		round := *l
		ctx, cancel := context.WithTimeout(l.ctx, roundLimit)
		round.ctx, round.turn = ctx, i
		figures, err := b.round(&round)
		cancel()
		if err != nil {
			return nil, err
		}
		rounds = append(rounds, figures)
	}
	return rounds, nil
}
