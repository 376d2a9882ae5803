package run

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/brood/brood/internal/reap"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
	"github.com/brood/brood/internal/report/gate"
	"github.com/brood/brood/internal/view/output"
	"github.com/brood/brood/internal/view/summary"
)

// Outputs says where a job's reports go, and which gates apply to them.
type Outputs struct {
	Set    *output.Set
	Stderr *output.Queue
	Quiet  bool
	Limits gate.Limits
	// Export gets the final report after all other outputs, unless it is nil. It must return when its context ends.
	Export func(context.Context, *report.Report)
}

// fileState tracks what has been written to the output files. Its lock keeps an older report from replacing a newer
// one.
type fileState struct {
	sync.Mutex
	// closed is the report on the closed job. Once it is set, it is saved instead of a snapshot.
	closed *report.Report
	// final is set once the final report has been written, and warned once a failure has been logged.
	final, warned bool
}

// save replaces the output files with a report on the job's current state.
func (j *job) save(ctx context.Context) { j.savePart(ctx, output.Replaced, j.snapshot) }

// saveAppended writes the outputs that are normally appended only once, at the end. It is for when brood may be
// killed before that.
func (j *job) saveAppended(ctx context.Context) { j.savePart(ctx, output.Appended, j.snapshot) }

func (j *job) savePart(ctx context.Context, part output.Part, snapshot func(context.Context) *report.Report) {
	j.files.Lock()
	defer j.files.Unlock()
	switch {
	case j.files.final || !j.Outputs.Set.Has(part):
	case j.files.closed != nil:
		j.writeEarly(j.files.closed, part)
	default:
		if r := snapshot(ctx); r != nil {
			if look := j.currentLook(r); look != nil {
				build.AddLook(r, look)
			}
			j.addStop(r)
			j.writeEarly(r, part)
			freeGarbageOf(r)
		}
	}
}

// writeEarly writes a report that is not the final one. The caller holds the lock on j.files. A failure is logged
// once, and affects neither the job nor the last good file.
func (j *job) writeEarly(r *report.Report, part output.Part) {
	j.Outputs.Limits.Judge(r)
	if err := j.Outputs.Set.WriteEarly(r, part); err != nil && !j.files.warned {
		j.files.warned = true
		j.Log.Warn().Err(err).Msg("the report so far could not be saved; the job goes on")
	}
}

// alert prints the job's state when it nears a limit, or when a guard stops it.
func (j *job) alert(r *report.Report, stop *report.Stopped) {
	if stop != nil || !j.Outputs.Quiet {
		_ = summary.WriteAlert(j.Outputs.Stderr, r, stop, summary.StyleFor(os.Stderr)) // A queue never fails.
	}
}

// cleanUpAndSave writes the closed job's files both before and after the clean-up, which can take seconds.
func (j *job) cleanUpAndSave(ctx context.Context, r *report.Report) (gateFailed bool, err error) {
	j.files.Lock()
	j.files.closed = r
	warnBeforeCleanup(r, j.Cleanup, j.Log)
	if j.Cleanup.Wanted() {
		j.writeEarly(r, output.Replaced)
	}
	j.files.Unlock()

	result := j.Cleanup.Run(ctx, r, j.survivors)

	j.files.Lock()
	defer j.files.Unlock()
	build.AddCleanup(r, result)
	j.files.final = true
	return j.Outputs.Limits.Judge(r), j.Outputs.Set.WritePart(r, output.Replaced|output.Appended)
}

// warnBeforeCleanup logs at once that servers are about to be terminated, because that can take seconds.
func warnBeforeCleanup(r *report.Report, cleanup reap.Cleanup, log zerolog.Logger) {
	if cleanup.KillLeaks {
		for _, warning := range build.WarnAboutServers(r) {
			log.Warn().Msg(warning)
		}
	}
}

// readerTimeout is how long the reader of a pipe may block brood, once brood should have exited.
const readerTimeout = 5 * time.Second

// ErrOutputTimeout says that an output was abandoned because its reader had stalled.
var ErrOutputTimeout = errors.New("gave up on an output that nobody read for " + readerTimeout.String())

// writeStreams writes the outputs that are pipes, and then the summary. It waits for their readers indefinitely,
// unless the job was stopped, its timeout has passed, or ctx is cancelled.
func (j *job) writeStreams(ctx context.Context, r *report.Report) error {
	if r.Job.Stopped != nil || j.Guards.Timeout > 0 {
		due := j.startedAt
		if r.Job.Stopped == nil {
			due = due.Add(j.Guards.Timeout)
		}
		var cancel func()
		ctx, cancel = context.WithDeadline(ctx, due)
		defer cancel()
	}
	withTimeout := func(queue *output.Queue, write func()) {
		writeCtx, giveUp := context.WithCancel(context.Background())
		defer giveUp()
		defer context.AfterFunc(ctx, func() { time.AfterFunc(readerTimeout, giveUp) })()
		queue.Do(writeCtx, write)
	}
	written := make(chan error, 1)
	withTimeout(new(output.Queue), func() { written <- j.Outputs.Set.WritePart(r, output.Streams) })
	withTimeout(j.Outputs.Stderr, func() { j.printSummary(r) })
	select {
	case err := <-written:
		return err
	default:
		return ErrOutputTimeout
	}
}

// printSummary can block, so it must run in the queue of stderr. There is nowhere to report its failure.
func (j *job) printSummary(r *report.Report) {
	render := summary.Renderer(j.Outputs.Quiet)
	_ = output.Show(os.Stderr, func(w io.Writer, style summary.Style) error { return render(w, r, style) })
}
