package tracker_test

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"testing"

	"go.uber.org/goleak"
	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
	"github.com/brood/brood/procfs"
	"github.com/brood/brood/tracker"
)

func TestMain(m *testing.M) {
	broodtest.BecomeHelper(map[string]func([]string) error{"mapping": holdMapping})
	flag.Parse()
	// An example cannot skip itself.
	if os.Geteuid() != 0 && os.Getenv("CI") != "true" {
		fmt.Println("skipping the examples that need root")
		_ = flag.Set("test.skip", "ExampleStart|ExampleTracker_Next")
	}
	goleak.VerifyTestMain(m)
}

// eachSource runs a test with BPF and with polling.
func eachSource(t *testing.T, test func(*testing.T, tracker.Options)) {
	for name, opts := range map[string]tracker.Options{"bpf": {}, "poll": {Poll: true}} {
		t.Run(name, func(t *testing.T) {
			if !opts.Poll {
				testkit.NeedRoot(t)
			}
			test(t, opts)
		})
	}
}

// shell runs a script whose input and output the test controls. The script must end when its input is closed.
type shell struct {
	*exec.Cmd
	input  io.WriteCloser
	output *bufio.Reader
}

func newShell(t *testing.T, script string) *shell {
	s := &shell{Cmd: testkit.Command(t, "sh", "-c", script)}
	input, err := s.StdinPipe()
	must(t, err)
	output, err := s.StdoutPipe()
	must(t, err)
	s.input = input
	s.output = bufio.NewReader(output)
	t.Cleanup(s.end)
	return s
}

func (s *shell) awaitLine(t *testing.T) {
	_, err := s.output.ReadString('\n')
	must(t, err)
}

func (s *shell) end() {
	_ = s.input.Close()
	_ = s.Wait()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func snapshot(t *testing.T, tr *tracker.Tracker) *tracker.Snapshot {
	t.Helper()
	s, err := tr.Snapshot()
	must(t, err)
	return s
}

func TestFollowAdoptsATreeAndSeesWhatItStarts(t *testing.T) {
	eachSource(t, func(t *testing.T, opts tracker.Options) {
		sh := newShell(t, `(echo ready; read -r _; (echo again; read -r _; exit 9); exit 8); exit 7`)
		must(t, sh.Start())
		sh.awaitLine(t)

		tr, err := tracker.Follow(sh.Process.Pid, opts)
		must(t, err)
		defer tr.Close()
		_, err = io.WriteString(sh.input, "\n")
		must(t, err)
		sh.awaitLine(t)

		s := snapshot(t, tr)
		if s.Total != 3 || s.Complete == opts.Poll {
			t.Fatalf("%d processes, complete %t: %v", s.Total, s.Complete, s.Reasons)
		}
		var sum uint64
		for i, p := range s.Processes {
			if p.Adopted != (i < 2) || p.Exit != nil || p.Now == nil || p.Now.RSS == 0 {
				t.Fatalf("process %d: %+v", i, p)
			}
			if i > 0 && p.Parent != s.Processes[i-1].ID {
				t.Errorf("process %d has parent %s", i, p.Parent)
			}
			sum += p.Now.RSS
		}
		if s.Now.RSS != sum {
			t.Errorf("RSS now is %d, want %d", s.Now.RSS, sum)
		}

		sh.end()
		var codes []int
		for {
			p, err := tr.Next(t.Context())
			if errors.Is(err, io.EOF) {
				break
			}
			must(t, err)
			code := -1
			if p.Exit.Status != nil {
				code = p.Exit.Status.ExitStatus()
			}
			codes = append(codes, code)
		}
		if len(codes) != 3 || !opts.Poll && !slices.Equal(codes, []int{9, 8, 7}) {
			t.Errorf("exit codes are %v", codes)
		}
	})
}

func TestArgumentsAreKeptOnlyOnRequest(t *testing.T) {
	eachSource(t, func(t *testing.T, opts tracker.Options) {
		for _, opts.FullArgv = range []bool{false, true} {
			sh := newShell(t, "echo ready; read -r _")
			tr, err := tracker.Start(sh.Cmd, opts)
			must(t, err)
			sh.awaitLine(t)
			argv := snapshot(t, tr).Processes[0].Argv
			if opts.FullArgv != slices.Equal(argv, sh.Args) || !opts.FullArgv && argv != nil {
				t.Errorf("with FullArgv %t, argv is %q", opts.FullArgv, argv)
			}
			must(t, tr.Close())
		}
	})
}

func TestErrors(t *testing.T) {
	eachSource(t, func(t *testing.T, opts tracker.Options) {
		if _, err := tracker.Start(testkit.Command(t, "/no/such/program"), opts); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("starting a missing program: %v", err)
		}
		ended := testkit.Command(t, "true")
		must(t, ended.Run())
		for _, pid := range []int{ended.Process.Pid, 0, -1} {
			if _, err := tracker.Follow(pid, opts); !errors.Is(err, procfs.ErrGone) {
				t.Errorf("following PID %d: %v", pid, err)
			}
		}
	})
}

func TestCloseAndContextUnblockNext(t *testing.T) {
	eachSource(t, func(t *testing.T, opts tracker.Options) {
		tr, err := tracker.Start(newShell(t, "read -r _").Cmd, opts)
		must(t, err)
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := tr.Next(cancelled); !errors.Is(err, context.Canceled) {
			t.Errorf("with a cancelled context: %v", err)
		}

		result := make(chan error)
		go func() {
			_, err := tr.Next(t.Context())
			result <- err
		}()
		must(t, tr.Close())
		if err := <-result; !errors.Is(err, tracker.ErrClosed) {
			t.Errorf("Next after Close: %v", err)
		}
		if _, err := tr.Snapshot(); !errors.Is(err, tracker.ErrClosed) {
			t.Errorf("Snapshot after Close: %v", err)
		}
		must(t, tr.Close())
	})
}

const mappingBytes = 192 << 20

// holdMapping fills a shared anonymous mapping, and holds it until its input ends.
func holdMapping([]string) error {
	mapping, err := unix.Mmap(-1, 0, mappingBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_ANONYMOUS)
	if err != nil {
		return err
	}
	for i := 0; i < len(mapping); i += os.Getpagesize() {
		mapping[i] = 1
	}
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

func TestUsageCountsASharedMapping(t *testing.T) {
	eachSource(t, func(t *testing.T, opts tracker.Options) {
		argv := broodtest.Helper(t, "mapping")
		cmd := testkit.Command(t, argv[0], argv[1:]...)
		input, err := cmd.StdinPipe()
		must(t, err)
		tr, err := tracker.Start(cmd, opts)
		must(t, err)
		defer tr.Close()
		const size = mappingBytes
		testkit.Eventually(t, "the mapping to be counted", func() bool {
			u, err := tr.Usage()
			must(t, err)
			return u.Peak != nil && u.Peak.Shared >= size*95/100
		})
		must(t, input.Close())
		must(t, cmd.Wait())
		u, err := tr.Usage()
		must(t, err)
		p := u.Peak
		if p == nil || p.Shared < size*95/100 || p.Memory < p.Shared || p.Private > size/2 || opts.Poll && !u.Sampled {
			t.Errorf("%+v with the peaks %+v", u, p)
		}
	})
}
