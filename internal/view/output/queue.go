package output

import (
	"bytes"
	"context"
	"io"
	"sync"
	"time"
)

const (
	// writeTimeout is how long a write waits for the reader, so that a line
	// normally comes before what the job prints next.
	writeTimeout = 100 * time.Millisecond
	maxQueued    = 1000
)

// Queue writes to a stream in order, and never holds up its caller for long,
// even if nobody reads. It is safe for concurrent use.
type Queue struct {
	Stream io.Writer

	mu sync.Mutex
	// last is closed when the last task is done.
	last   chan struct{}
	queued int
}

// Write never fails, because the stream is where a failure would have to be printed.
// It drops the line if maxQueued lines are waiting.
func (q *Queue) Write(line []byte) (int, error) {
	q.mu.Lock()
	queued := q.queued
	q.mu.Unlock()
	if queued < maxQueued {
		ctx, cancel := context.WithTimeout(context.Background(), writeTimeout)
		defer cancel()
		if queued > 0 {
			cancel() // The reader is behind already.
		}
		own := bytes.Clone(line)
		q.Do(ctx, func() { _, _ = q.Stream.Write(own) })
	}
	return len(line), nil
}

// Do runs a task that writes to the stream, after all earlier ones. It waits for
// that until ctx ends.
func (q *Queue) Do(ctx context.Context, task func()) {
	done := make(chan struct{})
	q.mu.Lock()
	earlier := q.last
	q.last = done
	q.queued++
	q.mu.Unlock()
	go func() {
		defer close(done)
		if earlier != nil {
			<-earlier
		}
		task()
		q.mu.Lock()
		defer q.mu.Unlock()
		q.queued--
	}()
	select {
	case <-done:
	case <-ctx.Done():
	}
}
