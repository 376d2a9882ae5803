package guest

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// board is how QEMU emulates one architecture.
type board struct {
	program string
	flags   []string
	console string
}

var boards = map[string]board{
	"amd64": {program: "qemu-system-x86_64", console: "ttyS0"},
	// This CPU has 16K pages, and lacks the features that are slow to emulate.
	"arm64": {program: "qemu-system-aarch64", console: "ttyAMA0", flags: []string{"-M", "virt", "-cpu", "cortex-a76"}},
}

var kernelFlags = []string{
	// At this level, the console has the stack of a kernel's complaint.
	"quiet", "loglevel=5", "panic=-1", "oops=panic",
	// In tmpfs, the guest's own files would count as the host's shared memory.
	"rootfstype=ramfs",
	// Hardening slows an emulated CPU, and changes nothing that brood reads.
	"mitigations=off", "init_on_alloc=0", "hardened_usercopy=off", "randomize_kstack_offset=off", "audit=0",
	// A guest that waits for the host's CPUs would fail these checks.
	"no_timer_check", "nosoftlockup", "tsc=reliable",
}

// boot runs QEMU on the files in dir, and says how it ended.
func (m Machine) boot(t testing.TB, dir string) string {
	ctx, cancel := context.WithTimeout(t.Context(), m.Timeout)
	defer cancel()
	qemu := cached(t, "test-kernels", "qemu", "usr")
	board := boards[m.Root.arch]
	cmdline := slices.Concat([]string{"console=" + board.console}, kernelFlags, m.Cmdline)

	drive := "file=disk,id=disk,if=none,format=raw,cache=unsafe"
	var kernel string
	if m.Disk != "" {
		kernel = cached(t, "test-containers", m.Disk, "vmlinuz")
		drive += ",snapshot=on"
	} else {
		kernel = cached(t, "test-kernels", "kernels", m.Kernel, "vmlinuz")
	}
	flags := slices.Concat(board.flags, m.cpuFlags(), []string{
		"-L", filepath.Join(qemu, "share/qemu"), "-L", filepath.Join(qemu, "share/seabios"),
		"-nodefaults", "-no-reboot", "-display", "none", "-nic", "none",
		"-smp", strconv.Itoa(m.CPUs), "-m", strconv.Itoa(cmp.Or(m.MemoryMiB, memoryMiB)),
		"-kernel", kernel, "-initrd", "initrd", "-append", strings.Join(cmdline, " "),
		// Debian's cloud kernels need no module for NVMe.
		"-drive", drive, "-device", "nvme,drive=disk,serial=disk",
		"-serial", "file:console", "-serial", "file:output",
	})
	cmd := exec.CommandContext(ctx, filepath.Join(qemu, "bin", board.program), flags...)
	cmd.Dir = dir
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	runtime.LockOSThread() // Pdeathsig follows the thread.
	defer runtime.UnlockOSThread()
	complaints, err := cmd.CombinedOutput()
	used := cmd.ProcessState
	if used != nil {
		t.Logf("QEMU used %.0f s of CPU", (used.UserTime() + used.SystemTime()).Seconds())
	}
	return fmt.Sprintf("QEMU: %v, time limit: %v, %q", err, ctx.Err(), complaints)
}

// cpuFlags says how QEMU runs the guest's CPUs.
func (m Machine) cpuFlags() []string {
	switch {
	case m.CountsInstructions:
		return []string{"-accel", "tcg,thread=single", "-icount", "shift=0"}
	case m.OneThread:
		return []string{"-accel", "tcg,thread=single"}
	}
	return []string{"-accel", "tcg"}
}

// breakpointOops captures the byte at which a kernel has met a breakpoint.
var breakpointOops = regexp.MustCompile(`(?s)int3: 0000 .*?Code: [0-9a-f ]*?([0-9a-f]{2}) <`)

// ranStaleCode reports whether the kernel died of a breakpoint that is not in its memory. It sets one for a moment to
// switch a tracepoint, and QEMU can go on running its translation of that. No real CPU does so.
func ranStaleCode(console string) bool {
	const breakpoint = "cc"
	match := breakpointOops.FindStringSubmatch(console)
	return match != nil && match[1] != breakpoint
}
