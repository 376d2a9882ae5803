// Package emulator keeps brood from crashing a guest whose x86 CPUs QEMU emulates in software.
//
// To switch a tracepoint, the kernel puts a breakpoint into its own code for a moment. If another CPU runs that code
// just as the breakpoint is removed, QEMU can keep its translation of it, and the kernel panics. The likeliest thread
// to do so is one of Go's own, which wakes many times during any system call.
package emulator

import (
	"os"
	"strconv"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/linux/process"
)

// Patch calls change, which makes the kernel patch its code. On real CPUs, and under KVM, it does no more.
func Patch(change func()) {
	if isEmulated() && process.HasOurPIDs() {
		onOneCPU(change)
	} else {
		change()
	}
}

var gathering sync.Mutex

// onOneCPU keeps this process's threads on one CPU while call runs. Threads with CPUs of their own are left there.
func onOneCPU(call func()) {
	gathering.Lock()
	defer gathering.Unlock()
	syscall.ForkLock.RLock() // A new process would be left with the one CPU.
	defer syscall.ForkLock.RUnlock()

	var all, one unix.CPUSet
	if unix.SchedGetaffinity(0, &all) == nil && all.Count() > 1 {
		cpu := 0
		for !all.IsSet(cpu) {
			cpu++
		}
		one.Set(cpu)
		pinned := threadsOn(one)
		moveThreads(all, one, nil)
		defer moveThreads(one, all, pinned)
	}
	call()
}

// moveThreads repeats until none is left to move, since a new thread has the CPUs of the one that created it.
func moveThreads(from, to unix.CPUSet, except map[int]bool) {
	for moved := true; moved; {
		moved = false
		for thread := range threadsOn(from) {
			if !except[thread] && unix.SchedSetaffinity(thread, &to) == nil {
				moved = moved || !runsOn(thread, from)
			}
		}
	}
}

func threadsOn(cpus unix.CPUSet) map[int]bool {
	threads := map[int]bool{}
	entries, _ := os.ReadDir("/proc/self/task")
	for _, entry := range entries {
		if thread, err := strconv.Atoi(entry.Name()); err == nil && runsOn(thread, cpus) {
			threads[thread] = true
		}
	}
	return threads
}

func runsOn(thread int, cpus unix.CPUSet) bool {
	var allowed unix.CPUSet
	return unix.SchedGetaffinity(thread, &allowed) == nil && allowed == cpus
}
