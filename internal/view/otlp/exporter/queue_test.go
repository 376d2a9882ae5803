package exporter_test

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/reporttest"
	"github.com/brood/brood/internal/testkit/otlptest"
	"github.com/brood/brood/internal/view/otlp/exporter"
)

func TestAQueueSendsWhatItTookAndReportsTheRest(t *testing.T) {
	t.Parallel()
	large := reporttest.Clean()
	large.CPUTimeline = make([]report.CPUSample, 300_000)
	for name, c := range map[string]struct {
		report      *report.Report
		least, most int32
	}{
		// One more fits if the first has left the queue for the collector.
		"by count": {reporttest.Clean(), 256, 257},
		"by size":  {large, 1, 1},
	} {
		open := make(chan struct{})
		receiver := start(t, func(http.ResponseWriter, *http.Request) bool { <-open; return false })
		var lost atomic.Int32
		e := newExporter(t, receiver, "OTEL_TRACES_EXPORTER=none")
		queue := exporter.NewQueue(e, func(*report.Report, error) { lost.Add(1) })
		for range 300 {
			queue.Add(c.report)
		}
		close(open)
		queue.Close(time.Hour)
		if sent := int32(len(receiver.Received().Requests)); sent < c.least || sent > c.most || sent+lost.Load() != 300 {
			t.Errorf("%s: of 300, %d were sent and %d reported as lost", name, sent, lost.Load())
		}
	}
}

func TestClosingAQueueGivesUpOnASilentCollector(t *testing.T) {
	t.Parallel()
	var lost atomic.Int32
	e := newExporter(t, start(t, otlptest.Hang), prefix+"TIMEOUT=0")
	queue := exporter.NewQueue(e, func(*report.Report, error) { lost.Add(1) })
	for range 3 {
		queue.Add(reporttest.Clean())
	}
	queue.Close(10 * time.Millisecond)
	if lost.Load() != 3 {
		t.Errorf("%d of 3 were reported as lost", lost.Load())
	}
}
