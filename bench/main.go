// Bench measures brood beside the tools that people use today, and prints a
// Markdown table. `make bench` builds and runs it, from the repository's root;
// docs/performance.md gives the method.
//
// Usage:
//
//	bench [-run REGEXP] [-n ROUNDS] [-base BROOD] [-kernel SERIES] [-profile FILE] [-shrink FACTOR]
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
	// inGuest has its rounds run in a QEMU guest, and oneThread is as in guest.Machine.
	inGuest, oneThread bool
	// needsBase keeps it out of the default run, unless -base is given.
	needsBase bool
}

// options are the flags that the benchmarks themselves read.
type options struct {
	base, kernel, profile string
	shrink                int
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
	{name: "footprint", title: "brood's own charge to the cgroup, with 990 processes", rounds: 3, round: ownCharge},
	{name: "idle", title: "Idling for 7 s", rounds: 3, round: idle},
	{name: "tree", title: "One look at a tree of 500 processes", rounds: 15, round: tree},
	{name: "peak-playwright", title: "The peak of a Playwright suite on three workers", rounds: 1, round: peakOfSuite},
	{name: "peak-canvases", title: "The peak of six pages with large canvases", rounds: 1, round: peakOfCanvases},
	{name: "peak-pool", title: "The peak of forked Python workers", rounds: 1, round: peakOfPool},
	{name: "peak-zgc", title: "The peak of a JVM with ZGC", rounds: 1, round: peakOfZGC},
	{name: "peak-go", title: "The peak of `go build regexp`", rounds: 1, round: peakOfGoBuild},
	{name: "drift-churn", title: "The sum after 100,000 processes, beside a reader of /proc", rounds: 1, round: driftByChurn},
	{name: "drift-swap", title: "The sum after swapping, in a guest", rounds: 1, round: driftBySwap, inGuest: true},
	{name: "cost", title: "Whole cost on 20 pages, by profile", rounds: 3, round: wholeCost},
	{name: "bystander", title: "Page faults outside a tracked job", rounds: 7, round: bystander},
	{name: "kills", title: "A loop of `kill` outside a tracked job", rounds: 7, round: signalling},
	{name: "docker-sockets", title: "Messages on another Unix socket than Docker's, in a guest", rounds: 7, round: otherSockets, inGuest: true, oneThread: true},
	{name: "docker-start", title: "Start and stop on a host with Docker, in a guest", rounds: 9, round: startBesideDocker, inGuest: true, oneThread: true},
	{name: "runaway", title: "A job that grows by 500 MiB a second, under `--stop-at`", rounds: 5, round: runaway},
	{name: "checkpoint-pages", title: "`--checkpoint 5s` on 20 pages", rounds: 3, round: checkpointsOfPages},
	{name: "checkpoint-forks", title: "`--checkpoint 5s` on 200,000 processes", rounds: 1, round: checkpointsOfForks},
	{name: "marks-guilty", title: "Ten runs of 30 tests on two workers", rounds: 1, round: guiltyTests},
	{name: "marks-workers", title: "The peak on four workers, predicted from two", rounds: 3, round: predictedPeaks},
	{name: "marks-cost", title: "1,000 trivial tests on one worker", rounds: 3, round: adapterCosts},
	{name: "base-start", title: "Start and stop, against the base", rounds: 21, round: startAgainstBase, needsBase: true},
	{name: "base-million", title: "A million processes, against the base", rounds: 1, round: millionAgainstBase, needsBase: true},
	{name: "scale-small", title: "50,000 processes, with `--json`", rounds: 1, round: scaleSmall, onlyByName: true},
	{name: "scale-large", title: "Up to a million processes, with `--json`", rounds: 1, round: scaleLarge, onlyByName: true},
}

// roundLimit ends a round that hangs.
const roundLimit = 30 * time.Minute

func main() {
	pattern := flag.String("run", "", "run only the benchmarks whose name matches `REGEXP`")
	rounds := flag.Int("n", 0, "repeat each benchmark `ROUNDS` times, instead of its own number")
	var o options
	flag.StringVar(&o.base, "base", "", "have the base-* benchmarks compare with the binary `BROOD`, such as the last release")
	flag.StringVar(&o.kernel, "kernel", "6.12", "boot guests with the kernel in .cache/kernels/`SERIES`")
	flag.StringVar(&o.profile, "profile", "", "keep the last profile of cost or bystander in `FILE`, for perf report")
	flag.IntVar(&o.shrink, "shrink", 1, "divide the work of cost, drift-churn and base-million by `FACTOR`, to try them out")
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
		lacksBase := b.needsBase && o.base == ""
		if !matcher.MatchString(b.name) || (b.onlyByName || lacksBase) && pattern == "" {
			continue
		}
		if lacksBase {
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
	if !insideGuest() {
		if err := enterNamespaces(); err != nil {
			return err
		}
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	l, err := openLab(ctx, o)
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
	if o.shrink > 1 {
		fmt.Printf("\nWith -shrink %d, some work was smaller than its title says.\n", o.shrink)
	}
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
