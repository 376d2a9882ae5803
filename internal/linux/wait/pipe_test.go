package wait_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/linux/wait"
	"github.com/brood/brood/internal/testkit"
)

var channels = map[string]func(*job) (reader, writer *os.File){"pipe": (*job).pipe}

func TestAReaderWaitsForEveryWriter(t *testing.T) {
	for name, open := range channels {
		t.Run(name, func(t *testing.T) {
			j := newJob(t)
			reader, writer := open(j)
			writers := []int{j.start("sleep", writer), j.start("sleep", writer)}
			j.start("sleep", reader)
			j.want(j.start("read=3", reader), wait.Wait{On: wait.PipeRead, PIDs: writers})
			for _, call := range []string{"poll", "select", "epoll", "epoll-edge"} {
				j.want(j.start(call+"=3", reader), wait.Wait{On: wait.PipeRead, PIDs: writers, Flags: polled})
			}
		})
	}
}

func TestAWriterWaitsForTheReader(t *testing.T) {
	for name, open := range channels {
		for _, steps := range []string{"fill=3", "fill-up=3 epoll-out=3", "fill-up=3 epoll-edge=3"} {
			t.Run(name+" "+steps, func(t *testing.T) {
				j := newJob(t)
				reader, writer := open(j)
				idle := j.start("sleep", reader)
				pid := j.start(steps, writer)
				j.await(pid, func(a wait.Activity) bool {
					return slices.ContainsFunc(a.Waits, func(w wait.Wait) bool {
						return w.On == wait.PipeWrite && slices.Equal(w.PIDs, []int{idle}) && w.Main &&
							w.Polled == (steps != "fill=3") && (w.Unread > 0) == (name == "sockets")
					})
				})
			})
		}
	}
}

func TestALoopDoesNotWaitForAPipeThatIsReady(t *testing.T) {
	j := newJob(t)
	reader, writer := j.pipe()
	j.start("sleep", reader, writer)
	j.want(j.start("epoll-edge=3", writer), wait.Wait{On: wait.Thread})
	_, err := writer.WriteString("unread")
	j.must(err)
	j.want(j.start("epoll-edge=3", reader), wait.Wait{On: wait.Thread})
}

func TestALoopsOwnPlumbingIsNoWait(t *testing.T) {
	j := newJob(t)
	j.want(j.start("epoll=-1"), wait.Wait{On: wait.Thread})
	j.want(j.start("epoll-timed=-1"), asleep)
	reader, writer := j.pipe()
	j.want(j.start("read=3", reader, writer), wait.Wait{On: wait.Thread})
}

func TestAProcessCanWaitForItself(t *testing.T) {
	j := newJob(t)
	reader, writer := j.pipe()
	cmd := j.shell("read line")
	cmd.Stdin, cmd.Stdout = reader, writer
	pid := j.run(cmd)
	// BusyBox's shell polls before it reads, which cannot be told from an event loop's plumbing.
	if link, _ := os.Readlink(cmd.Path); filepath.Base(link) == "busybox" {
		j.want(pid, wait.Wait{On: wait.Timer, Detail: "signal"})
		return
	}
	j.want(pid, wait.Wait{On: wait.PipeRead, Detail: "stdin", PIDs: []int{pid}})
}

func TestStdinIsInputOnlyIfNoMemberWritesIt(t *testing.T) {
	j := newJob(t)
	reader, writer := j.pipe()
	cmd := j.helper("read=0")
	cmd.Stdin = reader
	pid := j.run(cmd)
	j.want(pid, wait.Wait{On: wait.Input, Detail: "stdin"})
	j.want(j.start("read=3", reader), wait.Wait{On: wait.PipeRead})
	j.want(pid, wait.Wait{On: wait.PipeRead, Detail: "stdin", PIDs: []int{j.start("sleep", writer)}})
}

