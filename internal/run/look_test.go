package run

import (
	"context"
	"testing"
	"time"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
	"github.com/brood/brood/internal/testkit"
)

// blockedLook is a collector whose look never returns, as on a dead mount.
type blockedLook struct {
	collector
	released <-chan struct{}
}

func (c blockedLook) Look(context.Context, time.Duration) (*report.Report, error) {
	<-c.released
	return nil, context.Canceled
}

func (blockedLook) Snapshot(context.Context) (*report.Report, error) { return new(report.Report), nil }

func TestTheTimeoutComesEvenIfTheLookBlocks(t *testing.T) {
	t.Parallel()
	j := &job{collector: blockedLook{released: t.Context().Done()}, startedAt: time.Now()}
	j.Guards.Timeout = time.Millisecond
	over := make(chan build.Stop, 1)
	go j.watchTime(t.Context(), over)
	testkit.Eventually(t, "the timeout", func() bool { return len(over) > 0 })
	if stop := <-over; stop.Snapshot == nil {
		t.Error("without a snapshot, only the command would be ended")
	}
}
