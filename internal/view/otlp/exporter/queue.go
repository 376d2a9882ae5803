package exporter

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/brood/brood/internal/report"
)

const (
	maxQueuedReports = 256
	// maxQueuedEntries bounds the queue's memory by the processes, tries and samples in it. An empty queue takes a
	// report of any size.
	maxQueuedEntries = 200_000
)

var (
	errQueueFull   = errors.New("too many jobs are waiting for the collector")
	errQueueClosed = errors.New("brood had to stop before the job's turn")
)

// Queue sends reports one by one in the background.
type Queue struct {
	reports chan *report.Report
	entries atomic.Int64
	onError func(*report.Report, error)
	cancel  func()
	done    chan struct{}
}

// NewQueue starts a queue. It calls onError for each report that did not arrive whole.
func NewQueue(e *Exporter, onError func(*report.Report, error)) *Queue {
	ctx, cancel := context.WithCancel(context.Background())
	q := &Queue{
		reports: make(chan *report.Report, maxQueuedReports), onError: onError, cancel: cancel, done: make(chan struct{}),
	}
	go func() {
		defer close(q.done)
		for r := range q.reports {
			err := errQueueClosed
			if ctx.Err() == nil {
				err = e.Send(ctx, r)
			}
			q.entries.Add(-countEntries(r))
			if err != nil {
				onError(r, err)
			}
		}
	}()
	return q
}

// Add never blocks, and is safe for concurrent use. The report must not be changed afterwards.
func (q *Queue) Add(r *report.Report) {
	entries := countEntries(r)
	if total := q.entries.Add(entries); total <= maxQueuedEntries || total == entries {
		select {
		case q.reports <- r:
			return
		default:
		}
	}
	q.entries.Add(-entries)
	q.onError(r, errQueueFull)
}

// Close sends what is left, for at most the timeout. No call of Add may follow it.
func (q *Queue) Close(timeout time.Duration) {
	defer q.cancel()
	defer time.AfterFunc(timeout, q.cancel).Stop()
	close(q.reports)
	<-q.done
}

func countEntries(r *report.Report) int64 {
	entries := 1 + len(r.Processes) + len(r.Timeline) + len(r.CPUTimeline)
	for i := range r.Marks {
		entries += len(r.Marks[i].Spans)
	}
	return int64(entries)
}
