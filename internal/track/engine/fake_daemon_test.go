//go:build !guest

package engine

import (
	"bufio"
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
	"time"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

func init() { broodtest.BecomeHelper(map[string]func([]string) error{"daemon": obey}) }

// obey carries out the orders on its input, and answers each.
func obey([]string) error {
	var held []byte
	var child *fakeDaemon
	var sockets []io.Closer // The collector would close them.
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); fmt.Println(len(sockets)) {
		var err error
		switch verb, argument, _ := strings.Cut(lines.Text(), " "); verb {
		case "listen":
			network, address, _ := strings.Cut(argument, " ")
			var listener net.Listener
			listener, err = net.Listen(network, address)
			sockets = append(sockets, listener)
		case "connect":
			_, err = unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
		case "hold":
			mib, _ := strconv.Atoi(argument)
			held, err = unix.Mmap(-1, 0, mib<<20, unix.PROT_READ|unix.PROT_WRITE,
				unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_POPULATE)
		case "spool":
			err = spool()
		case "free":
			err = unix.Munmap(held)
		case "tick":
			for range 50 {
				time.Sleep(time.Millisecond)
			}
		case "cd":
			err = os.Chdir(argument)
		case "spawn":
			child, err = startFake(exec.Command(os.Args[0], os.Args[1:]...))
		case "child":
			err = child.order(argument)
		case "reap":
			child.end()
		case "ignore-children":
			signal.Ignore(syscall.SIGCHLD)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// spool writes 64 MiB to a memfd, which stays open.
func spool() error {
	fd, err := unix.MemfdCreate("spool", 0)
	piece := make([]byte, 64<<10)
	for i := 0; i < 1024 && err == nil; i++ {
		_, err = unix.Write(fd, piece)
	}
	return err
}

// fakeDaemon is a process that runs obey.
type fakeDaemon struct {
	cmd    *exec.Cmd
	input  io.WriteCloser
	output *bufio.Reader
}

func startFake(cmd *exec.Cmd) (*fakeDaemon, error) {
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	cmd.Stderr = os.Stderr
	d := &fakeDaemon{cmd, input, bufio.NewReader(output)}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return d, d.order("wait until it has started")
}

func fakeCommand(t *testing.T, dir string) *exec.Cmd {
	cmd := testkit.Command(t, must(os.Executable())(t), "helper:daemon")
	cmd.Dir = dir
	return cmd
}

func newFake(t *testing.T, cmd *exec.Cmd, orders ...string) *fakeDaemon {
	d := must(startFake(cmd))(t)
	t.Cleanup(d.end)
	must(0, d.order(orders...))(t)
	return d
}

func (d *fakeDaemon) order(orders ...string) error {
	for _, order := range orders {
		if order == "exit" {
			d.end()
			continue
		}
		_, _ = fmt.Fprintln(d.input, order) // If this fails, so does the read.
		if _, err := d.output.ReadString('\n'); err != nil {
			return fmt.Errorf("%s: %w", order, err)
		}
	}
	return nil
}

func (d *fakeDaemon) end() {
	_ = d.input.Close()
	_ = d.cmd.Wait()
}
