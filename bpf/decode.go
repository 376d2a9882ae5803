package bpf

import (
	"bytes"
	"errors"
	"fmt"
	"math/bits"
	"net/netip"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/track/event"
)

var errShortRecord = errors.New("record is cut short")

// decoder turns the records of c/records.h into events. It runs for every record, so it allocates only for
// strings and nestings. Byte slices in an event point into the record.
type decoder struct {
	pageSize   uint64
	bootOffset int64
	// sawMark says that an adapter has sent a mark.
	sawMark bool
	// workdirs has the working directories that wait for the records of their execs.
	workdirs map[broodIdentity]string
	// events counts the records, without the readings of CPU time.
	events uint64
}

// cutRecord returns the start of raw as a T, without copying, and the bytes that follow it. The cast is safe
// because the ring's reader copies each record to an aligned buffer.
func cutRecord[T any](raw []byte) (*T, []byte, error) {
	size := int(unsafe.Sizeof(*new(T)))
	if len(raw) < size {
		return nil, nil, errShortRecord
	}
	return (*T)(unsafe.Pointer(unsafe.SliceData(raw))), raw[size:], nil
}

// decodeWith calls send with the record at the start of raw, and the bytes that follow it.
func decodeWith[T any](send func(*T, []byte, event.Sink) error, raw []byte, sink event.Sink) error {
	record, rest, err := cutRecord[T](raw)
	if err != nil {
		return err
	}
	return send(record, rest, sink)
}

func (d *decoder) decode(raw []byte, sink event.Sink) error {
	header, _, err := cutRecord[broodHeader](raw)
	if err != nil {
		return fmt.Errorf("decode: %w", err)
	}
	if header.Kind != broodKindKIND_CPU {
		d.events++
	}
	switch header.Kind {
	case broodKindKIND_FORK:
		err = decodeWith(d.fork, raw, sink)
	case broodKindKIND_FOUND:
		err = decodeWith(d.found, raw, sink)
	case broodKindKIND_EXEC:
		err = decodeWith(d.exec, raw, sink)
	case broodKindKIND_WORKDIR:
		err = decodeWith(d.workdir, raw, sink)
	case broodKindKIND_TITLE:
		err = decodeWith(d.title, raw, sink)
	case broodKindKIND_MEMORY:
		err = decodeWith(d.memory, raw, sink)
	case broodKindKIND_EXIT:
		err = decodeWith(d.exit, raw, sink)
	case broodKindKIND_CPU:
		err = decodeWith(d.cpu, raw, sink)
	case broodKindKIND_THREAD:
		err = decodeWith(d.thread, raw, sink)
	case broodKindKIND_FREED:
		err = decodeWith(d.freed, raw, sink)
	case broodKindKIND_FILE:
		err = decodeWith(d.file, raw, sink)
	case broodKindKIND_KILL:
		err = decodeWith(d.kill, raw, sink)
	case broodKindKIND_REFUSAL:
		err = decodeWith(d.refusal, raw, sink)
	case broodKindKIND_DESCRIPTORS:
		err = decodeWith(d.descriptors, raw, sink)
	case broodKindKIND_MARK:
		err = decodeWith(d.mark, raw, sink)
	case broodKindKIND_CONNECT, broodKindKIND_REQUEST, broodKindKIND_ANSWER:
		err = decodeWith(d.traffic, raw, sink)
	case broodKindKIND_DIAL, broodKindKIND_LISTEN:
		err = decodeWith(d.port, raw, sink)
	default:
		err = errors.New("unknown kind")
	}
	if err != nil {
		return fmt.Errorf("decode a record of kind %d: %w", header.Kind, err)
	}
	return nil
}

func (h *broodHeader) has(flag broodFlag) bool { return h.Flags&flag != 0 }

func (d *decoder) fork(r *broodBirthRecord, rest []byte, sink event.Sink) error {
	sink.Fork(event.Fork{
		At: d.time(r.Header.Time), Process: d.id(r.Process), Creator: d.id(r.Creator), Thread: int(r.CreatorThread),
		UID: r.Uid, Space: d.space(&r.Figures), Nesting: d.nesting(rest),
	})
	return nil
}

func (d *decoder) found(r *broodBirthRecord, rest []byte, sink event.Sink) error {
	sink.Found(event.Found{
		At: d.time(r.Header.Time), Process: d.id(r.Process), Parent: d.id(r.Creator), Ancestor: d.id(r.Ancestor),
		UID: r.Uid, Space: d.space(&r.Figures), Nesting: d.nesting(rest),
		Adopted: r.Header.has(broodFlagFLAG_ADOPTED), Forked: r.Header.has(broodFlagFLAG_FORKED),
	})
	return nil
}

