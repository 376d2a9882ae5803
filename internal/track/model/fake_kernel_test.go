package model

import (
	"path"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model/memory"
)

const mib = 1 << 20

// fakeKernel sends a model the events that the kernel would report for the actions of a test.
type fakeKernel struct {
	*Model
	clock   event.Time
	lastPID int
	spaces  map[event.ID]event.Space
}

func newFakeKernel() *fakeKernel {
	return &fakeKernel{Model: New(), lastPID: 100, spaces: map[event.ID]event.Space{}}
}

func (k *fakeKernel) tick() event.Time {
	k.clock += 1000
	return k.clock
}

func (k *fakeKernel) newID() event.ID {
	k.lastPID++
	return event.ID{PID: k.lastPID, Start: k.tick()}
}

func (k *fakeKernel) newSpace(p event.ID, bytes uint64) event.Space {
	usage := event.Usage{RSS: bytes, Private: bytes}
	id := uint64(k.tick())
	k.spaces[p] = event.Space{ID: id, Stack: id, Now: usage, Peak: usage}
	return k.spaces[p]
}

// newJob opens a job with the default settings, and returns it with its root.
func (k *fakeKernel) newJob(command string) (*Job, event.ID) {
	return k.launch(Spec{}, event.ID{}, command)
}

// launch opens a job whose root is created by the given process. The zero ID stands for an untracked one.
func (k *fakeKernel) launch(spec Spec, creator event.ID, command string) (*Job, event.ID) {
	const thread = 7
	job := k.Expect(spec, thread, k.tick())
	root := k.newID()
	k.Fork(event.Fork{At: root.Start, Process: root, Creator: creator, Thread: thread, Space: k.spaces[creator]})
	k.exec(root, command)
	return job, root
}

func (k *fakeKernel) fork(creator event.ID) event.ID {
	child := k.newID()
	space := k.newSpace(child, k.spaces[creator].Now.Private)
	k.Fork(event.Fork{At: child.Start, Process: child, Creator: creator, Space: space})
	return child
}

func (k *fakeKernel) exec(p event.ID, command string) { k.execIn(hostMounts, p, command) }

const hostMounts = 1

func (k *fakeKernel) execIn(mounts uint64, p event.ID, command string) {
	k.Exec(event.Exec{At: k.tick(), Process: p, Space: k.newSpace(p, 0), Image: imageOf(command), MountNamespace: mounts})
}

func imageOf(command string) event.Image {
	args := strings.Fields(command)
	return event.Image{Name: path.Base(args[0]), Executable: args[0], Args: []byte(strings.Join(args, "\x00") + "\x00")}
}

func (k *fakeKernel) spawn(creator event.ID, command string) event.ID {
	child := k.fork(creator)
	k.exec(child, command)
	return child
}

func (k *fakeKernel) retitle(p event.ID, title string) {
	k.Title(event.Title{At: k.tick(), Process: p, Args: []byte(title + "\x00")})
}

func (k *fakeKernel) resize(p event.ID, bytes uint64) {
	s := k.spaces[p]
	s.Now = event.Usage{RSS: bytes, Private: bytes}
	s.Peak = memory.Max(s.Peak, s.Now)
	k.spaces[p] = s
	k.Memory(event.Memory{At: k.tick(), Space: s})
}

func (k *fakeKernel) exit(p event.ID) { k.die(p, 0) }

func (k *fakeKernel) die(p event.ID, signal syscall.Signal) {
	status := uint32(signal)
	k.Exit(event.Exit{At: k.tick(), Process: p, Observed: true, Traced: true, WaitStatus: status, Space: k.spaces[p]})
	delete(k.spaces, p)
}

// mark runs `brood mark`. An empty name stands for --end.
func (k *fakeKernel) mark(caller event.ID, name string) {
	command := k.spawn(caller, "/bin/brood mark "+name)
	k.exec(command, MarkProgram+" "+name)
	k.exit(command)
}

func (k *fakeKernel) close(job *Job, keep ...string) Snapshot { return job.Close(k.tick(), keep) }

func processIn(t *testing.T, s Snapshot, id event.ID) Process {
	t.Helper()
	i := slices.IndexFunc(s.Processes, func(p Process) bool { return p.ID == id })
	if i < 0 {
		t.Fatalf("process %d is not listed", id.PID)
	}
	return s.Processes[i]
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// send sends a mark's message as a test adapter does.
func (k *fakeKernel) send(p event.ID, verb event.Verb, text string) {
	k.Mark(event.Mark{At: k.tick(), Process: p, Verb: verb, Text: []byte(text)})
}
