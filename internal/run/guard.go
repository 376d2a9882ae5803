package run

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/reap"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
	"github.com/brood/brood/internal/view/output"
)

// Guards say when brood warns, saves or terminates while a job runs. The zero value has no guards.
type Guards struct {
	WarnAt, StopAt Level
	Timeout        time.Duration
	// WarnStall is how long the job may go without progress before brood says what it waits for.
	WarnStall   time.Duration
	Checkpoints Checkpoints
}

// thresholds holds the guards' levels in bytes.
type thresholds struct {
	warn, stop uint64
	// repeat is the growth after which a warning is given again.
	repeat uint64
}

// never is the threshold of a level that is turned off.
const never = math.MaxUint64

func (g Guards) thresholds(room *uint64) (thresholds, error) {
	warn, warnErr := g.WarnAt.resolve(room, "--warn-at")
	stop, stopErr := g.StopAt.resolve(room, "--stop-at")
	t := thresholds{warn: cmp.Or(warn, never), stop: cmp.Or(stop, never), repeat: warn * 3 / 100}
	if room != nil {
		t.repeat = *room * 3 / 100
	}
	return t, errors.Join(warnErr, stopErr)
}

// startGuards enforces the guards until j.stopGuards is called, and writes checkpoints until ctx ends.
func (j *job) startGuards(ctx context.Context, t thresholds) {
	watchCtx, stopWatching := context.WithCancel(ctx)
	done := make(chan struct{})
	j.stopGuards, j.guardsDone = stopWatching, done
	if j.Guards.Checkpoints.Every > 0 && j.Outputs.Set.Has(output.Replaced) {
		go j.writeCheckpoints(ctx)
	}
	go func() {
		defer close(done)
		if stop := j.awaitBreach(watchCtx, t); stop != nil {
			j.enforce(ctx, stop)
		}
	}()
}

// awaitBreach returns the stop that a guard calls for, or nil if ctx ends first.
func (j *job) awaitBreach(ctx context.Context, t thresholds) *build.Stop {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	breaches := make(chan build.Stop, 2)
	go j.watchMemory(ctx, t, breaches)
	go j.watchStalls(ctx)
	if j.Guards.Timeout > 0 {
		go j.watchTime(ctx, breaches)
	}
	select {
	case <-ctx.Done():
		return nil
	case stop := <-breaches:
		return &stop
	}
}

// enforce terminates the job, unless it has ended by itself meanwhile.
func (j *job) enforce(ctx context.Context, stop *build.Stop) {
	var survivors []agentapi.Survivor
	if stop.Snapshot != nil {
		survivors, _ = j.survivors(ctx) // The termination asks again, and reports a failure.
	}
	if j.hasCommandExited() && !slices.ContainsFunc(survivors, func(s agentapi.Survivor) bool { return !s.Kept }) {
		return
	}
	j.recordStop(stop)
	j.alert(stop.Snapshot, &stop.Reason)
	warned := make(chan struct{})
	go func() {
		defer close(warned)
		j.warnAboutServers(stop, survivors)
	}()
	var hurry <-chan time.Time
	if stop.Reason.Cause == report.StoppedByMemory {
		hurry = time.After(serverSearchTime)
	}
	select {
	case <-warned:
	case <-hurry:
	}
	go j.save(ctx)
	result := j.terminate(ctx, stop.Snapshot, j.stackRequest(stop))
	<-warned
	j.updateStop(func() { stop.Result = result })
}

// serverSearchTime is how long a job may go on growing while brood reads its sockets.
const serverSearchTime = 20 * time.Millisecond

func (j *job) warnAboutServers(stop *build.Stop, survivors []agentapi.Survivor) {
	if stop.Snapshot == nil {
		return
	}
	warnings := build.ServersOfStop(stop.Snapshot, stop.Reason.Cause, survivors)
	j.updateStop(func() { stop.Warnings = warnings })
	for _, warning := range warnings {
		j.Log.Warn().Msg(warning)
	}
}

