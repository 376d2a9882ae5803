package bpf

import (
	"fmt"

	"github.com/cilium/ebpf/link"

	"github.com/brood/brood/internal/linux/emulator"
)

// hook is a place in the kernel, as messages name it, and the program that runs there.
type hook struct{ name, program string }

var (
	freeHook     = hook{"sched_process_free", broodProgOnFree}
	exitHook     = hook{"sched_process_exit", broodProgOnExit}
	execHook     = hook{"sched_process_exec", broodProgOnExec}
	forkHook     = hook{"sched_process_fork", broodProgOnFork}
	markHook     = hook{"task_rename", broodProgOnRename}
	signalHook   = hook{"signal_generate", broodProgOnSignal}
	socketHook   = hook{"inet_sock_set_state", broodProgOnSocketState}
	taskIterator = hook{"task iterator", broodProgScanTasks}
)

// tracepoints lists the hooks that every Source needs, in the order in which they are attached. Fork comes last,
// so that no process is tracked before the hooks for the rest of its life are in place.
var tracepoints = [...]hook{freeHook, exitHook, signalHook, socketHook, markHook, execHook, forkHook}

func (o *objects) attach(h hook) (attached link.Link, err error) {
	program, err := o.program(h.program)
	if err != nil {
		return nil, err
	}
	if h == taskIterator {
		attached, err = link.AttachIter(link.IterOptions{Program: program})
	} else {
		opts := link.TracingOptions{Program: program, AttachType: o.spec.Programs[h.program].AttachType}
		emulator.Patch(func() { attached, err = link.AttachTracing(opts) })
		attached = patchingLink{attached}
	}
	if err != nil {
		return nil, fmt.Errorf("attach to %s: %w", h.name, err)
	}
	return attached, nil
}

// patchingLink is a link whose end makes the kernel patch its code, as its creation did.
type patchingLink struct{ link.Link }

func (l patchingLink) Close() (err error) {
	emulator.Patch(func() { err = l.Link.Close() })
	return err
}

// HookStatus says whether one hook works on this machine. Err is nil if it does.
type HookStatus struct {
	Name string
	Err  error
}

// Probe loads and attaches each hook on its own, so that one failure hides no other.
func Probe() []HookStatus {
	var o objects
	defer func() { _ = o.close() }()
	kernel, openErr := o.open(Options{MaxLive: 1})
	kernel.close()
	try := func(h hook) error {
		if openErr != nil {
			return openErr
		}
		attached, err := o.attach(h)
		if err != nil {
			return err
		}
		return attached.Close()
	}
	var statuses []HookStatus
	for _, h := range append(tracepoints[:], rssHook, taskIterator) {
		statuses = append(statuses, HookStatus{Name: h.name, Err: explain(try(h))})
	}
	return statuses
}
