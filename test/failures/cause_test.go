package failures_test

import (
	"syscall"
	"testing"

	"github.com/brood/brood/internal/testkit"
)

// fill writes to the small file system until that fails.
const fill = `dd if=/dev/zero of=$SMALL/file bs=64k count=100`

func TestAFullDisk(t *testing.T) {
	testkit.NeedRoot(t)
	testkit.NeedProgram(t, "make")
	if !testkit.InPIDNamespace(t) {
		return
	}
	small := testkit.TempDir(t)
	must(t, syscall.Mount("none", small, "tmpfs", 0, "size=1m"))
	t.Cleanup(func() { must(t, syscall.Unmount(small, 0)) })
	t.Setenv("SMALL", small)
	full := `\S+ is full \(1.* MiB\)`
	for name, j := range map[string]job{
		"below make": {
			script: `exec make`,
			files:  map[string]string{"Makefile": "all:\n\tdd if=/dev/zero of=$(SMALL)/file bs=64k count=100\n"},
			says:   `Failure began in dd, which exited 1 it had been refused disk space: ` + full,
		},
		"before another failure": {
			script: fill + ` || true; one -c 'exit 3'; exit $?`,
			says:   `Failure began in one, which exited 3 Refused disk space to dd, which then exited 1: ` + full,
		},
		"in a job that passes": {
			script: fill + ` || true`,
			says:   `Refused disk space to dd, which then exited 1: ` + full,
		},
		"survived": {script: `printf %2000000s x >$SMALL/file; rm $SMALL/file`},
	} {
		if j.check(t); t.Failed() {
			t.Fatal(name)
		}
	}
}

func TestTheStepThatLeakedDescriptorsIsNamed(t *testing.T) {
	job{
		script: `ulimit -n 256; set -e
			brood mark leaks; for i in {1..200}; do exec {fd}</dev/null; done
			brood mark suffers; for i in {3..9}; do eval "exec $i</dev/null"; done
			exec python3 -c 'import os; [os.open("/dev/null", 0) for _ in range(99)]'`,
		says: `Failure began in python3, which exited 1, in step "suffers" ` +
			`it had been refused more open files: ulimit -n is 256 step "leaks" left the most open: \d+ files`,
	}.check(t)
}

func TestALimitOnProcesses(t *testing.T) {
	job{
		script: `prlimit --nproc=1 setpriv --reuid=60903 --regid=60903 --clear-groups one -c 'true | true'; exit $?`,
		says:   `Failure came after one exited 2 it had been refused a new process or thread: ulimit -u is 1`,
	}.check(t)
}

func TestALimitOnMemory(t *testing.T) {
	job{
		script: `ulimit -d 65536; exec python3 -c 'all = [bytearray(1 << 20) for _ in range(200)]'`,
		says:   `(Cause|Failure) .*python3.* it had been refused memory: ulimit -d is 64.* MiB`,
	}.check(t)
}
