//go:build dist

package dist

import (
	"debug/buildinfo"
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

const version = "1.2.3"

// sh runs a script in dir, and returns what it prints.
func sh(t *testing.T, dir, script string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

func TestRelease(t *testing.T) {
	build := func(umask string) string {
		dir := testkit.TempDir(t)
		sh(t, testkit.RepoRoot(t), `umask "$3"; scripts/dist "$1" "v$2"`, dir, version, umask)
		return dir
	}
	release := build("022")

	t.Run("checksums", func(t *testing.T) {
		if got := sh(t, release, "sha256sum -c SHA256SUMS"); strings.Count(got, ": OK\n") != 4 {
			t.Errorf("want two archives and two packages:\n%s", got)
		}
	})
	t.Run("reproducible", func(t *testing.T) { sh(t, release, `diff SHA256SUMS "$1"`, build("077")) })
	for arch, machine := range map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64} {
		t.Run(arch, func(t *testing.T) {
			name := "brood_" + version + "_linux_" + arch
			deb := "brood_" + version + "_" + arch + ".deb"
			dir := testkit.TempDir(t)
			sh(t, release, `tar -C "$1" -xf "$2.tar.gz"; dpkg-deb -x "$3" "$1"
				cmp "$1/$2/bin/brood" "$1/usr/bin/brood"`, dir, name, deb)
			checkBinary(t, filepath.Join(dir, name, "bin/brood"), machine)
			if got := sh(t, release, `dpkg-deb -f "$1" Architecture`, deb); got != arch+"\n" {
				t.Errorf("the package is for %q", got)
			}
		})
	}
	t.Run("installed", func(t *testing.T) {
		checkInstalled(t, filepath.Join(release, "brood_"+version+"_"+runtime.GOARCH+".deb"))
	})
}

func checkBinary(t *testing.T, path string, machine elf.Machine) {
	t.Helper()
	binary, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer binary.Close()
	dynamic := slices.ContainsFunc(binary.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
	if binary.Machine != machine || dynamic {
		t.Errorf("a binary for %v; dynamically linked: %t", binary.Machine, dynamic)
	}
	info, err := buildinfo.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, unwanted := range []string{"md2man", "chromedp"} {
		if strings.Contains(info.String(), unwanted) {
			t.Errorf("%s is linked into brood", unwanted)
		}
	}
}

func checkInstalled(t *testing.T, deb string) {
	testkit.NeedRoot(t)
	script, err := filepath.Abs("testdata/install.sh")
	if err != nil {
		t.Fatal(err)
	}
	dir := testkit.TempDir(t)
	t.Log(sh(t, dir, `unshare --mount --pid --fork --mount-proc sh "$@"`, script, deb))

	r := broodtest.ReadReport(t, filepath.Join(dir, "report.json"))
	if r.Source != "bpf" || r.Host.Brood != version || len(r.Marks) != 1 || r.Totals.Processes != 3 {
		t.Errorf("brood %s saw %d processes and %d marks through %s",
			r.Host.Brood, r.Totals.Processes, len(r.Marks), r.Source)
	}
}

func TestGoInstallNeedsNoCCompiler(t *testing.T) {
	testkit.NeedRoot(t)
	dir := testkit.TempDir(t)
	if err := os.Symlink(testkit.NeedProgram(t, "go"), filepath.Join(dir, "go")); err != nil {
		t.Fatal(err)
	}
	sh(t, testkit.RepoRoot(t), `unset CC CGO_ENABLED; PATH=$1 GOBIN=$1 go install ./cmd/brood`, dir)
	sh(t, dir, `./brood run --source bpf --require-complete -- true`)
}
