package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/brood/brood/internal/testkit"
)

const libraryPage = "docs/library.md"

// The page's commands set up a module beside a clone, and each of its programs runs there.
func TestLibraryProgram(t *testing.T) {
	t.Parallel()
	testkit.NeedRoot(t)
	setup := "go mod init example\n"
	var programs []string
	for _, b := range parsePage(libraryPage, read(t, libraryPage)).blocks {
		switch b.language {
		case "sh":
			setup += b.text
		case "go":
			programs = append(programs, b.text)
		}
	}
	if len(programs) == 0 {
		t.Fatal("the page has no program")
	}
	// Earlier builds fetch only the modules that they use, and tidy reads more.
	if output, err := testkit.Command(t, "go", "-C", testkit.RepoRoot(t), "mod", "download").CombinedOutput(); err != nil {
		t.Fatalf("download brood's modules: %v\n%s", err, output)
	}
	for _, program := range programs {
		dir := filepath.Join(t.TempDir(), "example")
		must(t, os.Mkdir(dir, 0o755))
		must(t, os.Symlink(testkit.RepoRoot(t), filepath.Join(dir, "../brood")))
		must(t, os.WriteFile(filepath.Join(dir, "main.go"), []byte(program), 0o644))
		cmd := testkit.Command(t, "sh", "-ec", setup+"go build -trimpath -buildvcs=false\n./example")
		cmd.Dir = dir
		// The module cache now has all that brood needs. With -e, tidy does without what only its dependencies' tests need.
		cmd.Env = append(cmd.Environ(), "GOPROXY=off", "GOSUMDB=off", "GOFLAGS=-e", "GOWORK=off", "CGO_ENABLED=0")
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		for _, name := range []string{"sh", "ls", "wc"} {
			if !regexp.MustCompile(`(?m)^\d+ ` + name + ` [1-9]\d*$`).Match(output) {
				t.Errorf("the program printed no peak for %s:\n%s", name, output)
			}
		}
	}
}
