package bpf

import (
	"bytes"
	"errors"
	"fmt"
	"math/bits"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/track/event"
)

var errShortRecord = errors.New("record is cut short")

// decoder turns records into events. It allocates only the names of an exec, and nestings.
type decoder struct {
	pageSize   uint64
	bootOffset int64
	// sawMark says that an adapter is in use.
	sawMark bool
}

// cutRecord reads the start of raw in place as a T, and returns what follows it.
// The ring's reader copies each record to an aligned buffer.
func cutRecord[T any](raw []byte) (*T, []byte, error) {
	size := int(unsafe.Sizeof(*new(T)))
	if len(raw) < size {
		return nil, nil, errShortRecord
	}
	return (*T)(unsafe.Pointer(unsafe.SliceData(raw))), raw[size:], nil
}

func (d *decoder) decode(raw []byte, sink event.Sink) error {
	header, _, err := cutRecord[broodHeader](raw)
	if err != nil {
		return fmt.Errorf("decode: %w", err)
	}
	switch header.Kind {
	case broodKindKIND_FORK, broodKindKIND_FOUND:
		err = d.birth(raw, sink)
	case broodKindKIND_EXEC:
		err = d.exec(raw, sink)
	case broodKindKIND_TITLE:
		err = d.title(raw, sink)
	case broodKindKIND_MEMORY:
		err = d.memory(raw, sink)
	case broodKindKIND_EXIT:
		err = d.exit(raw, sink)
	case broodKindKIND_FREED:
		err = d.freed(raw, sink)
	case broodKindKIND_SHARED:
		err = d.shared(raw, sink)
	case broodKindKIND_KILL:
		err = d.kill(raw, sink)
	case broodKindKIND_MARK:
		err = d.mark(raw, sink)
	case broodKindKIND_CONNECT, broodKindKIND_REQUEST, broodKindKIND_ANSWER:
		err = d.traffic(raw, sink)
	default:
		err = errors.New("unknown kind")
	}
	if err != nil {
		return fmt.Errorf("decode a record of kind %d: %w", header.Kind, err)
	}
	return nil
}

func (d *decoder) birth(raw []byte, sink event.Sink) error {
	r, rest, err := cutRecord[broodBirthRecord](raw)
	if err != nil {
		return err
	}
	at, process, creator, space := d.time(r.Header.Time), d.id(r.Process), d.id(r.Creator), d.space(&r.Figures)
	if r.Header.Kind == broodKindKIND_FORK {
		sink.Fork(event.Fork{At: at, Process: process, Creator: creator, Thread: int(r.CreatorThread), UID: r.Uid, Space: space, Nesting: d.nesting(rest)})
		return nil
	}
	sink.Found(event.Found{
		At: at, Process: process, Parent: creator, Ancestor: d.id(r.Ancestor), UID: r.Uid, Space: space, Nesting: d.nesting(rest),
		Adopted: r.Header.Flags&broodFlagFLAG_ADOPTED != 0,
	})
	return nil
}

// nesting is nil if nothing follows a birth.
func (d *decoder) nesting(raw []byte) (innermost *event.Nesting) {
	r, _, err := cutRecord[broodNesting](raw)
	for i := 0; err == nil && i < len(r.Levels) && r.Levels[i].Number != 0; i++ {
		innermost = &event.Nesting{Init: d.id(r.Levels[i].Init), PID: int(r.Levels[i].Number), Outer: innermost}
	}
	return innermost
}

func (d *decoder) exec(raw []byte, sink event.Sink) error {
	r, args, err := cutRecord[broodExecRecord](raw)
	if err != nil {
		return err
	}
	if int(r.ArgsLength) > len(args) || int(r.Executable.Length) > len(r.Executable.Names) {
		return errShortRecord
	}
	name, _, _ := bytes.Cut(r.Name[:], []byte{0})
	sink.Exec(event.Exec{
		At: d.time(r.Header.Time), Process: d.id(r.Process), UID: r.Uid, Space: d.space(&r.Figures), Mounts: r.Mounts,
		Image: event.Image{
			Name:       string(name),
			Executable: joinPath(&r.Executable),
			Args:       args[:r.ArgsLength],
			Truncated:  r.Header.Flags&broodFlagFLAG_TRUNCATED != 0,
			Cut:        r.Header.Flags&broodFlagFLAG_CUT != 0,
		},
	})
	return nil
}

// joinPath puts the names in order. A path that was too long to follow to the
// root comes out relative.
func joinPath(reversed *broodReversedPath) string {
	path := make([]byte, 0, len(reversed.Names))
	for names := reversed.Names[:reversed.Length]; len(names) > 0; {
		names = names[:len(names)-1]
		start := bytes.LastIndexByte(names, 0) + 1
		path = append(append(path, '/'), names[start:]...)
		names = names[:start]
	}
	if reversed.Whole == 0 && len(path) > 0 {
		path = path[1:]
	}
	return string(path)
}

