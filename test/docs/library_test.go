package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/brood/brood/internal/testkit"
)

const libraryPage = "docs/library.md"

// TestLibraryProgram sets up a module with the page's commands, and runs each of the page's programs in it.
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
	// A build downloads only the modules that it uses, and go mod tidy needs more.
	download := testkit.Command(t, "go", "-C", testkit.RepoRoot(t), "mod", "download")
	if output, err := download.CombinedOutput(); err != nil {
		t.Fatalf("download brood's modules: %v\n%s", err, output)
	}
	for _, program := range programs {
		dir := filepath.Join(t.TempDir(), "example")
		must(t, os.Mkdir(dir, 0o755))
		must(t, os.Symlink(testkit.RepoRoot(t), filepath.Join(dir, "../brood")))
		must(t, os.WriteFile(filepath.Join(dir, "main.go"), []byte(program), 0o644))
		// With -trimpath and without cgo, as for brood itself, the build cache has the dependencies already.
		cmd := testkit.Command(t, "sh", "-ec", setup+"go build -trimpath -buildvcs=false\n./example")
		cmd.Dir = dir
		// The flag -e lets go mod tidy work offline, without the modules that only dependencies' tests need.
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
