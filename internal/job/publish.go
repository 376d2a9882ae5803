package job

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"github.com/brood/brood/internal/proc"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/view/output"
	"github.com/brood/brood/internal/view/summary"
)

// Outputs are where a job's reports go, and what they are held against.
type Outputs struct {
	Set    *output.Set
	Stderr *output.Queue
	Quiet  bool
	Limits report.Limits
}

// files is how far the outputs have been written. Its lock keeps an older report from replacing a newer one.
type files struct {
	sync.Mutex
	// closed is the report on the closed job. From then on, no look is saved.
	closed           *report.Report
	appended, warned bool
}

func (f *files) allowAppend() {
	f.Lock()
	defer f.Unlock()
	f.appended = false
}

// save replaces the files with the open job as it stands.
func (j *running) save(ctx context.Context) {
	if !j.Outputs.Set.Has(output.Replaced) {
		return
	}
	j.files.Lock()
	defer j.files.Unlock()
	if j.files.closed == nil {
		j.writeEarly(j.current(ctx), output.Replaced)
	}
}

// appendEarly is for when brood may be killed before its last report.
func (j *running) appendEarly(ctx context.Context) {
	j.files.Lock()
	defer j.files.Unlock()
	if !j.files.appended && j.Outputs.Set.Has(output.Appended) {
		j.files.appended = j.writeEarly(j.current(ctx), output.Appended)
	}
}

// current needs the lock of the files.
func (j *running) current(ctx context.Context) *report.Report {
	if j.files.closed != nil {
		return j.files.closed
	}
	r := j.look(ctx)
	if r != nil {
		j.addStop(r)
	}
	return r
}

// writeEarly needs the lock of the files, and reports whether it wrote. A failure
// is told once, and leaves the job and the last good file alone.
func (j *running) writeEarly(r *report.Report, part output.Part) bool {
	if r == nil {
		return false
	}
	j.Outputs.Limits.Judge(r)
	err := j.Outputs.Set.WritePart(r, part)
	if err != nil && !j.files.warned {
		j.files.warned = true
		j.Log.Warn().Err(err).Msg("the report so far could not be saved; the job goes on")
	}
	return err == nil
}

// checkpointPace is the least pause after a checkpoint, as a multiple of its CPU time.
const checkpointPace = 60

func (j *running) keepCheckpointing(ctx context.Context) {
	for {
		before := proc.OwnCPU()
		j.save(ctx)
		if !sleep(ctx, max(j.Guards.Checkpoint, checkpointPace*(proc.OwnCPU()-before))) {
			return
		}
	}
}

// alert prints how the job stands: near a limit, or as a guard stops it.
func (j *running) alert(r *report.Report, stop *report.Stopped) {
	if r != nil && (stop != nil || !j.Outputs.Quiet) {
		_ = summary.WriteAlert(j.Outputs.Stderr, r, stop, summary.StyleFor(os.Stderr)) // A queue reports no failure.
	}
}

// publish writes the closed job's report before and after its clean-up, and
// reports whether a gate failed. Files come first, as a reader can hold up the rest.
func (j *running) publish(ctx context.Context, job closed) (gateFailed bool, err error) {
	j.files.Lock()
	j.files.closed = job.report
	if j.Cleanup.Wanted() {
		j.writeEarly(job.report, output.Replaced)
	}
	j.files.Unlock()

	addResult := job.cleanUp(ctx, j.Cleanup)

	j.files.Lock()
	addResult()
	gateFailed = j.Outputs.Limits.Judge(job.report)
	part := output.Replaced
	if !j.files.appended {
		part, j.files.appended = part|output.Appended, true
	}
	err = j.Outputs.Set.WritePart(job.report, part)
	j.files.Unlock()
	return gateFailed, errors.Join(err, j.Outputs.Set.WritePart(job.report, output.Streams))
}

// stderrPatience is how long a job that was stopped waits for a reader of its summary.
const stderrPatience = 5 * time.Second

// summarize waits for a reader of stderr until brood is asked to stop.
func (j *running) summarize(asked context.Context, r *report.Report) {
	ctx, giveUp := context.WithCancel(context.Background())
	defer giveUp()
	countDown := func() { time.AfterFunc(stderrPatience, giveUp) }
	if r.Job.Stopped != nil {
		countDown()
	}
	defer context.AfterFunc(asked, countDown)()
	render := summary.Renderer(j.Outputs.Quiet)
	j.Outputs.Stderr.Do(ctx, func() {
		// A failure of stderr cannot be told to anybody.
		_ = output.Show(os.Stderr, func(w io.Writer, style summary.Style) error { return render(w, r, style) })
	})
}
