package bpf

import (
	"fmt"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/btf"
	"github.com/cilium/ebpf/link"
)

type hook struct{ name, program string }

// tracepoints is in the order of attachment: fork comes last, so that no process
// is tracked while the hooks that follow it are missing.
var tracepoints = [...]hook{
	{"sched_process_exit", broodProgOnExit},
	{"rss_stat", broodProgOnRssStat},
	{"sched_process_exec", broodProgOnExec},
	{"sched_process_fork", broodProgOnFork},
}

var taskIterator = hook{"task iterator", broodProgCensus}

// attach loads the hook's program if need be.
func (o *objects) attach(h hook) (attached link.Link, err error) {
	if o.programs[h.program] == nil {
		if err := o.load(btf.NewCache(), h.program); err != nil {
			return nil, err
		}
	}
	if program := o.programs[h.program]; h == taskIterator {
		attached, err = link.AttachIter(link.IterOptions{Program: program})
	} else {
		attached, err = link.AttachTracing(link.TracingOptions{Program: program, AttachType: ebpf.AttachTraceRawTp})
	}
	if err != nil {
		return nil, fmt.Errorf("attach to %s: %w", h.name, err)
	}
	return attached, nil
}

// HookStatus says whether one hook works here.
type HookStatus struct {
	Name string
	Err  error
}

// Probe loads and attaches each hook on its own, so that one failure hides no other.
func Probe() []HookStatus {
	var o objects
	defer func() { _ = o.close() }()
	unusable := o.open(Options{MaxLive: 1})

	var statuses []HookStatus
	for _, h := range append(tracepoints[:], taskIterator) {
		err := unusable
		if err == nil {
			var attached link.Link
			if attached, err = o.attach(h); err == nil {
				err = attached.Close()
			}
		}
		statuses = append(statuses, HookStatus{h.name, explain(err)})
	}
	return statuses
}
