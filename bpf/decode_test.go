package bpf

import (
	"bytes"
	"math"
	"net/netip"
	"slices"
	"testing"
	"unsafe"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/brood/brood/internal/track/event"
)

type recorder struct{ events []any }

func (r *recorder) Fork(e event.Fork)     { r.events = append(r.events, e) }
func (r *recorder) Found(e event.Found)   { r.events = append(r.events, e) }
func (r *recorder) Title(e event.Title)   { r.events = append(r.events, e) }
func (r *recorder) Memory(e event.Memory) { r.events = append(r.events, e) }
func (r *recorder) Freed(e event.Freed)   { r.events = append(r.events, e) }
func (r *recorder) Kill(e event.Kill)     { r.events = append(r.events, e) }
func (r *recorder) Mark(e event.Mark)     { r.events = append(r.events, e) }
func (r *recorder) File(e event.File)     { r.events = append(r.events, e) }
func (r *recorder) CPU(e event.CPU)       { r.events = append(r.events, e) }
func (r *recorder) Thread(e event.Thread) { r.events = append(r.events, e) }
func (r *recorder) Exit(e event.Exit)     { r.events = append(r.events, e) }
func (r *recorder) Loss(e event.Loss)     { r.events = append(r.events, e) }

func (r *recorder) Refusal(e event.Refusal)         { r.events = append(r.events, e) }
func (r *recorder) Descriptors(e event.Descriptors) { r.events = append(r.events, e) }

func (r *recorder) Traffic(e event.Traffic) {
	e.Head = bytes.Clone(e.Head)
	r.events = append(r.events, e)
}

func (r *recorder) Exec(e event.Exec) {
	e.Image.Args = bytes.Clone(e.Image.Args)
	r.events = append(r.events, e)
}

// encode returns a record as the programs write it, followed by tail.
func encode[T any](record T, tail string) []byte {
	return append(bytes.Clone(unsafe.Slice((*byte)(unsafe.Pointer(&record)), unsafe.Sizeof(record))), tail...)
}

func execRecord(reversedPath string, whole uint32) []byte {
	r := broodExecRecord{Header: broodHeader{Kind: broodKindKIND_EXEC, Time: 5}, ArgsLength: 5}
	r.Process = broodIdentity{Pid: 7, Start: 1}
	r.Figures = broodFigures{Space: 9, Rss: 2, Private: 1, PeakRss: 3, PeakPrivate: 1}
	copy(r.Name[:], "sh\x00rubbish")
	r.Executable.Length = uint32(copy(r.Executable.Names[:], reversedPath))
	r.Executable.Whole = whole
	return encode(r, "sh\x00a\x00rubbish")
}

var (
	forkRecord   = encode(broodBirthRecord{Header: broodHeader{Kind: broodKindKIND_FORK}}, "")
	exitRecord   = encode(broodExitRecord{Header: broodHeader{Kind: broodKindKIND_EXIT}}, "")
	emptyMark    = encode(broodMarkRecord{Header: broodHeader{Kind: broodKindKIND_MARK}}, "\x00")
	answerHeader = broodHeader{Kind: broodKindKIND_ANSWER}
	answerRecord = encode(broodTrafficRecord{Header: answerHeader, Connection: 3, Peer: 9, Length: 4}, "HTTP rubbish")
)

// decodeAll decodes records that must be valid.
func decodeAll(t *testing.T, records ...[]byte) []any {
	d := decoder{pageSize: 4096, bootOffset: 100}
	sink := new(recorder)
	for _, raw := range records {
		check(t, d.decode(raw, sink))
	}
	return sink.events
}

func TestDecodeExec(t *testing.T) {
	want := event.Exec{
		At: 105, Process: event.ID{PID: 7, Start: 101},
		Space: event.Space{
			ID: 9, Now: event.Usage{RSS: 8192, Private: 4096}, Peak: event.Usage{RSS: 12288, Private: 4096},
		},
		Image: event.Image{Name: "sh", Executable: "/usr/bin/dash", Args: []byte("sh\x00a\x00")},
	}
	partial := want
	partial.Image.Executable = "bin/dash"
	got := decodeAll(t, execRecord("dash\x00bin\x00usr\x00", 1), execRecord("dash\x00bin\x00", 0))
	if diff := cmp.Diff([]any{want, partial}, got); diff != "" {
		t.Error(diff)
	}
}

func TestDecodeNestingAndTraffic(t *testing.T) {
	var nesting broodNesting
	nesting.Levels[0].Init = broodIdentity{Pid: 7, Start: 1}
	nesting.Levels[0].Number = 20
	nesting.Levels[1].Init = broodIdentity{Pid: 8, Start: 2}
	nesting.Levels[1].Number = 1
	got := decodeAll(t, slices.Concat(forkRecord, encode(nesting, "")), answerRecord)
	outer := &event.Nesting{Init: event.ID{PID: 7, Start: 101}, PID: 20}
	want := []any{
		event.Fork{At: 100, Nesting: &event.Nesting{Init: event.ID{PID: 8, Start: 102}, PID: 1, Outer: outer}},
		event.Traffic{At: 100, Step: event.Answer, Connection: 3, Peer: 9, Head: []byte("HTTP")},
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateComparable(netip.AddrPort{})); diff != "" {
		t.Error(diff)
	}
}

func TestFiguresThatOverflowAreUnknown(t *testing.T) {
	d := decoder{pageSize: 4096}
	if got := d.space(&broodFigures{Space: 1, PeakRss: math.MaxUint64 / 4095}); got != (event.Space{}) {
		t.Errorf("got %+v", got)
	}
}

func FuzzDecode(f *testing.F) {
	seeds := [][]byte{nil, forkRecord, exitRecord, answerRecord, emptyMark, exitRecord[:20], execRecord("a\x00", 1)}
	for _, raw := range seeds {
		f.Add(raw)
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		d := decoder{pageSize: 4096}
		sink := new(recorder)
		aligned := append(make([]byte, 0, 16), raw...)
		err := d.decode(aligned, sink)
		// A mark without a message is the only valid record that makes no event.
		if (err == nil) != (len(sink.events) == 1 || d.sawMark) {
			t.Errorf("%d events, and error %v", len(sink.events), err)
		}
	})
}

type discard struct{ event.Sink }

func (discard) Fork(event.Fork) {}
func (discard) Exit(event.Exit) {}

func BenchmarkDecodeForkAndExit(b *testing.B) {
	d := decoder{pageSize: 4096}
	var sink event.Sink = discard{}
	b.ReportAllocs()
	for b.Loop() {
		if d.decode(forkRecord, sink) != nil || d.decode(exitRecord, sink) != nil {
			b.Fatal("a record was refused")
		}
	}
}
