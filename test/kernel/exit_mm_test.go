//go:build guest

package kernel

import (
	"fmt"
	"testing"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/asm"
	"github.com/cilium/ebpf/link"

	"github.com/brood/brood/internal/linux/host"
)

// The obvious way to learn a process's memory at exit is to read task->mm at
// sched_process_exit. That works from Linux 6.16. This test shows that the
// matrix's older kernels would catch it, and that brood's figure is right all the same.
func TestReadingMMAtExitWouldFail(t *testing.T) {
	p := start(t, withBPF(), "hold", "32", "0")
	seen := watchMMAtExit(t, p.awaitNote("holding").PID)
	p.proceed()
	o := p.finish()

	var state uint32
	check(t, seen.Lookup(uint32(0), &state))
	want := uint32(mmWasSet)
	var major, minor int
	_, err := fmt.Sscanf(host.Describe().Kernel, "%d.%d", &major, &minor)
	check(t, err)
	if major < 6 || major == 6 && minor < 16 {
		want = mmWasNull
	}
	if state != want {
		t.Errorf("the probe left %d, want %d", state, want)
	}
	o.wantBytes("private memory at exit", o.exit(o.selfReport("root")).PrivateBytes, 32*mib, processSlack)
}

const (
	mmWasNull = 1 + iota
	mmWasSet
)

// watchMMAtExit returns a map whose one value tells what task->mm was when pid ended.
func watchMMAtExit(t *testing.T, pid int) *ebpf.Map {
	seen, err := ebpf.NewMap(&ebpf.MapSpec{Type: ebpf.Array, KeySize: 4, ValueSize: 4, MaxEntries: 1})
	check(t, err)
	t.Cleanup(func() { _ = seen.Close() })
	offsets := taskOffsets(t)
	program, err := ebpf.NewProgram(&ebpf.ProgramSpec{
		Type:       ebpf.Tracing,
		AttachType: ebpf.AttachTraceRawTp,
		AttachTo:   "sched_process_exit",
		License:    "Dual MIT/GPL",
		Instructions: asm.Instructions{
			asm.LoadMem(asm.R6, asm.R1, 0, asm.DWord), // the task
			asm.LoadMem(asm.R2, asm.R6, offsets["tgid"], asm.Word),
			asm.JNE.Imm(asm.R2, int32(pid), "done"),
			asm.LoadMapValue(asm.R7, seen.FD(), 0),
			asm.StoreImm(asm.R7, 0, mmWasNull, asm.Word),
			asm.LoadMem(asm.R2, asm.R6, offsets["mm"], asm.DWord),
			asm.JEq.Imm(asm.R2, 0, "done"),
			asm.StoreImm(asm.R7, 0, mmWasSet, asm.Word),
			asm.Mov.Imm(asm.R0, 0).WithSymbol("done"),
			asm.Return(),
		},
	})
	check(t, err)
	t.Cleanup(func() { _ = program.Close() })
	attached, err := link.AttachTracing(link.TracingOptions{Program: program})
	check(t, err)
	t.Cleanup(func() { _ = attached.Close() })
	return seen
}