func TestSpliceWaitsForOneSide(t *testing.T) {
	j := newJob(t)
	source, feed := j.pipe()
	drain, sink := j.pipe()
	feeder, drainer := j.start("sleep", feed), j.start("sleep", drain)
	pid := j.start("splice=3", source, sink)
	j.want(pid, wait.Wait{On: wait.PipeRead, PIDs: []int{feeder}})
	j.want(j.start("fill=3", sink), wait.Wait{On: wait.PipeWrite, PIDs: []int{drainer}})
	_, err := feed.WriteString("x")
	j.must(err)
	j.want(pid, wait.Wait{On: wait.PipeWrite, PIDs: []int{drainer}})
}

func TestFIFO(t *testing.T) {
	j := newJob(t)
	dir := testkit.TempDir(t)
	in, out := filepath.Join(dir, "in"), filepath.Join(dir, "out")
	j.must(unix.Mkfifo(in, 0o600))
	j.must(unix.Mkfifo(out, 0o600))
	opening := wait.Flags{Opening: true}
	j.want(j.start("chdir="+dir+" create=out"), wait.Wait{On: wait.PipeWrite, Detail: out, Flags: opening})
	j.want(j.start("open="+in+" sleep"), wait.Wait{On: wait.PipeRead, Detail: in, Flags: opening})

	writers := []int{j.start("sleep", j.open(in, unix.O_WRONLY))}
	reader := j.open(in, unix.O_RDONLY)
	j.want(j.start("read=3", reader), wait.Wait{On: wait.PipeRead, Detail: in, PIDs: writers})
	j.want(j.start("poll=3", reader), wait.Wait{On: wait.PipeRead, Detail: in, PIDs: writers, Flags: polled})
}

func TestTerminal(t *testing.T) {
	j := newJob(t)
	master, terminal, err := pty.Open()
	testkit.Need(t, err == nil, "a pseudoterminal: %v", err)
	defer master.Close()
	defer terminal.Close()
	prompt := j.start("read=3", terminal)
	j.want(prompt, wait.Wait{On: wait.Input, Detail: terminal.Name()})
	emulator := j.start("poll=3", master)
	j.want(prompt, wait.Wait{On: wait.Input, Detail: terminal.Name(), PIDs: []int{emulator}})
	j.want(emulator, wait.Wait{On: wait.PipeRead, Detail: terminal.Name(), PIDs: []int{prompt}, Flags: polled})
}

func TestHoldsOutput(t *testing.T) {
	j := newJob(t)
	reader, writer := j.pipe()
	target, err := os.Readlink(fmt.Sprint("/proc/self/fd/", writer.Fd()))
	j.must(err)
	j.options.Outputs = []string{target}
	for file, want := range map[*os.File]bool{reader: false, writer: true} {
		j.await(j.start("sleep", file), func(a wait.Activity) bool { return a.HoldsOutput != nil && *a.HoldsOutput == want })
	}
}

func TestADescriptorThatChangesDuringAReading(t *testing.T) {
	j := newJob(t)
	oldReader, oldWriter := j.pipe()
	newReader, newWriter := j.pipe()
	cmd := j.shell("read a; exec <&3; read b")
	cmd.Stdin, cmd.ExtraFiles = oldReader, []*os.File{newReader}
	pid, oldPeer, newPeer := j.run(cmd), j.start("sleep", oldWriter), j.start("sleep", newWriter)
	waitsFor := func(peer int) func(wait.Activity) bool {
		return func(a wait.Activity) bool { return len(a.Waits) == 1 && slices.Equal(a.Waits[0].PIDs, []int{peer}) }
	}
	j.await(pid, waitsFor(oldPeer))

	var options wait.Options
	listed, moved := make(chan struct{}), make(chan struct{})
	options.AfterListing(func() { close(listed); <-moved })
	during := make(chan wait.Activity, 1)
	go func() { during <- wait.Read(j.Context(), j.members, options)[j.id(pid)] }()
	<-listed
	_, err := oldWriter.WriteString("\n")
	j.must(err)
	j.await(pid, waitsFor(newPeer))
	close(moved)
	if a := <-during; a.State != wait.Busy || len(a.Waits) > 0 {
		t.Errorf("the process has %+v", a)
	}
}
