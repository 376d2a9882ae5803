package report

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/google/go-cmp/cmp"

	"github.com/brood/brood/internal/report/history"
	"github.com/brood/brood/internal/report/reporttest"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

// Each argument is a test, as NAME:MIB.
const testsThatHold = `
import subprocess, sys
for test in sys.argv[2:]:
    name, mib = test.split(":")
    subprocess.run([sys.argv[1], "mark", "--kind", "test", name], check=True)
    held = b"x" * (int(mib) << 20)
    del held
`

func TestHistoryFindsTheCommitInRealRuns(t *testing.T) {
	t.Parallel()
	testkit.NeedRoot(t)
	dir := t.TempDir()
	for n := range 8 {
		export := 30 + 30*(n/4)
		// The names of the files do not sort by time.
		path := filepath.Join(dir, fmt.Sprint(n*5%8, ".json"))
		cmd := testkit.Command(t, testkit.Brood(t), "run", "--source", "bpf", "--json", path, "--",
			testkit.NeedProgram(t, "python3"), "-c", testsThatHold, testkit.Brood(t), "mail:20", fmt.Sprint("export:", export))
		cmd.Env = append(cmd.Environ(), "GITHUB_ACTIONS=true", fmt.Sprint("GITHUB_RUN_ID=", n), fmt.Sprint("GITHUB_SHA=c", n))
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
	}
	var h history.History
	if err := json.Unmarshal([]byte(runBrood(t, "history", dir, "--json", "-")), &h); err != nil {
		t.Fatal(err)
	}
	var found []string
	for _, change := range h.Jobs[0].Changes {
		// On a busy machine, the times may have steps too.
		if change.Figure.IsMemory() {
			if change.Mark != nil {
				found = append(found, *change.Mark)
			}
			found = append(found, string(change.Figure), *change.Commit)
		}
	}
	if diff := cmp.Diff([]string{"peak_memory_bytes", "c4", "export", "grew_bytes", "c4"}, found); diff != "" {
		t.Error(diff)
	}
}

func TestHistoryShowsProgressOnATerminal(t *testing.T) {
	t.Parallel()
	path := broodtest.WriteReport(t, reporttest.Run(0), t.TempDir()+"/r.json")
	cmd := testkit.Command(t, testkit.Brood(t), "history", path)
	cmd.Env = append(os.Environ(), "TERM=xterm")
	terminal, err := pty.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	shown, _ := io.ReadAll(terminal) // The end of a terminal's output is an error.
	bar, rest, _ := strings.Cut(string(shown), "1 of 1\r\x1b[K")
	if err := cmd.Wait(); err != nil || !strings.Contains(bar, "Reading [") || !strings.Contains(rest, "too few") {
		t.Errorf("%v: %q", err, shown)
	}
}
