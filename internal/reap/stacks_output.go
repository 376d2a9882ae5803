package reap

import (
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/track/lineage"
)

// The JVM and Go print their stacks to their own output, which an ancestor may have to pass on. brood never reads
// that. It waits until none of those processes has written anything for a moment.

const relayQuietTime = 250 * time.Millisecond

// askJVM takes the JVM and then its ancestors as writers.
func (k *killer) askJVM(writers []*report.Process, q question, request StackRequest, timeout time.Duration) {
	before := bytesWritten(writers[:1])
	request.OnAsk(q.process, false)
	if k.signal(k.running[q.id()], q.Number) {
		hasAnswered := func() bool { return bytesWritten(writers[:1]) != before }
		awaitQuiet(timeout, relayQuietTime, hasAnswered, func() int64 { return bytesWritten(writers) })
	}
}

// askGoTests ends test binaries, and gives `go test` the time to pass their output on.
func (k *killer) askGoTests(r *report.Report, questions []question, request StackRequest) {
	index := r.Index()
	var writers []*report.Process
	for _, q := range questions {
		line := withAncestors(index, q.process)
		k.holdScripts(line)
		writers = append(writers, line...)
	}
	deadline := time.Now().Add(answerTimeout)
	for _, q := range questions {
		request.OnAsk(q.process, true)
		if k.signal(k.running[q.id()], q.Number) {
			hasEnded := func() bool { return !q.id().MayBeAlive() }
			awaitQuiet(time.Until(deadline), 0, hasEnded, func() int64 { return 0 })
		}
	}
	// `go test` prints nothing of a package while a child of its tests holds their output open.
	isAsked := func(p *report.Process) bool {
		return slices.ContainsFunc(questions, func(q question) bool { return q.process.ID == p.ID })
	}
	for i := range r.Processes {
		p := &r.Processes[i]
		t := k.running[processID(p)]
		if t != nil && t.signalErr == nil && !isAsked(p) && slices.ContainsFunc(withAncestors(index, p), isAsked) {
			k.terminate(t)
		}
	}
	isIdle := func() bool { return !slices.ContainsFunc(writers, isRunnable) }
	awaitQuiet(answerTimeout, relayQuietTime, isIdle, func() int64 { return bytesWritten(writers) })
}

// holdScripts stops the shells and makes above a test binary and its `go test`. They would take its end for a failed
// test, and go on to their next step.
func (k *killer) holdScripts(line []*report.Process) {
	above := line[slices.IndexFunc(line, func(p *report.Process) bool { return p.Name == "go" })+1:]
	for _, p := range slices.Backward(above) {
		t := k.running[processID(p)]
		isScript := p.Names().IsShell() || p.Name == "make"
		if isScript && t != nil && t.signalErr == nil && !t.stopped && !k.orphanFinder.hangsUpOthers(t.ID) {
			t.stopped = k.signal(t, unix.SIGSTOP)
		}
	}
}

// withAncestors returns a member, and then the members above it.
func withAncestors(index *report.Index, p *report.Process) []*report.Process {
	parent := func(p *report.Process) *report.Process {
		if p.Parent == nil {
			return nil
		}
		return index.Process(*p.Parent)
	}
	return slices.AppendSeq([]*report.Process{p}, lineage.Ancestors(p, parent))
}

// bytesWritten leaves out the processes that cannot be read.
func bytesWritten(processes []*report.Process) (total int64) {
	for _, p := range processes {
		io, _ := process.Read(processID(p), func(dir process.Dir) ([]byte, error) { return dir.Read("io") })
		written, _ := process.KeyedNumber(string(io), "wchar:", "")
		total += int64(written)
	}
	return total
}

// isRunnable reports whether a process has work to do, even if it gets no CPU for that.
func isRunnable(p *report.Process) bool {
	threads, _ := process.Read(processID(p), process.Dir.ThreadStatuses) // One that has ended has none.
	return slices.ContainsFunc(threads, func(t process.ThreadStatus) bool { return t.IsRunnable })
}

// awaitQuiet returns once isReady has held, and the count has not changed, for the quiet time.
func awaitQuiet(timeout, quiet time.Duration, isReady func() bool, count func() int64) {
	const interval = 10 * time.Millisecond
	last := count()
	changedAt := time.Now()
	for deadline := changedAt.Add(timeout); time.Now().Before(deadline); time.Sleep(interval) {
		if now := count(); now != last || !isReady() {
			last = now
			changedAt = time.Now()
		} else if time.Since(changedAt) >= quiet {
			return
		}
	}
}
