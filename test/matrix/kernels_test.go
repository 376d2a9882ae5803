//go:build matrix

// Package matrix holds the tests that boot other kernels. `make test-kernels`
// runs them.
package matrix

import (
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/guest"
)

// kernelFacing lists the packages whose results can depend on the kernel.
var kernelFacing = []string{"bpf", "internal/engine", "tracker", "test/kernel"}

// preemptible can preempt a hook, and then skips that hook's other runs on the same CPU.
var preemptible = guest.Machine{Kernel: "7.0", CPUs: 2, Cmdline: []string{"preempt=full"}}

// CI has no time for every test in every guest. These patterns name the tests of memory,
// and the slow ones of how jobs share the ring, which is brood's own arithmetic.
const (
	memoryTests = "Accuracy|Cop|Memory|Peak|Mapping|Swap|Sum"
	shareTests  = "AFloodCosts|EachJobHasItsOwnShare"
)

// TestKernels runs in each guest the tests that match $GUEST_RUN, or else the guest's own choice.
func TestKernels(t *testing.T) {
	source := compileTests(t)
	for _, c := range []struct {
		machine   guest.Machine
		run, skip string
	}{
		{machine: guest.Machine{Kernel: "6.1", CPUs: 2}},
		{machine: guest.Machine{Kernel: "6.12", CPUs: 2}, skip: shareTests},
		// From 6.2 on, the error of the kernel's memory counters grows with the CPUs.
		{machine: guest.Machine{Kernel: "6.12", CPUs: 16}, run: memoryTests},
		// With full preemption, an emulated CPU is too slow for a herd of exits to lose none.
		{machine: guest.Machine{Kernel: "7.0", CPUs: 2}, skip: shareTests},
	} {
		if chosen := os.Getenv("GUEST_RUN"); chosen != "" {
			c.run, c.skip = chosen, ""
		}
		machine := c.machine
		t.Run(fmt.Sprintf("linux=%s,cpus=%d", machine.Kernel, machine.CPUs), func(t *testing.T) {
			machine.Timeout = 14 * time.Minute
			machine.Root = guest.NewRoot(t)
			machine.Root.Add("/src", source)
			machine.Root.WriteFile("/src/run", c.run)
			machine.Root.WriteFile("/src/skip", c.skip)
			result := machine.Run(t, runTests)

			t.Log("\n" + result.Output)
			switch {
			case result.Status != 0:
				t.Errorf("tests failed in the guest; its console:\n%s", result.Console)
			case strings.Contains(result.Output, "--- SKIP: "):
				t.Error("a test was skipped in the guest")
			case !strings.Contains(result.Output, "--- PASS: "):
				t.Error("no test ran in the guest")
			}
		})
	}
}

const runTests = `
uname -r
status=0
for test in $(find /src -name '*.test' | sort); do
	echo "# $test"
	cd "${test%/*}" && "$test" -test.v -test.timeout=10m -test.run="$(cat /src/run)" -test.skip="$(cat /src/skip)" || status=1
done
exit $status
`

// compileTests returns a directory laid out like the repository, which has each
// package's test data and its tests, built static and with the tag "guest".
func compileTests(t *testing.T) string {
	repo, out := testkit.RepoRoot(t), t.TempDir()
	for _, pkg := range kernelFacing {
		cmd := exec.CommandContext(t.Context(), "go", "test", "-c", "-tags=guest", "-ldflags=-s",
			"-o", filepath.Join(out, pkg, path.Base(pkg)+".test"), "./"+pkg)
		cmd.Dir = repo
		cmd.Env = append(cmd.Environ(), "CGO_ENABLED=0")
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("compile the tests of %s: %v\n%s", pkg, err, output)
		}
		if data := filepath.Join(repo, pkg, "testdata"); exists(data) {
			if err := os.CopyFS(filepath.Join(out, pkg, "testdata"), os.DirFS(data)); err != nil {
				t.Fatal(err)
			}
		}
	}
	return out
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
