package model

import (
	"path"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/brood/brood/internal/track/event"
)

const mib = 1 << 20

// world plays the kernel's part: it feeds a model the events of what a test does.
type world struct {
	*Model
	clock   event.Time
	lastPID int
	spaces  map[event.ID]event.Space
}

func newWorld() *world {
	return &world{Model: New(), lastPID: 100, spaces: map[event.ID]event.Space{}}
}

func (w *world) tick() event.Time {
	w.clock += 1000
	return w.clock
}

func (w *world) newID() event.ID {
	w.lastPID++
	return event.ID{PID: w.lastPID, Start: w.tick()}
}

func (w *world) newSpace(p event.ID, bytes uint64) event.Space {
	usage := event.Usage{RSS: bytes, Private: bytes}
	w.spaces[p] = event.Space{ID: uint64(w.tick()), Now: usage, Peak: usage}
	return w.spaces[p]
}

// launch opens a job, created by the given process or by an untracked one.
func (w *world) launch(spec Spec, creator event.ID, command string) (*Job, event.ID) {
	const thread = 7
	job := w.Expect(spec, thread, w.tick())
	root := w.newID()
	w.Fork(event.Fork{At: root.Start, Process: root, Creator: creator, Thread: thread, Space: w.spaces[creator]})
	w.exec(root, command)
	return job, root
}

func (w *world) fork(creator event.ID) event.ID {
	child := w.newID()
	w.Fork(event.Fork{At: child.Start, Process: child, Creator: creator, Space: w.newSpace(child, w.spaces[creator].Now.Private)})
	return child
}

func (w *world) exec(p event.ID, command string) { w.execIn(hostMounts, p, command) }

const hostMounts = 1

func (w *world) execIn(mounts uint64, p event.ID, command string) {
	args := strings.Fields(command)
	image := event.Image{Name: path.Base(args[0]), Executable: args[0], Args: []byte(strings.Join(args, "\x00") + "\x00")}
	w.Exec(event.Exec{At: w.tick(), Process: p, Space: w.newSpace(p, 0), Image: image, Mounts: mounts})
}

func (w *world) spawn(creator event.ID, command string) event.ID {
	child := w.fork(creator)
	w.exec(child, command)
	return child
}

func (w *world) retitle(p event.ID, title string) {
	w.Title(event.Title{At: w.tick(), Process: p, Args: []byte(title + "\x00")})
}

func (w *world) hold(p event.ID, bytes uint64) {
	s := w.spaces[p]
	s.Now = event.Usage{RSS: bytes, Private: bytes}
	s.Peak = higher(s.Peak, s.Now)
	w.spaces[p] = s
	w.Memory(event.Memory{At: w.tick(), Space: s})
}

func (w *world) exit(p event.ID) { w.die(p, 0) }

func (w *world) die(p event.ID, signal syscall.Signal) {
	w.Exit(event.Exit{At: w.tick(), Process: p, Observed: true, Traced: true, WaitStatus: uint32(signal), Space: w.spaces[p]})
	delete(w.spaces, p)
}

func (w *world) mark(caller event.ID, name string) {
	messenger := w.spawn(caller, "/bin/brood mark "+name)
	w.exec(messenger, MarkProgram+" "+name)
	w.exit(messenger)
}

func (w *world) close(job *Job, keep ...string) Snapshot { return job.Close(w.tick(), keep) }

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
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}