// nesting decodes what follows a birth record. It returns nil if nothing does.
func (d *decoder) nesting(raw []byte) (innermost *event.Nesting) {
	r, _, err := cutRecord[broodNesting](raw)
	for i := 0; err == nil && i < len(r.Levels) && r.Levels[i].Number != 0; i++ {
		innermost = &event.Nesting{Init: d.id(r.Levels[i].Init), PID: int(r.Levels[i].Number), Outer: innermost}
	}
	return innermost
}

func (d *decoder) exec(r *broodExecRecord, args []byte, sink event.Sink) error {
	if int(r.ArgsLength) > len(args) || int(r.Executable.Length) > len(r.Executable.Names) {
		return errShortRecord
	}
	sink.Exec(event.Exec{
		At: d.time(r.Header.Time), Process: d.id(r.Process), UID: r.Uid, Space: d.space(&r.Figures), MountNamespace: r.Mounts,
		Image: event.Image{
			Name:       unix.ByteSliceToString(r.Name[:]),
			Executable: joinPath(&r.Executable),
			Directory:  d.workdirs[r.Process],
			Args:       args[:r.ArgsLength],
			Truncated:  r.Header.has(broodFlagFLAG_TRUNCATED),
			Cut:        r.Header.has(broodFlagFLAG_CUT),
		},
	})
	delete(d.workdirs, r.Process)
	return nil
}

func (d *decoder) workdir(r *broodWorkdirRecord, _ []byte, _ event.Sink) error {
	if int(r.Path.Length) > len(r.Path.Names) {
		return errShortRecord
	}
	const maxWaiting = 4096 // Only lost execs leave entries behind.
	if d.workdirs == nil || len(d.workdirs) == maxWaiting {
		d.workdirs = map[broodIdentity]string{}
	}
	d.workdirs[r.Process] = joinPath(&r.Path)
	return nil
}

// joinPath puts the components of a path in order. If the path was too long to be followed to the root, the result
// is its end, without a leading slash.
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

func (d *decoder) title(r *broodTitleRecord, args []byte, sink event.Sink) error {
	if r.Length > uint64(len(args)) {
		return errShortRecord
	}
	// The hook sets the flag before it has read the title. A title that does not fill the record was not cut.
	cut := r.Header.has(broodFlagFLAG_CUT) && r.Length == uint64(len(args))
	sink.Title(event.Title{
		At: d.time(r.Header.Time), Process: d.id(r.Process),
		Name: unix.ByteSliceToString(r.Name[:]), Args: args[:r.Length], Cut: cut,
	})
	return nil
}

func (d *decoder) memory(r *broodMemoryRecord, _ []byte, sink event.Sink) error {
	ended := r.Header.has(broodFlagFLAG_ENDED)
	sink.Memory(event.Memory{At: d.time(r.Header.Time), Space: d.space(&r.Figures), Ended: ended})
	return nil
}

func (d *decoder) freed(r *broodFreedRecord, _ []byte, sink event.Sink) error {
	sink.Freed(event.Freed{
		At: d.time(r.Header.Time), Space: r.Space, Least: r.Least * d.pageSize, Most: r.Most * d.pageSize,
	})
	return nil
}

func (d *decoder) file(r *broodFileRecord, _ []byte, sink event.Sink) error {
	sink.File(event.File{
		At: d.time(r.Header.Time), ID: r.File, Adder: d.id(r.Adder), Late: r.Header.has(broodFlagFLAG_LATE),
		Added: r.Added * d.pageSize, Freed: r.Freed * d.pageSize, Held: r.Held * d.pageSize,
	})
	return nil
}

func (d *decoder) kill(r *broodKillRecord, _ []byte, sink event.Sink) error {
	sender := event.Sender{ID: d.id(r.Sender), Name: unix.ByteSliceToString(r.SenderName[:]), UID: r.SenderUid}
	sink.Kill(event.Kill{
		At: d.time(r.Header.Time), Process: d.id(r.Process), Signal: unix.Signal(r.Signal), Sender: sender,
		Sent:       r.Header.has(broodFlagFLAG_SENT),
		OwnLimit:   r.Header.has(broodFlagFLAG_OWN_LIMIT),
		CgroupFull: r.Header.has(broodFlagFLAG_CGROUP_FULL),
		FromBrood:  r.Header.has(broodFlagFLAG_FROM_BROOD),
	})
	return nil
}

