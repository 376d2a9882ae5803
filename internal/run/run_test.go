package run

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/reporttest"
	"github.com/brood/brood/internal/run/relay"
	"github.com/brood/brood/internal/track/model"
	"github.com/brood/brood/internal/view/output"
)

// brokenSync is a collector whose Sync fails, and whose Finish returns a prepared report.
type brokenSync struct {
	collector
	report *report.Report
}

func (brokenSync) Launch(_ context.Context, _ model.Spec, start func() (int, error)) error {
	_, err := start()
	return err
}

func (brokenSync) Sync(context.Context) error { return errors.New("sync broke") }

func (brokenSync) Settle(context.Context, []string) {}

func (c brokenSync) Finish(context.Context, []string) (*report.Report, error) {
	return c.report, nil
}

func TestAFailedSyncIsReportedAndLeavesTheStatusAlone(t *testing.T) {
	signals := relay.Catch()
	defer signals.Release()
	for script, c := range map[string]struct {
		status   int
		exitSeen bool
	}{"exit 0": {0, false}, "exit 3": {3, false}, "true": {0, true}} {
		r := reporttest.Clean()
		if !c.exitSeen {
			r.Processes[0].Exit = new(report.Exit)
		}
		var log strings.Builder
		outputs := Outputs{Set: new(output.Set), Stderr: &output.Queue{Stream: io.Discard}, Quiet: true}
		j := newJob(Options{Outputs: outputs, Log: zerolog.New(&log)}, brokenSync{report: r}, nil)
		var err error
		if j.command, err = launch(t.Context(), j.collector, j.Spec, "/bin/sh", []string{"sh", "-c", script}); err != nil {
			t.Fatal(err)
		}
		j.commandExited = j.command.watchExit()
		j.startGuards(t.Context(), thresholds{warn: never, stop: never})
		<-j.commandExited

		result, err := j.finish(t.Context(), signals)
		if err != nil || result.Status != c.status || *r.Job.Status != c.status {
			t.Errorf("%s: got %+v and %v, and the report's status is %d", script, result, err, *r.Job.Status)
		}
		if !strings.Contains(log.String(), "sync broke") {
			t.Errorf("%s: the log is %q", script, &log)
		}
		explained := strings.Contains(strings.Join(r.Evidence.Reasons, "\n"), "sync broke")
		if r.Evidence.Complete != c.exitSeen || explained == c.exitSeen {
			t.Errorf("%s: the evidence is %+v", script, r.Evidence)
		}
	}
}
