package run

import (
	"context"
	"time"

	"github.com/brood/brood/internal/report"
)

// exportGrace is how long the export may go on once brood should have exited.
const exportGrace = time.Second

// export sends the final report away. A signal cuts that short, and so does the runner's SIGKILL that is due after a
// cancellation, which would replace the job's status.
func (j *job) export(r *report.Report) {
	if j.Outputs.Export == nil {
		return
	}
	ctx, giveUp := context.WithCancel(context.Background())
	defer giveUp()
	defer context.AfterFunc(j.interrupted, func() { time.AfterFunc(exportGrace, giveUp) })()
	j.mu.Lock()
	sinceCancellation := time.Since(j.cancelledAt)
	j.mu.Unlock()
	if sinceCancellation < runnerKillsAfter {
		defer time.AfterFunc(markdownDueAfter-sinceCancellation, giveUp).Stop()
	}
	j.Outputs.Export(ctx, r)
}