// watchMemory warns as the job grows, and sends on over once the job has reached the level that stops it.
func (j *job) watchMemory(ctx context.Context, t thresholds, over chan<- build.Stop) {
	for min(t.warn, t.stop) != never && ctx.Err() == nil {
		memory, err := j.collector.AwaitMemory(ctx, min(t.warn, t.stop))
		if err != nil {
			if ctx.Err() == nil && j.Guards.hasExplicitLevel() {
				j.Log.Warn().Err(err).Msg("--warn-at and --stop-at no longer watch the job")
			}
			return
		}
		began := time.Now()
		if memory >= t.stop && j.certainlyHolds(ctx, t.stop) {
			reason := report.Stopped{Cause: report.StoppedByMemory, LevelBytes: &t.stop}
			over <- build.Stop{Reason: reason, Snapshot: j.lookOrSnapshot(ctx, memoryLookTimeout)}
			return
		}
		snapshot := j.snapshot(ctx)
		if memory >= t.warn && snapshot != nil {
			t.warn = memory + max(t.repeat, 1<<20)
			j.alert(snapshot, nil)
			go j.save(ctx)
		} else {
			j.pauseUnlessGrowing(ctx, max(20*time.Millisecond, 10*time.Since(began)), memory)
		}
	}
}

// certainlyHolds reports whether the lower end of the job's memory has reached a level. The best figure alone must
// not end a job.
func (j *job) certainlyHolds(ctx context.Context, level uint64) bool {
	certain, err := j.collector.ConfirmMemory(ctx, level)
	if err != nil {
		j.Log.Debug().Err(err).Msg("confirm the job's memory")
	}
	return err == nil && certain >= level
}

// pauseUnlessGrowing limits the rate of snapshots of a job whose memory stays near a level.
func (j *job) pauseUnlessGrowing(ctx context.Context, pause time.Duration, memory uint64) {
	ctx, cancel := context.WithTimeout(ctx, pause)
	defer cancel()
	if _, err := j.collector.AwaitMemory(ctx, memory+max(memory/200, 2<<20)); err != nil {
		<-ctx.Done()
	}
}

func (g Guards) hasExplicitLevel() bool { return g.WarnAt.isExplicit() || g.StopAt.isExplicit() }

// sleep returns false if ctx ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// A job that grows by 5% after SIGTERM gets SIGKILL at once. minGrowthToKill is the least such growth, so that a
// small job can still run its signal handler.
const minGrowthToKill = 16 << 20

// terminate kills the processes in the snapshot, and those born since. Without a snapshot it kills only the
// command.
func (j *job) terminate(ctx context.Context, snapshot *report.Report, stacks reap.StackRequest) reap.TerminationResult {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	grown := make(chan struct{})
	termination := reap.Termination{Command: j.commandID(snapshot), KillNow: grown, Stacks: stacks}
	if snapshot == nil || snapshot.Job.Root == "" {
		return termination.CommandOnly(errors.New("no snapshot of the job could be taken"))
	}
	if memory := snapshot.MemoryNow(); memory != nil {
		go func() {
			if _, err := j.collector.AwaitMemory(ctx, *memory+max(*memory/20, minGrowthToKill)); err == nil {
				close(grown)
			}
		}()
	}
	return termination.Job(ctx, snapshot, j.survivors)
}

// commandID returns the zero ID, which matches no process, if the command cannot be identified.
func (j *job) commandID(snapshot *report.Report) process.ID {
	var root *report.Process
	if snapshot != nil && snapshot.Job.Root != "" {
		root = snapshot.Index().Process(snapshot.Job.Root)
	} else if process.HasOurPIDs() && !j.hasCommandExited() { // Otherwise the PID may be an unrelated process's.
		root = build.ReadRoot(j.command.pid)
	}
	if root == nil {
		return process.ID{}
	}
	return process.ID{PID: root.PID, StartTicks: root.StartTicks}
}
