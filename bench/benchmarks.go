package main

// A benchmark is one kind of work, which is repeated in several rounds.
type benchmark struct {
	name, title string
	rounds      int
	// round does the work once under each tool.
	round func(*env) ([]figure, error)
	// onlyByName leaves it out of the default run.
	onlyByName bool
	// needsBase leaves it out of the default run, unless -base is given.
	needsBase bool
	// inGuest runs its rounds in a QEMU guest, for which oneThread sets guest.Machine.OneThread.
	inGuest, oneThread bool
	// programs are the host's programs that the guest needs.
	programs []string
}

var benchmarks = []benchmark{
	{name: "pages", title: "Playwright through 20 pages", rounds: 3, round: pages},
	{name: "tabs", title: "12 open tabs", rounds: 3, round: tabs},
	{name: "storm", title: "50,000 forks", rounds: 3, round: storm},
	{name: "peers", title: "10,000 forks, beside the other peers", rounds: 3, round: stormOfPeers},
	{
		name: "guest", title: "2,000 forks in an emulated guest",
		rounds: 3, round: stormInGuest, inGuest: true, programs: []string{"forkstat"},
	},
	{name: "build", title: "`go build regexp` with a cold cache", rounds: 3, round: goBuild},
	{name: "faults", title: "250,000 page faults", rounds: 5, round: faultLoop},
	{name: "maps", title: "100,000 times mmap, touch and munmap", rounds: 5, round: mapLoop},
	{name: "start", title: "Start and stop around `true`", rounds: 9, round: startAndStop},
	{name: "footprint", title: "brood's own charge to the cgroup, with 990 processes", rounds: 3, round: footprint},
	{name: "idle", title: "Idling for 7 s", rounds: 3, round: idle},
	{name: "tree", title: "One scan of a tree of 500 processes", rounds: 15, round: tree},
	{name: "peak-playwright", title: "The peak of a Playwright suite on three workers", rounds: 1, round: peakOfSuite},
	{name: "peak-canvases", title: "The peak of six pages with large canvases", rounds: 1, round: peakOfCanvases},
	{name: "peak-pool", title: "The peak of forked Python workers", rounds: 1, round: peakOfPool},
	{name: "peak-zgc", title: "The peak of a JVM with ZGC", rounds: 1, round: peakOfZGC},
	{name: "peak-go", title: "The peak of `go build regexp`", rounds: 1, round: peakOfGoBuild},
	{
		name: "drift-churn", title: "The sum after 100,000 processes, beside a reader of /proc",
		rounds: 1, round: driftByChurn,
	},
	{
		name: "drift-suite", title: "The sum after 30 minutes of a Playwright suite in a loop",
		rounds: 1, round: driftBySuite, onlyByName: true,
	},
	{name: "mixes", title: "1,000 random mixes", rounds: 1, round: mixes},
	{name: "mixes-guest", title: "1,000 mixes, in a guest", rounds: 1, round: mixes, inGuest: true, onlyByName: true},
	{name: "drift-swap", title: "The sum after swapping, in a guest", rounds: 1, round: driftBySwap, inGuest: true},
	{name: "cost", title: "Whole cost on 20 pages, by profile", rounds: 3, round: wholeCost},
	{name: "bystander", title: "Page faults outside a tracked job", rounds: 7, round: bystander},
	{name: "calls", title: "2,000,000 system calls outside a tracked job", rounds: 7, round: calling},
	{name: "kills", title: "A loop of `kill` outside a tracked job", rounds: 7, round: signalling},
	{name: "docker-cost", title: "Counting containers, on 20 pages that use none", rounds: 5, round: dockerCost},
	{
		name: "docker-sockets", title: "Messages on another Unix socket than Docker's, in a guest",
		rounds: 7, round: otherSockets, inGuest: true, oneThread: true,
	},
	{
		name: "docker-start", title: "Start and stop on a host with Docker, in a guest",
		rounds: 5, round: startBesideDocker, inGuest: true, oneThread: true,
	},
	{name: "runaway", title: "A job that grows by 500 MiB a second, under `--stop-at`", rounds: 5, round: runaway},
	{name: "checkpoint-pages", title: "Checkpoints on 20 pages", rounds: 3, round: checkpointsOfPages},
	{name: "checkpoint-forks", title: "Checkpoints on 200,000 processes", rounds: 1, round: checkpointsOfForks},
	{name: "marks-peak", title: "A suite's peak with its adapter, against without", rounds: 1, round: adapterPeaks},
	{name: "marks-kept", title: "20 random suites with one test that leaks", rounds: 1, round: keptRankings},
	{name: "marks-gate", title: "`--max-mark-growth 20%` with three baselines", rounds: 1, round: markGates},
	{name: "marks-many", title: "A suite of 200,000 tests", rounds: 1, round: manyMarks},
	{name: "marks-cost", title: "1,000 trivial tests on one worker", rounds: 3, round: adapterCosts},
	{name: "otlp", title: "`--otlp` for 20,000 tests", rounds: 5, round: sendManyTests},
	{
		name: "base-otlp", title: "Start and stop without `--otlp`, against the base",
		rounds: 21, round: startWithoutOTLP, needsBase: true,
	},
	{name: "time-cpu", title: "A job's CPU time against its cgroup's", rounds: 1, round: cpuAgainstCgroup},
	{name: "time-starved", title: "Tests beside hogs, against idle runs", rounds: 1, round: starvedUnder("bpf")},
	{
		name: "time-starved-procfs", title: "Tests beside hogs, against idle runs, under `procfs`",
		rounds: 1, round: starvedUnder("procfs"), onlyByName: true,
	},
	{name: "time-causes", title: "The cause of a shortage, in a guest", rounds: 1, round: causes, inGuest: true},
	{name: "hangs", title: "Hangs that are planted in four suites", rounds: 1, round: hangs},
	{name: "silence", title: "Jobs that pass, or fail for a plain reason", rounds: 1, round: silence},
	{name: "explain", title: "Explaining a stuck job", rounds: 3, round: explain},
	{
		name: "base-added", title: "Added cost on 20 pages, against the base",
		rounds: 5, round: addedOnPages, needsBase: true,
	},
	{
		name: "base-idle", title: "Added cost on an idle job, against the base",
		rounds: 3, round: addedWhenIdle, needsBase: true,
	},
	{name: "size-peak", title: "The peak on four workers, predicted from two", rounds: 3, round: predictedPeaks},
	{name: "size-suite", title: "The advice of `brood size` on a suite", rounds: 3, round: sizeOfSuite, onlyByName: true},
	{
		name: "history-scale", title: "`brood history` on 1,500 and 15,000 reports of 2,000 tests",
		rounds: 1, round: historyAtScale, onlyByName: true,
	},
	{name: "history-steps", title: "Steps in series of 30 real runs", rounds: 1, round: stepsInRuns, onlyByName: true},
	{name: "base-cost", title: "Whole cost, against the base", rounds: 5, round: costAgainstBase, needsBase: true},
	{name: "base-start", title: "Start and stop, against the base", rounds: 21, round: startAgainstBase, needsBase: true},
	{
		name: "base-million", title: "A million processes, against the base",
		rounds: 1, round: millionAgainstBase, needsBase: true,
	},
	{name: "scale-small", title: "50,000 processes, with `--json`", rounds: 1, round: scaleSmall, onlyByName: true},
	{
		name: "scale-large", title: "Up to a million processes, with `--json`",
		rounds: 1, round: scaleLarge, onlyByName: true,
	},
}
