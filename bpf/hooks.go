package bpf

import (
	"fmt"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/link"
)

type hook struct {
	tracepoint string
	program    *ebpf.Program
}

// hooks is in the order of attachment: fork comes last, so that no process is
// tracked while the hooks that follow it are missing.
func (o *broodObjects) hooks() []hook {
	return []hook{
		{"sched_process_exit", o.OnExit},
		{"rss_stat", o.OnRssStat},
		{"sched_process_exec", o.OnExec},
		{"sched_process_fork", o.OnFork},
	}
}

func (h hook) attach() (link.Link, error) {
	attached, err := link.AttachTracing(link.TracingOptions{Program: h.program, AttachType: ebpf.AttachTraceRawTp})
	if err != nil {
		return nil, fmt.Errorf("attach to %s: %w", h.tracepoint, err)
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
	var statuses []HookStatus
	for _, h := range []struct{ name, program string }{
		{"sched_process_fork", broodProgOnFork},
		{"sched_process_exec", broodProgOnExec},
		{"sched_process_exit", broodProgOnExit},
		{"rss_stat", broodProgOnRssStat},
		{"task iterator", broodProgCensus},
	} {
		statuses = append(statuses, HookStatus{h.name, explain(probe(h.name, h.program))})
	}
	return statuses
}

func probe(name, program string) error {
	spec, err := configure(Options{MaxLive: 1})
	if err != nil {
		return err
	}
	spec.Programs = map[string]*ebpf.ProgramSpec{program: spec.Programs[program]}
	loaded, err := ebpf.NewCollection(spec)
	if err != nil {
		return fmt.Errorf("load program: %w", err)
	}
	defer loaded.Close()

	var attached link.Link
	if program == broodProgCensus {
		attached, err = link.AttachIter(link.IterOptions{Program: loaded.Programs[program]})
	} else {
		attached, err = hook{name, loaded.Programs[program]}.attach()
	}
	if err != nil {
		return err
	}
	return attached.Close()
}
