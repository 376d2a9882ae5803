package run

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
	"github.com/brood/brood/internal/report/gate"
	"github.com/brood/brood/internal/view/output"
	"github.com/brood/brood/internal/view/summary"
)

// Outputs are where a job's reports go, and what they are held against.
type Outputs struct {
	Set    *output.Set
	Stderr *output.Queue
	Quiet  bool
	Limits gate.Limits
}

// files is how far the outputs have been written. Its lock keeps an older report from replacing a newer one.
type files struct {
	sync.Mutex
	// closed is the report on the closed job, which from then on is saved in place of a look.
	closed *report.Report
	// final says that the last report has been written.
	final, warned bool
}

// save replaces the files with the job as it stands.
func (j *running) save(ctx context.Context) { j.savePart(ctx, output.Replaced, j.look) }

// saveAppended is for when brood may be killed before its last report.
func (j *running) saveAppended(ctx context.Context) { j.savePart(ctx, output.Appended, j.look) }

func (j *running) savePart(ctx context.Context, part output.Part, look func(context.Context) *report.Report) {
	j.files.Lock()
	defer j.files.Unlock()
	switch {
	case j.files.final || !j.Outputs.Set.Has(part):
	case j.files.closed != nil:
		j.writeEarly(j.files.closed, part)
	default:
		if r := look(ctx); r != nil {
			j.addStop(r)
			j.writeEarly(r, part)
		}
	}
}

// writeEarly needs the lock of the files. A failure is told once, and leaves the
// job and the last good file alone.
func (j *running) writeEarly(r *report.Report, part output.Part) {
	j.Outputs.Limits.Judge(r)
	if err := j.Outputs.Set.WriteEarly(r, part); err != nil && !j.files.warned {
		j.files.warned = true
		j.Log.Warn().Err(err).Msg("the report so far could not be saved; the job goes on")
	}
}

// checkpointPace is the least pause after a checkpoint, as a multiple of its CPU time.
const checkpointPace = 60

func (j *running) keepCheckpointing(ctx context.Context) {
	// Ports and pipes explain a hang, and a job that starts processes does not hang.
	processes := 0
	look := func(ctx context.Context) *report.Report {
		r := j.glance(ctx)
		if r != nil && r.Totals.Processes == processes {
			build.AddHandles(r, j.pipes)
		} else if r != nil {
			processes = r.Totals.Processes
		}
		return r
	}
	for {
		before := process.OwnCPU()
		j.savePart(ctx, output.Replaced, look)
		if !sleep(ctx, max(j.Guards.Checkpoint, checkpointPace*(process.OwnCPU()-before))) {
			return
		}
	}
}

// alert prints how the job stands: near a limit, or as a guard stops it.
func (j *running) alert(r *report.Report, stop *report.Stopped) {
	if stop != nil || !j.Outputs.Quiet {
		_ = summary.WriteAlert(j.Outputs.Stderr, r, stop, summary.StyleFor(os.Stderr)) // A queue reports no failure.
	}
}

// publish writes the closed job's files before and after its clean-up, and reports whether a gate failed.
func (j *running) publish(ctx context.Context, job closed) (gateFailed bool, err error) {
	j.files.Lock()
	j.files.closed = job.report
	job.warnBefore(j.Cleanup, j.Log)
	if j.Cleanup.Wanted() {
		j.writeEarly(job.report, output.Replaced)
	}
	j.files.Unlock()

	addResult := job.cleanUp(ctx, j.Cleanup)

	j.files.Lock()
	defer j.files.Unlock()
	addResult()
	j.files.final = true
	return j.Outputs.Limits.Judge(job.report), j.Outputs.Set.WritePart(job.report, output.Replaced|output.Appended)
}

// readerPatience is how long a reader of a pipe may hold brood up, once it should have stopped.
const readerPatience = 5 * time.Second

// ErrUnread says that brood gave up on an output.
var ErrUnread = errors.New("gave up on an output that nobody read for " + readerPatience.String())

// print writes the outputs that are pipes, and then the summary. Their readers may take
// as long as they like, unless the job was stopped, its time is up, or brood is asked to stop.
func (j *running) print(asked context.Context, r *report.Report) error {
	if r.Job.Stopped != nil || j.Guards.Timeout > 0 {
		due := j.startedAt
		if r.Job.Stopped == nil {
			due = due.Add(j.Guards.Timeout)
		}
		var cancel func()
		asked, cancel = context.WithDeadline(asked, due)
		defer cancel()
	}
	patiently := func(queue *output.Queue, write func()) {
		ctx, giveUp := context.WithCancel(context.Background())
		defer giveUp()
		defer context.AfterFunc(asked, func() { time.AfterFunc(readerPatience, giveUp) })()
		queue.Do(ctx, write)
	}
	written := make(chan error, 1)
	patiently(new(output.Queue), func() { written <- j.Outputs.Set.WritePart(r, output.Streams) })
	render := summary.Renderer(j.Outputs.Quiet)
	patiently(j.Outputs.Stderr, func() {
		// A failure of stderr cannot be told to anybody.
		_ = output.Show(os.Stderr, func(w io.Writer, style summary.Style) error { return render(w, r, style) })
	})
	select {
	case err := <-written:
		return err
	default:
		return ErrUnread
	}
}
