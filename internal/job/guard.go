package job

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/brood/brood/internal/event"
	"github.com/brood/brood/internal/model"
	"github.com/brood/brood/internal/reap"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
)

// Guards say when brood speaks up or steps in while a job runs. The zero value has none.
type Guards struct {
	WarnAt, StopAt      Level
	Timeout, Checkpoint time.Duration
}

// levels is the guards' levels in bytes. One that is off is never.
type levels struct {
	warn, stop uint64
	// repeat is the growth after which a warning is given again.
	repeat uint64
}

const never = math.MaxUint64

func (g Guards) levels(room *uint64) (levels, error) {
	warn, warnErr := g.WarnAt.within(room, "--warn-at")
	stop, stopErr := g.StopAt.within(room, "--stop-at")
	l := levels{warn: never, stop: never, repeat: warn * 3 / 100}
	if warn > 0 {
		l.warn = warn
	}
	if stop > 0 {
		l.stop = stop
	}
	if room != nil {
		l.repeat = *room * 3 / 100
	}
	return l, errors.Join(warnErr, stopErr)
}

// guard returns when the command has ended, or when a guard has ended the job.
func (j *running) guard(ctx context.Context, l levels) {
	watching, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	if j.Guards.Checkpoint > 0 {
		go j.keepCheckpointing(ctx)
	}
	overLevel := make(chan build.Stop, 1)
	go j.watchMemory(watching, l, overLevel)
	var timeout <-chan time.Time
	if j.Guards.Timeout > 0 {
		timeout = time.After(j.Guards.Timeout)
	}

	var stop build.Stop
	select {
	case <-j.ended:
		return
	case stop = <-overLevel:
	case <-timeout:
		stop = build.Stop{Why: report.Stopped{Cause: report.StoppedByTimeout, Timeout: new(report.MillisOf(j.Guards.Timeout))}, Then: j.look(ctx)}
	}
	stopWatching()
	stop = j.noteStop(stop)
	j.alert(stop.Then, &stop.Why)
	go j.save(ctx)
	j.noteEnded(j.end(ctx, stop.Then))
}

// watchMemory warns as the job grows, and tells when it is over the level that stops it.
func (j *running) watchMemory(ctx context.Context, l levels, over chan<- build.Stop) {
	for min(l.warn, l.stop) != never {
		memory, err := j.collector.AwaitMemory(ctx, min(l.warn, l.stop))
		if err != nil {
			if ctx.Err() == nil && j.Guards.needLevels() {
				j.Log.Warn().Err(err).Msg("--warn-at and --stop-at no longer watch the job")
			}
			return
		}
		began := time.Now()
		then := j.look(ctx)
		if memory >= l.stop && j.isReallyOver(then, l.stop) {
			over <- build.Stop{Why: report.Stopped{Cause: report.StoppedByMemory, LevelBytes: &l.stop}, Then: then}
			return
		}
		if memory >= l.warn && then != nil {
			l.warn = memory + max(l.repeat, 1<<20)
			j.alert(then, nil)
			go j.save(ctx)
		} else if !sleep(ctx, max(20*time.Millisecond, 10*time.Since(began))) {
			return
		}
	}
}

func (g Guards) needLevels() bool { return g.WarnAt.isRequired() || g.StopAt.isRequired() }

// sleep reports whether ctx lasted for so long.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// leastGrowth lets a small job run its handler for SIGTERM, which may take more than 5% of it.
const leastGrowth = 16 << 20

// end ends the job that then shows. Without that report, it ends only the command.
func (j *running) end(ctx context.Context, then *report.Report) reap.EndResult {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	grown := make(chan struct{})
	ending := reap.Ending{Hurry: grown}
	if root := build.ReadRoot(j.command.pid); root != nil {
		ending.Command, _ = event.ParseID(root.ID) // ReadRoot made it.
	}
	if then == nil || then.Job.Root == "" {
		return ending.CommandAlone(errors.New("the job could not be looked at"))
	}
	if memory := then.MemoryNow(); memory != nil {
		go func() {
			if _, err := j.collector.AwaitMemory(ctx, *memory+max(*memory/20, leastGrowth)); err == nil {
				close(grown)
			}
		}()
	}
	facts, err := jobInReport(then)
	if err != nil {
		return ending.CommandAlone(err)
	}
	ending.Command, _ = event.ParseID(then.Job.Root) // jobInReport has checked it.
	return ending.Job(ctx, facts, func(ctx context.Context) ([]model.Survivor, error) { return j.collector.Survivors(ctx, j.Keep) })
}