func (d *decoder) mark(r *broodMarkRecord, rest []byte, sink event.Sink) error {
	d.sawMark = true
	if message, _, _ := bytes.Cut(rest, []byte{0}); len(message) > 0 {
		verb := event.Verb(message[0])
		sink.Mark(event.Mark{At: d.time(r.Header.Time), Process: d.id(r.Process), Verb: verb, Text: message[1:]})
	}
	return nil
}

func (d *decoder) traffic(r *broodTrafficRecord, head []byte, sink event.Sink) error {
	if r.Length > uint64(len(head)) {
		return errShortRecord
	}
	sink.Traffic(event.Traffic{
		At: d.time(r.Header.Time), Step: event.Step(r.Header.Kind - broodKindKIND_CONNECT), Process: d.id(r.Process),
		UID: r.Uid, Peer: int(r.Peer), Connection: r.Connection, Head: head[:r.Length],
		Name: unix.ByteSliceToString(r.Name[:]), Namespace: d.id(r.NamespaceInit),
		FromBrood: r.Header.has(broodFlagFLAG_FROM_BROOD),
	})
	return nil
}

func (d *decoder) port(r *broodPortRecord, _ []byte, sink event.Sink) error {
	sink.Traffic(event.Traffic{
		At: d.time(r.Header.Time), Step: event.Step(r.Header.Kind - broodKindKIND_CONNECT), Process: d.id(r.Process),
		Server: netip.AddrPortFrom(netip.AddrFrom16(r.Address).Unmap(), uint16(r.Port)),
	})
	return nil
}

func (d *decoder) exit(r *broodExitRecord, _ []byte, sink event.Sink) error {
	sink.Exit(event.Exit{
		At: d.time(r.Header.Time), Process: d.id(r.Process), Space: d.space(&r.Figures),
		Observed: true, WaitStatus: r.WaitStatus,
		Traced: true, CPUTime: cpuTime(r.Run, r.Wait), UID: r.Uid,
		OOMVictim: r.Header.has(broodFlagFLAG_OOM_VICTIM),
		Lossy:     r.Header.has(broodFlagFLAG_LOSSY),
		Refusals:  r.Refusals, Symptom: event.Symptom(r.Symptom), Fault: unix.Signal(r.Fault),
		OwnExit: r.Header.has(broodFlagFLAG_OWN_EXIT),
	})
	return nil
}

func (d *decoder) cpu(r *broodCpuRecord, _ []byte, sink event.Sink) error {
	f := &r.Figures
	sink.CPU(event.CPU{
		At: d.time(r.Header.Time), Process: d.id(r.Process), CPUTime: cpuTime(f.Run, f.Wait),
		Released: time.Duration(f.Released), FalseWait: time.Duration(f.FalseWait), FalseWaiters: int(f.FalseWaiters),
	})
	return nil
}

func (d *decoder) thread(r *broodThreadRecord, _ []byte, sink event.Sink) error {
	sink.Thread(event.Thread{
		At: d.time(r.Header.Time), Process: d.id(r.Process), CPUTime: cpuTime(r.Run, r.Wait),
		IsLeader: r.Header.has(broodFlagFLAG_LEADER), IsUnread: r.Header.has(broodFlagFLAG_UNREAD),
	})
	return nil
}

func cpuTime(run, wait uint64) event.CPUTime {
	return event.CPUTime{Run: time.Duration(run), Wait: time.Duration(wait)}
}

// time converts from the kernel's boot clock to that of brood's time namespace.
func (d *decoder) time(kernel uint64) event.Time { return event.Time(int64(kernel) + d.bootOffset) }

func (d *decoder) id(id broodIdentity) event.ID {
	if id.Pid == 0 {
		return event.ID{}
	}
	return event.ID{PID: int(id.Pid), Start: d.time(id.Start)}
}

// space converts pages to bytes. If that overflows, it returns the zero Space, which means unknown.
func (d *decoder) space(f *broodFigures) event.Space {
	if overflow, _ := bits.Mul64(max(f.Rss, f.Private, f.PeakRss, f.PeakPrivate), d.pageSize); overflow != 0 {
		return event.Space{}
	}
	return event.Space{
		ID: f.Space, Stack: f.Stack,
		Now:  event.Usage{RSS: f.Rss * d.pageSize, Private: f.Private * d.pageSize},
		Peak: event.Usage{RSS: f.PeakRss * d.pageSize, Private: f.PeakPrivate * d.pageSize},
		Swap: f.Swap * d.pageSize, Charged: f.Charged * int64(d.pageSize), Step: f.Step * d.pageSize,
		LazilyFreed: uint64(f.LazilyFreed) * d.pageSize, Unnamed: f.Unnamed * int64(d.pageSize),
	}
}
