package guest

import (
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"testing"

	"github.com/brood/brood/internal/testkit"
)

// Paths inside every guest.
const (
	Brood    = "/usr/local/bin/brood"
	Scenario = "/usr/local/bin/scenario"
	// RunScript runs the script that was given to [Machine.Run], and powers off.
	RunScript = "/guest/run"
)

var (
	//go:embed init.sh
	initScript string
	//go:embed disk.sh
	diskScript string
	//go:embed run.sh
	runScript string
)

// Root is a guest's file system before it boots. The user root owns every file in it.
// Its methods fail the test on any error.
type Root struct {
	t   testing.TB
	dir string
	// arch is that of its programs, as Go names it.
	arch string
}

// NewRoot returns a file system with brood, the scenario program, BusyBox, and
// the host's own shell and a few more programs, so that tests meet the same ones
// in both places.
func NewRoot(t testing.TB) *Root {
	t.Helper()
	r := newRoot(t, "amd64", initScript)
	r.addSkeleton()
	r.addHostsBrood()
	r.AddPrograms("sh", "unshare", "env", "sleep", "true", "false", "cat")
	return r
}

// NewARM64Root is like [NewRoot], for a [Machine] with the kernel [ARM64Kernel].
// The host's programs cannot run there, so [Root.AddPrograms] is of no use.
func NewARM64Root(t testing.TB) *Root {
	t.Helper()
	r := newRoot(t, "arm64", initScript)
	r.addSkeleton()
	r.Add("/", cached(t, "test-kernels", "kernels", ARM64Kernel, "root"))
	r.runGo("build", "-buildvcs=false", "-o", r.prepare(Brood), "./cmd/brood")
	r.run(exec.Command("make", "-s", "-C", filepath.Join(testkit.RepoRoot(t), "testdata/scenario"),
		"CC="+testkit.NeedProgram(t, "aarch64-linux-gnu-gcc"), "OUT="+r.prepare(Scenario)))
	return r
}

// NewOverlay returns files that are copied over a [Machine]'s Disk at boot: brood,
// the scenario program and BusyBox. Add only static programs, because the host's
// libraries would replace the disk's.
func NewOverlay(t testing.TB) *Root {
	t.Helper()
	r := newRoot(t, "amd64", diskScript)
	r.addHostsBrood()
	return r
}

func newRoot(t testing.TB, arch, init string) *Root {
	t.Helper()
	testkit.Need(t, runtime.GOARCH == "amd64", "an amd64 host")
	r := &Root{t: t, dir: t.TempDir(), arch: arch}
	r.WriteFile("/init", init)
	r.WriteFile(RunScript, runScript)
	return r
}

// addSkeleton adds the directories and accounts that a guest without a disk needs.
func (r *Root) addSkeleton() {
	for _, name := range []string{"bin", "sbin", "lib", "lib64"} {
		check(r.t, os.MkdirAll(r.Path("/usr/"+name), 0o755))
		check(r.t, os.Symlink("usr/"+name, r.Path(name)))
	}
	r.WriteFile("/etc/passwd", "root:x:0:0:root:/root:/bin/sh\n")
	r.WriteFile("/etc/group", "root:x:0:\n")
}

// addHostsBrood adds the programs that the host's own tests use, and BusyBox.
func (r *Root) addHostsBrood() {
	r.Add(Brood, testkit.Brood(r.t))
	r.Add(Scenario, testkit.Scenario(r.t))
	r.AddPrograms("busybox")
}

// Path returns where a path of the guest lies on the host, for other changes.
func (r *Root) Path(guestPath string) string { return filepath.Join(r.dir, guestPath) }

// WriteFile adds a file that everyone can read and run.
func (r *Root) WriteFile(guestPath, content string) {
	r.t.Helper()
	check(r.t, os.WriteFile(r.prepare(guestPath), []byte(content), 0o755))
}

// Add copies a file or a whole directory. It follows hostPath if that is a
// link, and keeps the links below it.
func (r *Root) Add(guestPath, hostPath string) {
	r.t.Helper()
	r.run(exec.Command("cp", "-R", "-H", "-T", hostPath, r.prepare(guestPath)))
}

// AddPrograms copies programs of the host with their shared libraries. One that
// is given by its path keeps it; one that is found on PATH goes to /usr/bin.
func (r *Root) AddPrograms(programs ...string) {
	r.t.Helper()
	for _, program := range programs {
		hostPath := testkit.NeedProgram(r.t, program)
		if !filepath.IsAbs(program) {
			program = "/usr/bin/" + program
		}
		r.Add(program, hostPath)
		libraries, _ := exec.Command("ldd", hostPath).Output() // fails on a static program
		for _, match := range libraryPath.FindAllSubmatch(libraries, -1) {
			r.Add(string(match[1]), string(match[1]))
		}
	}
}

// AddGoPrograms builds the commands of a Go module in the repository, and adds them to a directory.
func (r *Root) AddGoPrograms(guestDir, module string) {
	r.t.Helper()
	r.runGoIn(module, "build", "-buildvcs=false", "-o", r.prepare(guestDir)+"/", "./...")
}

var libraryPath = regexp.MustCompile(`\s(/\S+) \(0x`)

func (r *Root) prepare(guestPath string) string {
	r.t.Helper()
	path := r.Path(guestPath)
	check(r.t, os.MkdirAll(filepath.Dir(path), 0o755))
	return path
}

// pack writes the file system as an initramfs.
func (r *Root) pack(archive string) {
	r.t.Helper()
	testkit.NeedProgram(r.t, "cpio")
	const script = `chmod -R a+rX . && find . -print0 | cpio --quiet -0 -o -H newc -R 0:0 -O "$1"`
	cmd := exec.Command("sh", "-c", script, "sh", archive)
	cmd.Dir = r.dir
	r.run(cmd)
}

// runGo runs the go command in the repository, and has it build static programs for the guest.
func (r *Root) runGo(verb string, args ...string) {
	r.t.Helper()
	r.runGoIn(".", verb, args...)
}

func (r *Root) runGoIn(dir, verb string, args ...string) {
	r.t.Helper()
	cmd := exec.CommandContext(r.t.Context(), "go", append([]string{verb, "-trimpath", "-ldflags=-s"}, args...)...)
	cmd.Dir = filepath.Join(testkit.RepoRoot(r.t), dir)
	cmd.Env = append(cmd.Environ(), "CGO_ENABLED=0", "GOARCH="+r.arch)
	r.run(cmd)
}

func (r *Root) run(cmd *exec.Cmd) {
	r.t.Helper()
	if output, err := cmd.CombinedOutput(); err != nil {
		r.t.Fatalf("%v: %v\n%s", cmd, err, output)
	}
}
