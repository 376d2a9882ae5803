package wait_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/brood/brood/internal/linux/wait"
)

func TestWithoutSystemCalls(t *testing.T) {
	j := newJob(t)
	path, open := j.lockFile()
	s, port := j.listenTCP()
	reader, writer := j.pipe()
	otherReader, _ := j.pipe()
	holder := j.hold("flock=3", open())
	writers := []int{j.start("sleep", writer)}
	parent := j.start("spawn wait-any")
	main := wait.Flags{Main: true}
	wanted := map[int]wait.Wait{
		holder:                      {On: wait.Timer, Flags: wait.Flags{Main: true, HasTimeout: true}},
		parent:                      {On: wait.Child, PIDs: j.addChildren(parent, 1), Flags: main},
		j.start("flock=3", open()):  {On: wait.Lock, Detail: path, PIDs: []int{holder}, Flags: main},
		j.start("read=3", reader):   {On: wait.PipeRead, PIDs: writers, Flags: main},
		j.start("epoll=3", reader):  {On: wait.PipeRead, PIDs: writers, Flags: polled},
		j.start("accept=3", s.File): {On: wait.Listener, Detail: fmt.Sprint("port ", port), Flags: main},
		// It may be reading either pipe, so it blames nobody.
		j.start("read=3", reader, otherReader): {On: wait.PipeRead, Flags: wait.Flags{Main: true, PIDsIncomplete: true}},
	}
	j.options.DenyCalls()
	for pid, want := range wanted {
		t.Logf("process %d should have %+v", pid, want)
		j.await(pid, func(a wait.Activity) bool {
			return a.State == wait.Waiting && a.Unknown != "" && slices.ContainsFunc(a.Waits, func(w wait.Wait) bool {
				return cmp.Equal(w, want, cmpopts.EquateEmpty(), cmpopts.IgnoreFields(w, "Socket"))
			})
		})
	}
}
