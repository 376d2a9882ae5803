//go:build browsers

package harness_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
	"github.com/brood/brood/internal/testkit/chromium"
)

const (
	heavyTest = "memory.spec.js > holds 200 MiB"
	leakyTest = "leak.spec.js > leaks a browser"
)

// playwrightProject copies testdata and adds the adapter, as a user would. It returns the
// command that runs the named specs, and options with its directory and variables.
func playwrightProject(t *testing.T, specs ...string) (command []string, options broodtest.Options) {
	t.Helper()
	dir, modules := testkit.TempDir(t), testkit.NodeModules(t)
	must(t, os.CopyFS(dir, os.DirFS("testdata")))
	broodInit(t, dir, "playwright")
	must(t, os.Symlink(modules, filepath.Join(dir, "node_modules")))
	flags, err := json.Marshal(testkit.OfflineFlags(os.Geteuid()))
	must(t, err)
	return append([]string{testkit.Node(t), "node_modules/@playwright/test/cli.js", "test"}, specs...),
		broodtest.Options{Dir: dir, Env: []string{"HOME=" + dir, "TMPDIR=" + dir, "BROWSER_FLAGS=" + string(flags)}}
}

func TestHeavyAndLeakyTestsAreNamed(t *testing.T) {
	t.Parallel()
	if !testkit.InPIDNamespace(t) {
		return
	}
	sites := chromium.NewSites()
	defer sites.Close()
	light, err := sites.Add(1)
	must(t, err)
	heavy, err := sites.Add(200)
	must(t, err)

	command, options := playwrightProject(t, "memory", "leak")
	options.Flags = []string{"--source", "bpf", "--grace", "3s", "--kill-leaks", "--fail-on-leak"}
	options.Env = append(options.Env,
		"BROWSER_PATH="+testkit.Chromium(t), "SHELL_PATH="+testkit.HeadlessShell(t),
		"LIGHT_PAGE="+light, "HEAVY_PAGE="+heavy)
	result := broodtest.New(t, options, command...).Start().Wait()
	t.Log(result.Stdout, result.Stderr)

	if result.Status != 123 || !strings.Contains(result.Stdout, "using 2 workers") || len(result.Browsers) != 3 {
		t.Fatalf("status %d with %d browsers; want a failed gate, a browser for each of two workers, and the leaked one",
			result.Status, len(result.Browsers))
	}
	checkMarks(t, result.Marks)
	for _, leak := range result.Leaks {
		if leak.Mark != leakyTest {
			t.Errorf("a leak is attributed to %q", leak.Mark)
		}
	}
	for _, name := range []string{"holds 200 MiB", "leaks a browser"} {
		if !strings.Contains(result.Stderr, name) {
			t.Errorf("the summary does not name %q", name)
		}
	}
}

func checkMarks(t *testing.T, marks []report.Mark) {
	t.Helper()
	byName := map[string]report.Mark{}
	for _, m := range marks {
		byName[m.Name] = m
		t.Logf("%-32s %4d MiB, %d processes, %d leaked", m.Name, *m.PeakPrivateBytes>>20, m.Processes, m.Leaked)
		if (m.Leaked > 0) != (m.Name == leakyTest) {
			t.Errorf("%q leaked %d processes", m.Name, m.Leaked)
		}
	}
	lightTests := []string{"memory.spec.js > is light", "leak.spec.js > is light"}
	for _, name := range slices.Concat(lightTests, []string{heavyTest, leakyTest, "memory.spec.js > comes after"}) {
		if _, ok := byName[name]; !ok {
			t.Fatalf("no mark is named %q", name)
		}
	}
	for _, name := range lightTests {
		if *byName[heavyTest].PeakPrivateBytes < *byName[name].PeakPrivateBytes+120<<20 {
			t.Errorf("%q does not stand out from %q", heavyTest, name)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
