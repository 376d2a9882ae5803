//go:build matrix

// Package matrix holds the tests that boot other kernels. `make test-kernels`
// runs them.
package matrix

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/brood/brood/internal/testkit/guest"
)

// kernelFacing lists the packages whose results can depend on the kernel.
var kernelFacing = []string{
	"bpf", "internal/track/engine", "tracker", "test/kernel", "internal/linux/wait", "internal/linux/emulator",
}

// preemptible can preempt a hook, and then skips that hook's other runs on the same CPU.
var preemptible = guest.Machine{Kernel: "7.0", CPUs: 2, Cmdline: []string{"preempt=full"}}

// CI has no time for every test in every guest. These patterns name the tests of memory,
// and the slow ones of a ring that fills up, which is brood's own arithmetic.
const (
	memoryTests = "Accuracy|Cop|Memory|Peak|Mapping|Swap|Sum"
	ringTests   = "AFloodCosts|EachJobHasItsOwnShare|ALaunchersFlood|AFullRing|LossWhile|LongCommandLines"
)

// arm64Tests names what can differ by architecture or page size: each hook, the sums
// of memory, the numbers of system calls, and the assembly that tells Ctrl-C from a kill.
const arm64Tests = "EveryHookLoads|DockersTraffic|LongArguments|EveryWayToMake|ExecFromAThread|EachCauseOfDeath|" +
	"MarksThroughComm|AccuracyOfOneProcess|CopiesGoTo|InheritedMemoryCountsOnce|SharedMemoryCountsOnceUntil|" +
	"OOMKillIsTold|RandomMixes|LazilyFreed|Ramfs|FollowAdopts|KillAfterCtrlC|" +
	"RefusalsNameTheir|RefusalsOfAFull|ProbesAreNo|AHandledFault|NamesItsSender|" +
	"AReaderWaits|ALoopDoesNotWait|AFlockIsHeld|TestChildren|TestSleeps"

// TestKernels runs in each guest the tests that match $GUEST_RUN, or else the guest's own choice.
func TestKernels(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		machine   guest.Machine
		run, skip string
		// more has further packages.
		more []string
	}{
		{machine: guest.Machine{Kernel: "6.1", CPUs: 2}, skip: clockTests},
		{machine: guest.Machine{Kernel: "6.12", CPUs: 2}, skip: clockTests + "|" + ringTests + "|" + memoryTests},
		// From 6.2 on, the error of the kernel's memory counters grows with the CPUs.
		{machine: guest.Machine{Kernel: "6.12", CPUs: 16}, run: memoryTests},
		// With full preemption, an emulated CPU is too slow for a herd of exits to lose none.
		{machine: guest.Machine{Kernel: "7.0", CPUs: 2}, skip: clockTests + "|" + ringTests},
		{machine: guest.Machine{Kernel: guest.ARM64Kernel, CPUs: 2}, run: arm64Tests, more: []string{"test/run"}},
	} {
		if chosen := os.Getenv("GUEST_RUN"); chosen != "" {
			c.run, c.skip = chosen, ""
		}
		machine := c.machine
		t.Run(fmt.Sprintf("linux=%s,cpus=%d", machine.Kernel, machine.CPUs), func(t *testing.T) {
			t.Parallel()
			machine.Timeout = 20 * time.Minute
			if machine.Kernel == guest.ARM64Kernel {
				machine.Root = guest.NewARM64Root(t)
			} else {
				machine.Root = guest.NewRoot(t)
				machine.Root.AddPrograms("bash")
			}
			machine.Root.AddTests(slices.Concat(kernelFacing, c.more)...)
			machine.RunTests(t, c.run, c.skip)
		})
	}
}
