package model

import (
	"bytes"
	"strconv"
	"time"

	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model/memory"
)

// What a span keeps is known only afterwards. Its renderers exit some milliseconds after it, and its garbage goes
// whenever the runtime next collects. Package memory follows what each span has left in each process. This file
// decides whether enough has happened since to say that it stays.

// Kept is the memory that a span has added, and that stays.
type Kept struct {
	Bytes uint64
	Known bool
	// MayBeGarbage says that it stayed to the worker's end, but that no collection came after the span.
	MayBeGarbage bool
}

// settleTime is how long a test's clean-up may go on after the test.
const settleTime = event.Time(time.Second)

// tally adds up the leftovers of one span.
type tally struct {
	stays, uncollected, doubtful uint64
	// pages and objects are two measures of the same leftovers, in a worker that reports its objects.
	pages, objects uint64
}

func (t tally) kept() Kept {
	size := t.stays + t.uncollected
	// Pages beyond the objects are either idle or a native library's.
	doubtful := t.doubtful + t.pages - min(t.pages, t.objects)
	if doubtful >= memory.NoiseBytes && doubtful > size {
		return Kept{}
	}
	return Kept{Bytes: size, Known: true, MayBeGarbage: t.uncollected > 0}
}

// keptBySpan returns what the scope's spans keep, if that is not nothing. mayGoOn says that the job is still running.
func (s *scope) keptBySpan(now event.Time, mayGoOn bool) map[*span]Kept {
	tallies := map[*span]tally{}
	for _, left := range s.ledger.Leftovers(now) {
		owner := left.Owner.(*span)
		t := tallies[owner]
		switch {
		case left.Place == memory.WorkerObjects:
			s.tallyObjects(&t, owner, left)
		case left.Place == memory.WorkerPages && s.ledger.HasWorkerObjects():
			t.pages += left.Bytes
		case left.Place == memory.WorkerPages && s.isOfGoTests():
			t.doubtful += left.Bytes // Go keeps the pages of its garbage for minutes.
		case left.Contested:
			t.doubtful += left.Bytes - left.Gone
		case left.Place == memory.WorkerPages && (left.Collected || s.workerOutlasted(owner, now)):
			t.stays += left.Bytes
		case left.Place == memory.WorkerPages:
			t.doubtful += left.Bytes
		case s.isFollowed(owner) && s.lastMarkAt-owner.ended >= settleTime:
			t.stays += left.Bytes // It has lasted to the end of the last test. What goes then is the worker's own end.
		case s.isFollowed(owner) && left.Gone > 0:
			t.doubtful += left.Bytes // It has lasted to that end too, but so soon that it may have been about to go.
		case mayGoOn && s.processes > 0 && now-owner.ended < settleTime:
			t.doubtful += left.Bytes - left.Gone
		default:
			t.stays += left.Bytes - left.Gone
		}
		tallies[owner] = t
	}
	kept := make(map[*span]Kept, len(tallies)+1)
	for owner, t := range tallies {
		kept[owner] = t.kept()
	}
	if s.span != nil {
		kept[s.span] = s.keptByUnendedSpan(mayGoOn)
	}
	return kept
}

// isFollowed reports whether the caller has run another test or step since a span.
func (s *scope) isFollowed(owner *span) bool { return s.latestTest > owner.number }

// workerOutlasted reports whether the caller has gone on for long enough to free what a span no longer needs.
func (s *scope) workerOutlasted(owner *span, now event.Time) bool {
	if s.caller.live == nil {
		now = s.caller.exit.At
	}
	return s.isFollowed(owner) || now-owner.ended >= settleTime
}

func (s *scope) tallyObjects(t *tally, owner *span, left memory.Leftover) {
	t.objects += left.Bytes
	switch {
	case left.Contested, s.isPolled && left.Bytes < memory.LargeBytes: // Polls miss some of what the next test allocates.
		t.doubtful += left.Bytes
	case left.Collected:
		t.stays += left.Bytes
	case left.Bytes >= memory.LargeBytes && owner.isTestOrStep() && s.isFollowed(owner):
		t.uncollected += left.Bytes
	default:
		t.doubtful += left.Bytes
	}
}

