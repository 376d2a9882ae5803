package bpf

import (
	"fmt"

	"github.com/cilium/ebpf/link"
)

type hook struct{ name, program string }

var (
	exitHook = hook{"sched_process_exit", broodProgOnExit}
	execHook = hook{"sched_process_exec", broodProgOnExec}
	forkHook = hook{"sched_process_fork", broodProgOnFork}
	markHook = hook{"task_rename", broodProgOnRename}
)

// tracepoints is in the order of attachment: fork comes last, so that no process
// is tracked while the hooks that follow it are missing.
var tracepoints = [...]hook{exitHook, {"signal_generate", broodProgOnSignal}, {"rss_stat", broodProgOnRssStat}, markHook, execHook, forkHook}

var taskIterator = hook{"task iterator", broodProgCensus}

func (o *objects) attach(h hook) (attached link.Link, err error) {
	program, err := o.program(h.program)
	if err != nil {
		return nil, err
	}
	if h == taskIterator {
		attached, err = link.AttachIter(link.IterOptions{Program: program})
	} else {
		attached, err = link.AttachTracing(link.TracingOptions{Program: program, AttachType: o.spec.Programs[h.program].AttachType})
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
	_, unusable := o.open(Options{MaxLive: 1})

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
