// Package suite lays out a project for a real test harness, whose tests use memory by a plan.
package suite

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/brood/brood/internal/adapter"
	"github.com/brood/brood/internal/testkit/chromium"
)

//go:embed files
var files embed.FS

// Python is Debian's own, which sees its packages whatever PATH has first.
const Python = "/usr/bin/python3"

// Tools says where a plan's harness is installed. The first node on PATH runs those of Node.js.
type Tools struct{ NodeModules, Python string }

// Test holds Takes MiB for Millis, and Keeps MiB for ever. A Flaky one fails its first try, but not under pytest.
type Test struct {
	Name                 string
	Takes, Keeps, Millis int
	Flaky                bool
}

// File holds SetUp MiB from before its first test.
type File struct {
	Name  string
	SetUp int
	Tests []Test
}

// Plan is a project.
type Plan struct {
	Harness string
	Workers int
	Files   []File
	// Browser is the one in which Playwright's tests take their memory. Without one they take none.
	Browser string
	// Objects has the tests of Jest and Vitest take their memory in V8's heap, and not in one buffer. Those of
	// pytest then leave it in a cycle, which only a collection frees.
	Objects bool
	// Concurrent has Jest or Vitest run a file's tests at once.
	Concurrent bool
	// WithoutAdapter leaves the line out of the configuration.
	WithoutAdapter bool
}

// Uniform returns files "f0" and on, each with copies of a test that are named "t0" and on.
func Uniform(count, each int, test Test) []File {
	all := make([]File, count)
	for i := range all {
		all[i].Name = fmt.Sprint("f", i)
		for j := range each {
			test.Name = fmt.Sprint("t", j)
			all[i].Tests = append(all[i].Tests, test)
		}
	}
	return all
}

// FileMark returns the mark of one of the files.
func (p Plan) FileMark(file string) string {
	suffixes := map[string]string{
		"playwright": ".spec.cjs", "jest": ".test.cjs", "vitest": ".test.cjs", "pytest": "_test.py",
	}
	return file + suffixes[p.Harness]
}

// Mark returns the mark of one of the tests.
func (p Plan) Mark(file, test string) string {
	if p.Harness == "pytest" {
		return p.FileMark(file) + "::test[" + test + "]"
	}
	return p.FileMark(file) + " > group > " + test
}

// Write fills a directory with all but the adapter, and returns the command to run there.
func (p Plan) Write(dir string, tools Tools) (command []string, err error) {
	var line string
	i := slices.IndexFunc(adapter.All, func(a adapter.Adapter) bool { return a.Harness == p.Harness })
	if !p.WithoutAdapter {
		line = adapter.All[i].Line
	}
	write := func(name string, content []byte, failure error) {
		err = errors.Join(err, failure, os.WriteFile(filepath.Join(dir, name), content, 0o644))
	}
	spec, workers := "node.test.cjs", fmt.Sprint(p.Workers)
	switch p.Harness {
	case "playwright":
		launch, failure := json.Marshal(map[string]any{
			"executablePath": p.Browser, "args": chromium.OfflineFlags(os.Geteuid()),
		})
		write("playwright.config.ts", fmt.Appendf(nil,
			"%s\nexport default { retries: 1, timeout: 120000, use: { launchOptions: %s } };\n", line, launch), failure)
		spec = "playwright.spec.cjs"
		command = []string{"node_modules/.bin/playwright", "test", "--reporter=dot", "--workers", workers}
	case "jest":
		write("jest.config.json", fmt.Appendf(nil, `{%s "testMatch": ["**/*.test.cjs"]}`, line), nil)
		// With no record of quick tests in its cache, Jest always starts workers.
		command = []string{"node_modules/.bin/jest", "--no-cache", "--maxWorkers", workers}
	case "vitest":
		write("vitest.config.mjs", fmt.Appendf(nil,
			"export default { cacheDir: '.vite', test: { %s globals: true, retry: 1 } };\n", line), nil)
		command = []string{"node_modules/.bin/vitest", "run", "--configLoader=native", "--maxWorkers", workers}
	case "pytest":
		spec, command = "pytest_test.py", []string{tools.Python, "-m", "pytest", "-q", "--dist=loadfile", "-n", workers}
		if line != "" {
			command = append(command, "-p", "brood_marks")
		}
	}
	for _, file := range p.Files {
		content, failure := files.ReadFile("files/" + spec)
		write(p.FileMark(file.Name), content, failure)
	}
	content, failure := files.ReadFile("files/steps.cjs")
	write("steps.cjs", content, failure)
	content, failure = json.Marshal(p)
	write("plan.json", content, failure)
	return command, errors.Join(err, os.Symlink(tools.NodeModules, filepath.Join(dir, "node_modules")))
}