// keptByUnendedSpan is for the span that the caller did not end. That is how a script leaves its last step, which keeps
// what outlives it. Any other span was cut short, and what the caller itself took is gone whether it was kept or not.
func (s *scope) keptByUnendedSpan(mayGoOn bool) Kept {
	isCutShort := s.span.kind != event.StepMark || s.caller.exit.Status != 0
	if isCutShort || mayGoOn && s.processes > 0 || s.ledger.WorkerGrew() >= memory.NoiseBytes {
		return Kept{}
	}
	return Kept{Bytes: s.ledger.Added(), Known: true}
}

// recordObjects takes the text of an [event.Objects] message.
func (s *scope) recordObjects(text []byte) {
	if n := parseNumbers(text); len(n) == 4 {
		s.ledger.SetWorkerObjects(memory.Objects{Buffers: n[0], Small: n[1], Young: n[2], Room: n[3]})
	}
}

// recordCollection takes the text of an [event.Collected] message.
func (s *scope) recordCollection(text []byte) {
	numbers := parseNumbers(text)
	if len(numbers) != 2 || numbers[0] >= uint64(s.spanCount) {
		return
	}
	s.collectedUpTo = max(s.collectedUpTo, s.spanCount-int(numbers[0]))
	// An open span must end first. That also gives the runtime's threads the time to give the pages back.
	if s.span == nil {
		s.applyCollection()
		s.ledger.WorkerIdles(numbers[1])
	}
}

func (s *scope) applyCollection() {
	if s.collectedUpTo > 0 {
		s.ledger.WorkerCollected(s.collectedUpTo)
		s.collectedUpTo = 0
	}
}

// parseNumbers returns nil unless all words of a text are numbers that no sum of can overflow.
func parseNumbers(text []byte) (numbers []uint64) {
	for word := range bytes.FieldsSeq(text) {
		number, err := strconv.ParseUint(string(word), 10, 44)
		if err != nil {
			return nil
		}
		numbers = append(numbers, number)
	}
	return numbers
}

// finish writes what the spans of an empty scope have kept into their marks.
func (s *scope) finish(at event.Time) {
	for owner, kept := range s.keptBySpan(at, false) {
		for _, u := range owner.uses {
			if u.job.open {
				u.mark.setKept(u.position, kept)
			}
		}
	}
	for job := range openJobs(s.jobs) {
		delete(job.marks.scopes, s)
	}
	s.span = nil
	s.ledger.Close()
}

// setKept is for the span at a position, which may be unlisted.
func (m *Mark) setKept(position int, kept Kept) {
	if position != unlisted {
		m.Spans[position].Kept = kept
	}
	m.hasUnknownKept = m.hasUnknownKept || !kept.Known
	if kept.Bytes > m.Kept.Bytes {
		m.Kept = kept
	}
}

// largestTwo has the two largest sizes that it was given.
type largestTwo struct{ first, second uint64 }

func (l *largestTwo) add(size uint64) {
	l.first, l.second = max(l.first, size), max(l.second, min(l.first, size))
}

// settleKept is the last step for the copy of a mark. inWorkers is what tests took in the workers that report objects.
//
// Memory that met no collection looks the same whether it is garbage or not. It is given only for a test that stands
// out from all others. In a suite whose tests take such amounts as a matter of course, it says nothing.
func (m *Mark) settleKept(inWorkers largestTwo) {
	settle := func(k *Kept) {
		if k.MayBeGarbage && inWorkers.second >= min(k.Bytes/2, inWorkers.first/2, memory.LargeBytes) {
			*k = Kept{}
		}
	}
	for i := range m.Spans {
		settle(&m.Spans[i].Kept)
	}
	settle(&m.Kept)
	if m.hasUnknownKept && m.Kept.Bytes < memory.NoiseBytes {
		m.Kept = Kept{}
	}
}
