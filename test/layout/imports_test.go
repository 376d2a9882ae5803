// Package layout holds the code to the shape that docs/architecture.md describes.
package layout

import (
	"bytes"
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/brood/brood/internal/testkit"
)

const module = "github.com/brood/brood/"

type goPackage struct {
	ImportPath, Dir        string
	Imports, Deps, GoFiles []string
}

func list(t *testing.T, patterns ...string) map[string]goPackage {
	cmd := testkit.Command(t, "go", append([]string{"list", "-deps", "-json=ImportPath,Dir,Imports,Deps,GoFiles"},
		patterns...)...)
	cmd.Dir, cmd.Stderr = testkit.RepoRoot(t), os.Stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	packages := map[string]goPackage{}
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		var p goPackage
		if err := decoder.Decode(&p); err != nil {
			t.Fatal(err)
		}
		if name, ours := strings.CutPrefix(p.ImportPath, module); ours {
			packages[name] = p
		}
	}
	return packages
}

func product(t *testing.T) map[string]goPackage { return list(t, "./cmd/brood", "./tracker") }

// readRows returns the row of each package in the page's table, from the top.
func readRows(t *testing.T) map[string]int {
	page, err := os.ReadFile(filepath.Join(testkit.RepoRoot(t), "docs/architecture.md"))
	if err != nil {
		t.Fatal(err)
	}
	rows := map[string]int{}
	for i, row := range regexp.MustCompile("(?m)^\\| `(.*?)` \\|").FindAllStringSubmatch(string(page), -1) {
		for name := range strings.SplitSeq(row[1], "`, `") {
			rows[name] = i
		}
	}
	return rows
}

func TestImportsPointDownTheTable(t *testing.T) {
	rows, packages := readRows(t), product(t)
	// A package without a row of its own is part of the nearest one above its directory.
	owner := func(name string) string {
		for ; name != "."; name = path.Dir(name) {
			if _, listed := rows[name]; listed {
				break
			}
		}
		return name
	}
	for name, p := range packages {
		if owner(name) == "." {
			t.Errorf("%s has no row in the table", name)
		}
		for _, imported := range p.Imports {
			other, ours := strings.CutPrefix(imported, module)
			if ours && owner(other) != owner(name) && rows[owner(other)] <= rows[owner(name)] {
				t.Errorf("%s imports %s, which is not below it", name, other)
			}
		}
	}
	for name := range rows {
		if _, exists := packages[name]; !exists {
			t.Errorf("the table names %s, which brood does not use", name)
		}
	}
}

func TestPackagesKeepTheirDistance(t *testing.T) {
	const tracking = `bpf|internal/(track/engine|track/model|leak)|github.com/cilium/.*`
	packages := list(t, "./cmd/brood", "./tracker", "./demo")
	for who, forbidden := range map[string]string{
		`internal/(report|report/(gate|diff|findings)|agentapi|view.*)`: tracking,
		`tracker`:        `internal/(run|agent|view/(page|markdown|summary))|github.com/spf13/.*`,
		`demo|cmd/brood`: `internal/testkit|testing`,
	} {
		checked := 0
		for name, p := range packages {
			if !regexp.MustCompile("^(" + who + ")$").MatchString(name) {
				continue
			}
			checked++
			for _, dependency := range p.Deps {
				if regexp.MustCompile("^(" + forbidden + ")$").MatchString(strings.TrimPrefix(dependency, module)) {
					t.Errorf("%s depends on %s", name, dependency)
				}
			}
		}
		if checked == 0 {
			t.Errorf("no package is called %s", who)
		}
	}
}

func TestSomeCallsHaveOneHome(t *testing.T) {
	packages := product(t)
	for call, want := range map[string][]string{
		// The relay only passes brood's own signals on to its command.
		`(unix|syscall)\.(Kill|Tgkill|PidfdSendSignal)\(|Process\.(Kill|Signal)\(`: {"internal/reap", "internal/run/relay"},
		`unix\.Unlinkat\(|os\.RemoveAll\(`:                                         {"internal/reap"},
		`unix\.Capget\(`:                                                           {"internal/linux/capability"},
		`CLOCK_BOOTTIME`:                                                           {"internal/linux/process"},
		`&report\.Report\{`:                                                        {"internal/report/build"},
	} {
		var got []string
		for name, p := range packages {
			if slices.ContainsFunc(p.GoFiles, func(file string) bool {
				source, err := os.ReadFile(filepath.Join(p.Dir, file))
				return err != nil || regexp.MustCompile(call).Match(source)
			}) {
				got = append(got, name)
			}
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("%s stands in %v, want only %v", call, got, want)
		}
	}
}