func (d *decoder) title(raw []byte, sink event.Sink) error {
	r, args, err := cutRecord[broodTitleRecord](raw)
	if err != nil {
		return err
	}
	if r.Length > uint64(len(args)) {
		return errShortRecord
	}
	// The kernel cannot tell beforehand how long a title is. One that left room over is whole.
	cut := r.Header.Flags&broodFlagFLAG_CUT != 0 && r.Length == uint64(len(args))
	name, _, _ := bytes.Cut(r.Name[:], []byte{0})
	sink.Title(event.Title{At: d.time(r.Header.Time), Process: d.id(r.Process), Name: string(name), Args: args[:r.Length], Cut: cut})
	return nil
}

func (d *decoder) memory(raw []byte, sink event.Sink) error {
	r, _, err := cutRecord[broodMemoryRecord](raw)
	if err != nil {
		return err
	}
	sink.Memory(event.Memory{At: d.time(r.Header.Time), Space: d.space(&r.Figures), Ended: r.Header.Flags&broodFlagFLAG_ENDED != 0})
	return nil
}

func (d *decoder) freed(raw []byte, sink event.Sink) error {
	r, _, err := cutRecord[broodFreedRecord](raw)
	if err != nil {
		return err
	}
	sink.Freed(event.Freed{At: d.time(r.Header.Time), Space: r.Space, Least: r.Least * d.pageSize, Most: r.Most * d.pageSize})
	return nil
}

func (d *decoder) shared(raw []byte, sink event.Sink) error {
	r, _, err := cutRecord[broodSharedRecord](raw)
	if err != nil {
		return err
	}
	shared := event.Shared{At: d.time(r.Header.Time), Process: d.id(r.Process), Change: r.Change * int64(d.pageSize)}
	shared.Limit = uint64(max(r.Young, 0)) * d.pageSize
	shared.FileBorn = r.FileBorn
	sink.Shared(shared)
	return nil
}

func (d *decoder) kill(raw []byte, sink event.Sink) error {
	r, _, err := cutRecord[broodKillRecord](raw)
	if err != nil {
		return err
	}
	flags := r.Header.Flags
	sink.Kill(event.Kill{
		At: d.time(r.Header.Time), Process: d.id(r.Process),
		Sent: flags&broodFlagFLAG_SENT != 0, OwnLimit: flags&broodFlagFLAG_OWN_LIMIT != 0, CgroupFull: flags&broodFlagFLAG_CGROUP_FULL != 0,
		FromBrood: flags&broodFlagFLAG_FROM_BROOD != 0,
		Sender:    event.Sender{ID: d.id(r.Sender), Name: unix.ByteSliceToString(r.SenderName[:]), UID: uint32(r.SenderUid)},
	})
	return nil
}

func (d *decoder) mark(raw []byte, sink event.Sink) error {
	r, rest, err := cutRecord[broodMarkRecord](raw)
	if err != nil {
		return err
	}
	d.sawMark = true
	if message, _, _ := bytes.Cut(rest, []byte{0}); len(message) > 0 {
		sink.Mark(event.Mark{At: d.time(r.Header.Time), Process: d.id(r.Process), Verb: event.Verb(message[0]), Text: message[1:]})
	}
	return nil
}

func (d *decoder) traffic(raw []byte, sink event.Sink) error {
	r, head, err := cutRecord[broodTrafficRecord](raw)
	if err != nil {
		return err
	}
	if r.Length > uint64(len(head)) {
		return errShortRecord
	}
	sink.Traffic(event.Traffic{
		At: d.time(r.Header.Time), Step: event.Step(r.Header.Kind - broodKindKIND_CONNECT), Process: d.id(r.Process),
		UID: r.Uid, Peer: int(r.Peer), Connection: r.Connection, Head: head[:r.Length],
		FromBrood: r.Header.Flags&broodFlagFLAG_FROM_BROOD != 0,
	})
	return nil
}

func (d *decoder) exit(raw []byte, sink event.Sink) error {
	r, _, err := cutRecord[broodExitRecord](raw)
	if err != nil {
		return err
	}
	sink.Exit(event.Exit{
		At: d.time(r.Header.Time), Process: d.id(r.Process), Space: d.space(&r.Figures),
		Observed: true, WaitStatus: r.WaitStatus,
		Traced: true, CPU: r.Cpu, UID: r.Uid,
		OOMVictim: r.Header.Flags&broodFlagFLAG_OOM_VICTIM != 0,
		Lossy:     r.Header.Flags&broodFlagFLAG_LOSSY != 0,
	})
	return nil
}

func (d *decoder) time(kernel uint64) event.Time {
	return event.Time(int64(kernel) + d.bootOffset)
}

func (d *decoder) id(id broodIdentity) event.ID {
	if id.Pid == 0 {
		return event.ID{}
	}
	return event.ID{PID: int(id.Pid), Start: d.time(id.Start)}
}

// space converts pages to bytes. Figures that overflow are unknown.
func (d *decoder) space(f *broodFigures) event.Space {
	if overflow, _ := bits.Mul64(max(f.Rss, f.Private, f.PeakRss, f.PeakPrivate), d.pageSize); overflow != 0 {
		return event.Space{}
	}
	return event.Space{
		ID:   f.Space,
		Now:  event.Usage{RSS: f.Rss * d.pageSize, Private: f.Private * d.pageSize},
		Peak: event.Usage{RSS: f.PeakRss * d.pageSize, Private: f.PeakPrivate * d.pageSize},
		Swap: f.Swap * d.pageSize, Charged: f.Charged * int64(d.pageSize),
	}
}
