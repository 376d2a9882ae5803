// Package run_test drives the built `brood run` and `brood mark` as a shell,
// a terminal or a CI system would.
package run_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

func TestMain(m *testing.M) {
	broodtest.Main(m, map[string]func([]string) error{
		"listen": listen, "worker": worker, "serve": serve, "block": block,
	})
}

// listen prints the name of each signal that it gets, up to the one it is given.
func listen(args []string) error {
	signals := make(chan os.Signal, 16)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2,
		syscall.SIGTERM, syscall.SIGPWR, syscall.SIGALRM, syscall.SIGILL, syscall.SIGTRAP, syscall.SIGABRT, syscall.SIGBUS,
		syscall.SIGFPE, syscall.SIGSEGV, syscall.SIGSTKFLT, syscall.SIGSYS)
	fmt.Println("ready")
	for {
		name := unix.SignalName((<-signals).(syscall.Signal))
		if fmt.Println(name); name == args[0] {
			return nil
		}
	}
}

// serve prints where it listens, on "tcp" or "unix", and holds the connections that come.
func serve(args []string) error {
	addresses := map[string]string{"tcp": "127.0.0.1:0", "unix": fmt.Sprint("@brood-test-", os.Getpid())}
	listener, err := net.Listen(args[0], addresses[args[0]])
	if err != nil {
		return err
	}
	for fmt.Println(listener.Addr()); ; fmt.Println("accepted") {
		conn, err := listener.Accept()
		if err != nil {
			return err
		}
		go func() { _, _ = io.Copy(io.Discard, conn) }()
	}
}

// worker reads lines of "mark NAME", "hold MIB" and "spawn", and answers each.
func worker(args []string) error {
	var held []byte
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); fmt.Println("done") {
		var err error
		switch verb, argument, _ := strings.Cut(lines.Text(), " "); verb {
		case "mark":
			err = exec.Command(args[0], "mark", argument).Run()
		case "spawn":
			err = exec.Command("true").Run()
		case "hold":
			held, err = hold(held, argument)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func hold(previous []byte, mib string) ([]byte, error) {
	size, err := strconv.Atoi(mib)
	if previous != nil {
		err = errors.Join(err, unix.Munmap(previous))
	}
	if err != nil || size == 0 {
		return nil, err
	}
	return unix.Mmap(-1, 0, size<<20, unix.PROT_READ|unix.PROT_WRITE,
		unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_POPULATE)
}

// eachSource runs a test under both sources.
func eachSource(t *testing.T, test func(t *testing.T, source string)) {
	t.Parallel()
	for _, source := range []string{"bpf", "procfs"} {
		t.Run(source, func(t *testing.T) {
			if source == "bpf" {
				testkit.NeedRoot(t)
			}
			t.Parallel()
			test(t, source)
		})
	}
}

func from(source string, flags ...string) broodtest.Options {
	return broodtest.Options{Flags: append([]string{"--source", source}, flags...)}
}

func awaitOutput(t *testing.T, job *broodtest.Job, want string) {
	t.Helper()
	testkit.Eventually(t, "the command to print "+want, func() bool { return strings.Contains(job.Stdout(), want) })
}

// exitStatus waits for a brood that may write no report.
func exitStatus(t *testing.T, job *broodtest.Job) int {
	t.Helper()
	err := job.Cmd.Wait()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		t.Fatal(err)
	}
	return job.Cmd.ProcessState.ExitCode()
}

func wantText(t *testing.T, output string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(output, part) {
			t.Errorf("%q is missing from:\n%s", part, output)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
