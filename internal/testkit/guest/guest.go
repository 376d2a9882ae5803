// Package guest boots other kernels under QEMU, for tests that need a kernel
// of their own. A guest is emulated in software, has no network, and sees only
// the files that its [Root] was given, and those of its disk if it has one.
//
// Tests that boot guests live in test/matrix and test/containers, under build tags
// of those names. `make test-kernels` and `make test-containers` run them.
package guest

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/brood/brood/internal/testkit"
)

// Machine is a guest to boot.
type Machine struct {
	// Kernel names a directory in .cache/kernels, such as "6.12".
	Kernel string
	// Disk, in place of Kernel, names a directory in .cache with a root file system,
	// root.img, and its kernel. Such a machine needs an Init, and a Root from
	// [NewOverlay]. It has no [SwapDevice], and its writes are discarded.
	Disk string
	CPUs int
	// MemoryMiB is 3,072 unless it is set.
	MemoryMiB int
	Root      *Root
	// Init, if set, is the command that becomes PID 1 once /proc, /sys, /dev
	// and the cgroups are mounted; on a Disk it must mount them itself. It must
	// see to it that [RunScript] is run.
	Init string
	// Cmdline is added to the kernel's command line.
	Cmdline []string
	// OneThread has one thread of the host run all CPUs in turn. That is slower,
	// but leaves the host's other cores to other work, such as a second guest.
	OneThread bool
	// CountsInstructions has the guest's clock advance by 1 ns for each instruction, instead of with the host's. The
	// guest's CPUs then seem equally fast however busy the host is. They run in turn, as with OneThread.
	CountsInstructions bool
	// Timeout bounds one boot, with its script.
	Timeout time.Duration
}

// Result is how a guest's script went.
type Result struct {
	Status int
	// Output is the script's, and Console the kernel's and init's.
	Output, Console string
}

const (
	memoryMiB = 3072
	// ARM64Kernel is Linux 6.12 with 16K pages. It has no driver for the [SwapDevice].
	ARM64Kernel = "6.12-arm64"
	// SwapDevice is an empty disk of 256 MiB. Swap is off until a test calls [UseSwap].
	SwapDevice = "/dev/nvme0n1"
	swapBytes  = 256 << 20
)

var statusLine = regexp.MustCompile(`\nguest script status: (\d+)\n`)

// Run boots the machine, runs a shell script as root, and powers off. It fails
// the test if the script does not come to an end. The script finds CI=true,
// $BROOD_BINARY and $BROOD_SCENARIO set.
func (m Machine) Run(t testing.TB, script string) Result {
	t.Helper()
	dir := t.TempDir()
	m.Root.WriteFile("/guest/script", script)
	m.Root.WriteFile("/guest/init", m.Init)
	m.Root.pack(filepath.Join(dir, "initrd"))
	if disk := filepath.Join(dir, "disk"); m.Disk != "" {
		check(t, os.Symlink(cached(t, "test-containers", m.Disk, "root.img"), disk))
	} else {
		check(t, os.WriteFile(disk, nil, 0o600))
		check(t, os.Truncate(disk, swapBytes))
	}

	ending := m.boot(t, dir)
	if ranStaleCode(readSerial(dir, "console")) {
		t.Log("QEMU ran a breakpoint that the kernel had removed, so the guest boots again")
		ending = m.boot(t, dir)
	}
	output := readSerial(dir, "output")
	console := readSerial(dir, "console")
	match := statusLine.FindStringSubmatch(output)
	if match == nil {
		t.Fatalf("the guest's script did not finish (%s)\noutput:\n%s\nconsole:\n%s", ending, output, console)
	}
	status, err := strconv.Atoi(match[1])
	check(t, err)
	return Result{Status: status, Output: strings.Replace(output, match[0], "", 1), Console: console}
}

// cached returns a path below .cache, and needs the target of make that puts it there to have run.
func cached(t testing.TB, target string, names ...string) string {
	t.Helper()
	path := filepath.Join(testkit.RepoRoot(t), ".cache", filepath.Join(names...))
	_, err := os.Stat(path)
	testkit.Need(t, err == nil, "%s; `make %s` fetches Debian's", path, target)
	return path
}

// readSerial returns what a port was sent, which is nothing if QEMU never started.
func readSerial(dir, name string) string {
	data, _ := os.ReadFile(filepath.Join(dir, name))
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
