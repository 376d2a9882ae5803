package memory

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model/modeltest"
)

const (
	maxProcesses = 16
	// pageSize divides evenly among any number of processes up to maxProcesses.
	pageSize = 720720
)

// fakeKernel tracks every physical page and its holders, and reports to one ledger. Its
// processes copy and free any of their pages, and so do not behave like stacks.
type fakeKernel struct {
	accounting *Accounting
	ledger     Ledger
	// clock also numbers the processes and the pages.
	clock     event.Time
	processes []*fakeProcess
	// holders counts the processes that hold each private page.
	holders map[int]int
	// file is the job's only file in tmpfs.
	file event.File
	// skipsCharges makes it leave out some charges and Freed events.
	skipsCharges bool
}

type fakeProcess struct {
	space        Space
	id           event.ID
	pages        []int
	chargedPages int64
}

func (p *fakeProcess) state() event.Space {
	size := uint64(len(p.pages)) * pageSize
	usage := event.Usage{RSS: size, Private: size}
	return event.Space{ID: uint64(p.id.PID), Now: usage, Peak: usage, Charged: p.chargedPages * pageSize}
}

func newFakeKernel(skipsCharges bool) *fakeKernel {
	k := &fakeKernel{
		accounting: NewAccounting(&Charges{Followed: true, Files: true}), ledger: Ledger{History: new(History)},
		holders: map[int]int{}, skipsCharges: skipsCharges,
	}
	k.start(nil, nil)
	return k
}

func (k *fakeKernel) actions(check func(*rapid.T)) map[string]func(*rapid.T) {
	return map[string]func(*rapid.T){
		"fork": k.fork, "fork again": k.fork, "write": k.write, "write again": k.write,
		"exec": k.exec, "exit": k.exit, "change shared": k.changeShared, "": check,
	}
}

func (k *fakeKernel) tick() event.Time {
	k.clock++
	return k.clock
}

func (k *fakeKernel) pick(t *rapid.T) *fakeProcess {
	return k.processes[rapid.IntRange(0, len(k.processes)-1).Draw(t, "process")]
}

func (k *fakeKernel) isSkipped(t *rapid.T) bool {
	return k.skipsCharges && rapid.Bool().Draw(t, "skipped")
}

func (k *fakeKernel) newPage() int {
	page := int(k.tick())
	k.holders[page] = 1
	return page
}

func (k *fakeKernel) release(pages ...int) {
	for _, page := range pages {
		k.holders[page]--
		if k.holders[page] == 0 {
			delete(k.holders, page)
		}
	}
}

func (k *fakeKernel) start(origin *Space, pages []int) {
	p := &fakeProcess{id: event.ID{PID: int(k.tick())}, pages: slices.Clone(pages)}
	for _, page := range pages {
		k.holders[page]++
	}
	k.processes = append(k.processes, p)
	p.space.Init(p.state())
	if origin != nil {
		p.space.InheritFrom(origin)
	}
	k.ledger.Enter(&p.space, Member{ID: p.id, Program: new(program.Program), JustForked: true})
	k.ledger.UpdatePeaks(k.tick())
}

func (k *fakeKernel) end(t *rapid.T, p *fakeProcess) {
	k.processes = slices.DeleteFunc(k.processes, func(other *fakeProcess) bool { return other == p })
	k.accounting.End(&p.space, k.tick())
	before := len(k.holders)
	k.release(p.pages...)
	if !k.isSkipped(t) {
		freed := uint64(before-len(k.holders)) * pageSize
		k.accounting.Freed(event.Freed{Space: p.space.ID(), Least: freed, Most: freed}, k.tick())
	}
}

func (k *fakeKernel) fork(t *rapid.T) {
	if len(k.processes) == maxProcesses {
		t.Skip("there are enough processes")
	}
	parent := k.pick(t)
	k.start(&parent.space, parent.pages)
}

func (k *fakeKernel) exec(t *rapid.T) {
	k.end(t, k.pick(t))
	k.start(nil, nil)
}

func (k *fakeKernel) exit(t *rapid.T) {
	if len(k.processes) == 1 {
		t.Skip("the last process must stay")
	}
	k.end(t, k.pick(t))
}

