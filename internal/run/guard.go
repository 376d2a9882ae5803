package run

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/brood/brood/internal/reap"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model"
)

// Guards say when brood speaks up or steps in while a job runs. The zero value has none.
type Guards struct {
	WarnAt, StopAt      Level
	Timeout, Checkpoint time.Duration
}

// thresholds is the guards' levels in bytes.
type thresholds struct {
	warn, stop uint64
	// repeat is the growth after which a warning is given again.
	repeat uint64
}

// never is the threshold of a level that is off.
const never = math.MaxUint64

func (g Guards) thresholds(room *uint64) (thresholds, error) {
	warn, warnErr := g.WarnAt.within(room, "--warn-at")
	stop, stopErr := g.StopAt.within(room, "--stop-at")
	l := thresholds{warn: never, stop: never, repeat: warn * 3 / 100}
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
func (j *running) guard(ctx context.Context, l thresholds) {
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
	case <-j.commandEnded:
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
func (j *running) watchMemory(ctx context.Context, l thresholds, over chan<- build.Stop) {
	for min(l.warn, l.stop) != never && ctx.Err() == nil {
		memory, err := j.collector.AwaitMemory(ctx, min(l.warn, l.stop))
		if err != nil {
			if ctx.Err() == nil && j.Guards.needLevels() {
				j.Log.Warn().Err(err).Msg("--warn-at and --stop-at no longer watch the job")
			}
			return
		}
		began := time.Now()
		then := j.look(ctx)
		if memory >= l.stop && j.growth.confirm(ctx, then, l.stop) {
			over <- build.Stop{Why: report.Stopped{Cause: report.StoppedByMemory, LevelBytes: &l.stop}, Then: then}
			return
		}
		if memory >= l.warn && then != nil {
			l.warn = memory + max(l.repeat, 1<<20)
			j.alert(then, nil)
			go j.save(ctx)
		} else {
			j.pauseUnlessGrowing(ctx, max(20*time.Millisecond, 10*time.Since(began)), memory)
		}
	}
}

// pauseUnlessGrowing keeps a job that hovers at its level from being looked at without end.
func (j *running) pauseUnlessGrowing(ctx context.Context, pause time.Duration, memory uint64) {
	ctx, cancel := context.WithTimeout(ctx, pause)
	defer cancel()
	if _, err := j.collector.AwaitMemory(ctx, memory+max(memory/200, 2<<20)); err != nil {
		<-ctx.Done()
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
	ending := reap.Ending{Command: j.commandID(then), Hurry: grown}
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
	return ending.Job(ctx, facts, func(ctx context.Context) ([]model.Survivor, error) { return j.collector.Survivors(ctx, j.Keep) })
}

// commandID prefers the report's, since /proc gives a start time only to the tick.
func (j *running) commandID(r *report.Report) event.ID {
	var text string
	if r != nil && r.Job.Root != "" {
		text = r.Job.Root
	} else if root := build.ReadRoot(j.command.pid); root != nil {
		text = root.ID
	}
	id, _ := event.ParseID(text) // The zero ID names no process.
	return id
}
