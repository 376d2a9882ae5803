package run_test

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

func TestWorkOfADaemonInTheWorkspaceIsNotPassed(t *testing.T) {
	t.Parallel()
	if !testkit.InPIDNamespace(t) {
		return
	}
	options := from("bpf", "--max-memory", "50M")
	options.Dir = testkit.TempDir(t)
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: options.Dir + "/socket"})
	must(t, err)
	defer listener.Close()
	socket, err := listener.File()
	must(t, err)
	defer socket.Close()

	worker := broodtest.Helper(t, "worker")
	daemon := testkit.Command(t, worker[0], worker[1:]...)
	daemon.Dir = options.Dir
	daemon.ExtraFiles = []*os.File{socket}
	requests, err := daemon.StdinPipe()
	must(t, err)
	answers, err := daemon.StdoutPipe()
	must(t, err)
	must(t, daemon.Start())
	_, _ = fmt.Fprintln(requests, "hold 0") // If this fails, so does the read.
	_, err = bufio.NewReader(answers).ReadString('\n')
	must(t, err)

	if idle := broodtest.Run(t, options, "true"); idle.Gates[0].Verdict != report.Passed {
		t.Errorf("beside an idle daemon, the gate is %+v", idle.Gates[0])
	}
	job := broodtest.New(t, options, "sh", "-c", "echo hold 100; read -r _")
	job.Cmd.Stdout, job.Cmd.Stdin = requests, answers
	if busy := job.Start().Wait(); busy.Gates[0].Verdict != report.Unproven {
		t.Errorf("beside a daemon that took 100 MiB, the gate is %+v\n%s", busy.Gates[0], busy.Stderr)
	}
}