// write keeps, overwrites or frees each page of a process, and then adds some.
func (k *fakeKernel) write(t *rapid.T) {
	p := k.pick(t)
	before := len(k.holders)
	var pages []int
	for _, page := range p.pages {
		switch rapid.SampledFrom([]string{"keep", "keep", "keep", "write", "free"}).Draw(t, "page") {
		case "keep":
			pages = append(pages, page)
		case "write":
			k.release(page)
			pages = append(pages, k.newPage())
		case "free":
			k.release(page)
		}
	}
	for range rapid.IntRange(0, 6).Draw(t, "new pages") {
		pages = append(pages, k.newPage())
	}
	p.pages = pages
	if !k.isSkipped(t) {
		p.chargedPages += int64(len(k.holders) - before)
	}
	k.accounting.Resize(&p.space, p.state(), k.tick())
}

func (k *fakeKernel) changeShared(t *rapid.T) {
	f := &k.file
	if f.Held == 0 {
		*f = event.File{}
	}
	added := rapid.Uint64Range(0, 8).Draw(t, "added") * pageSize
	freed := rapid.Uint64Range(0, (f.Held+added)/pageSize).Draw(t, "freed") * pageSize
	f.Added += added
	f.Freed += freed
	f.Held += added - freed
	k.accounting.UpdateFile(*f, []*Ledger{&k.ledger}, k.tick())
}

func (k *fakeKernel) trueSums() Sums {
	sums := Sums{Private: uint64(len(k.holders)) * pageSize, Shared: k.file.Held}
	for _, p := range k.processes {
		sums.Upper += p.state().Now.Private
	}
	sums.RSS = sums.Upper
	sums.Memory = sums.Private + sums.Shared
	return sums
}

func (k *fakeKernel) expectTrueSums(t *rapid.T) {
	if got, want := k.ledger.Now(), k.trueSums(); got != want {
		t.Fatalf("the sums are %+v, want %+v", got, want)
	}
}

func TestEveryPhysicalPageCountsOnce(t *testing.T) {
	modeltest.CheckSeeded(t, func(t *rapid.T) {
		k := newFakeKernel(false)
		var want Peak
		t.Repeat(k.actions(func(t *rapid.T) {
			k.expectTrueSums(t)
			want.Include(new(k.trueSums()), 0, 0)
		}))
		if got := k.ledger.Peak().Sums; got != want.Sums {
			t.Fatalf("the peak is %+v, want %+v", got, want.Sums)
		}

		if r := k.ledger.Range(); r.Lower != want.Memory || r.Upper != want.Memory {
			t.Fatalf("the range is %+v, want exactly %d", r, want.Memory)
		}

		var spaces []*Space
		for _, p := range k.processes {
			spaces = append(spaces, &p.space)
		}
		parts := k.ledger.History.SharedAtMemoryPeak()
		for _, holder := range k.ledger.Holders(MemoryPeak, spaces) {
			parts += holder.Private
		}
		if parts != want.Memory {
			t.Fatalf("the parts of the peak add up to %d, want %d", parts, want.Memory)
		}

		var highest Peak
		for _, sample := range k.ledger.History.Timeline() {
			highest.Include(&Sums{Private: sample.Private, Memory: sample.memory()}, 0, 0)
		}
		if highest.Private != want.Private || highest.Memory != want.Memory {
			t.Fatalf("the timeline reaches %+v, want %+v", highest.Sums, want.Sums)
		}
	})
}

func TestSkippedChargesCauseABoundedErrorThatASampleCorrects(t *testing.T) {
	modeltest.CheckSeeded(t, func(t *rapid.T) {
		k := newFakeKernel(true)
		t.Repeat(k.actions(func(t *rapid.T) {
			var largest uint64
			for _, p := range k.processes {
				largest = max(largest, p.state().Now.Private)
			}
			if got := k.ledger.Now().Private; got < largest || got > k.trueSums().Upper {
				t.Fatalf("the sum is %d, want %d to %d", got, largest, k.trueSums().Upper)
			}
		}))

		var readings []Reading
		for _, p := range k.processes {
			if !k.accounting.BeginSample(&p.space, &k.ledger) {
				continue
			}
			reading := Reading{Space: &p.space}
			for _, page := range p.pages {
				reading.Divided += pageSize - pageSize/uint64(k.holders[page])
			}
			readings = append(readings, reading)
		}
		k.accounting.EndSample(&k.ledger, readings, 0, k.tick())
		k.expectTrueSums(t)
	})
}
