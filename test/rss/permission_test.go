package rss_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/testkit"
)

type result struct {
	Processes   int
	RSSBytes    *uint64 `json:"rss_bytes"`
	MemoryBytes *uint64 `json:"memory_bytes"`
	Complete    bool
	Unplaced    []int `json:"unplaced_pids"`
	Members     []struct {
		PID        int
		Unreadable bool
	}
}

// runAsUser runs `brood rss` as a plain user, and checks that it exits with 0 only for a complete result.
func runAsUser(t *testing.T, args ...string) result {
	t.Helper()
	testkit.NeedRoot(t)
	cmd := testkit.Command(t, testkit.Brood(t), append([]string{"rss", "--json"}, args...)...)
	testkit.AsUser(cmd, testkit.PlainUser)
	cmd.Stderr = t.Output()
	output, runErr := cmd.Output()
	var r result
	if err := json.Unmarshal(output, &r); err != nil {
		t.Fatalf("%v, and its output: %v", runErr, err)
	}
	if status := cmd.ProcessState.ExitCode(); r.Complete && status != 0 || !r.Complete && status != 1 {
		t.Errorf("status %d for %s", status, output)
	}
	return r
}

func (r result) String() string {
	var unreadable []int
	for _, m := range r.Members {
		if m.Unreadable {
			unreadable = append(unreadable, m.PID)
		}
	}
	return fmt.Sprintf("%d members, unreadable %v, unplaced %v, complete %v",
		r.Processes, unreadable, r.Unplaced, r.Complete)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestUnreadableFiles(t *testing.T) {
	for denied, want := range map[string]string{
		"10/status": "3 members, unreadable [10], unplaced [], complete false",
		"10":        "3 members, unreadable [10], unplaced [], complete false",
		"11/status": "3 members, unreadable [11], unplaced [], complete false",
		"11/stat":   "3 members, unreadable [11], unplaced [], complete false",
		"11":        "1 members, unreadable [], unplaced [11], complete false",
		"20/status": "3 members, unreadable [], unplaced [], complete true",
		"20/stat":   "3 members, unreadable [], unplaced [], complete true",
	} {
		t.Run(denied, func(t *testing.T) {
			root := testkit.TempDir(t)
			for pid, ppid := range map[int]int{10: 1, 11: 10, 12: 11, 20: 1} {
				dir := filepath.Join(root, strconv.Itoa(pid))
				must(t, os.Mkdir(dir, 0o755))
				stat := fmt.Appendf(nil, "%d (p) S %d 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 1 0 5\n", pid, ppid)
				must(t, os.WriteFile(dir+"/stat", stat, 0o644))
				must(t, os.WriteFile(dir+"/status", fmt.Appendf(nil, "PPid:\t%d\nVmRSS:\t1 kB\n", ppid), 0o644))
			}
			must(t, os.Chmod(filepath.Join(root, denied), 0))
			if got := runAsUser(t, "--proc-root", root, "--tree", "10"); got.String() != want {
				t.Errorf("got %v, want %v", got, want)
			}
		})
	}
}

// This test reads the tree of its own process, so no other may run beside it.
func TestPSSOfAnotherUser(t *testing.T) {
	got := runAsUser(t, "--pss", "--tree", strconv.Itoa(os.Getpid()))
	if got.Complete || !got.Members[0].Unreadable || got.RSSBytes == nil {
		t.Errorf("got %v", got)
	}
	// brood itself was in that tree, and could be read. In this tree, no process can.
	other := testkit.Command(t, "sleep", "600")
	must(t, other.Start())
	if got := runAsUser(t, "--pss", "--tree", strconv.Itoa(other.Process.Pid)); got.MemoryBytes != nil {
		t.Errorf("memory is %d, want unknown", *got.MemoryBytes)
	}
}

func TestHidepid(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"noaccess", "invisible"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			if !testkit.InPIDNamespace(t) {
				return
			}
			testkit.Brood(t)
			must(t, unix.Mount("proc", "/proc", "proc", 0, "hidepid="+mode))

			// Other users' processes beside a tree leave it complete.
			alone := testkit.AsUser(testkit.Command(t, "sleep", "600"), testkit.PlainUser)
			must(t, alone.Start())
			if got := runAsUser(t, "--tree", strconv.Itoa(alone.Process.Pid)); !got.Complete || got.Processes != 1 {
				t.Errorf("got %v", got)
			}

			// Another user's process inside the tree makes it incomplete.
			user := strconv.Itoa(testkit.PlainUser)
			mixed := testkit.Command(t, "sh", "-c", `sleep 600 & echo $!; exec "$@"`, "sh",
				testkit.NeedProgram(t, "setpriv"), "--reuid", user, "--regid", user, "--clear-groups",
				"sh", "-c", "echo 0; exec sleep 600")
			output, err := mixed.StdoutPipe()
			must(t, err)
			must(t, mixed.Start())
			var hidden, ready int
			_, err = fmt.Fscan(output, &hidden, &ready)
			must(t, err)
			got := runAsUser(t, "--tree", strconv.Itoa(mixed.Process.Pid))
			if got.Complete || got.Processes != 2 || got.Members[1].PID != hidden ||
				!got.Members[1].Unreadable || slices.Contains(got.Unplaced, hidden) {
				t.Errorf("got %v, want %d unreadable", got, hidden)
			}
		})
	}
}
