package model

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/brood/brood/internal/track/event"
)

// page has a size that up to maxPaged processes can divide evenly.
const (
	page     = 720720
	maxPaged = 16
)

// pagedKernel knows every physical page, and who holds it. Its processes copy and
// free any of their pages, in no order that the model could assume.
type pagedKernel struct {
	*world
	job       *Job
	processes []*paged
	// holders counts the processes that hold each private page.
	holders  map[int]int
	lastPage int
	shared   int64
	// careless makes it skip charges, and leave frees to outsiders.
	careless bool
	peak     Peak
}

type paged struct {
	id      event.ID
	space   uint64
	pages   []int
	charged int64
}

func (p *paged) figures() event.Space {
	usage := event.Usage{RSS: uint64(len(p.pages)) * page, Private: uint64(len(p.pages)) * page}
	return event.Space{ID: p.space, Now: usage, Peak: usage, Charged: p.charged * page}
}

func newPagedKernel(careless bool) *pagedKernel {
	k := &pagedKernel{world: newWorld(), holders: map[int]int{}, careless: careless}
	k.Charges.Followed = true
	job, root := k.launch(Spec{}, event.ID{}, "/bin/root")
	k.job, k.processes = job, []*paged{{id: root, space: k.spaces[root].ID}}
	return k
}

func (k *pagedKernel) actions(check func(*rapid.T)) map[string]func(*rapid.T) {
	return map[string]func(*rapid.T){
		"fork": k.forkOne, "fork again": k.forkOne, "touch": k.touch, "touch again": k.touch,
		"exec": k.execOne, "exit": k.exitOne, "share": k.share, "": check,
	}
}

func (k *pagedKernel) pick(t *rapid.T) *paged {
	return k.processes[rapid.IntRange(0, len(k.processes)-1).Draw(t, "process")]
}

func (k *pagedKernel) isSkipped(t *rapid.T) bool {
	return k.careless && rapid.Bool().Draw(t, "skipped")
}

func (k *pagedKernel) newPage() int {
	k.lastPage++
	k.holders[k.lastPage] = 1
	return k.lastPage
}

func (k *pagedKernel) drop(pages ...int) {
	for _, name := range pages {
		if k.holders[name]--; k.holders[name] == 0 {
			delete(k.holders, name)
		}
	}
}

func (k *pagedKernel) forkOne(t *rapid.T) {
	if len(k.processes) == maxPaged {
		t.Skip("enough processes")
	}
	parent := k.pick(t)
	child := &paged{id: k.newID(), space: uint64(k.tick()), pages: slices.Clone(parent.pages)}
	for _, name := range child.pages {
		k.holders[name]++
	}
	k.processes = append(k.processes, child)
	k.Fork(event.Fork{At: k.tick(), Process: child.id, Creator: parent.id, Space: child.figures()})
}

// touch keeps, rewrites or frees each page of a process, and then adds some.
func (k *pagedKernel) touch(t *rapid.T) {
	p, before := k.pick(t), len(k.holders)
	var pages []int
	for _, name := range p.pages {
		switch rapid.SampledFrom([]string{"keep", "keep", "keep", "write", "free"}).Draw(t, "page") {
		case "keep":
			pages = append(pages, name)
		case "write":
			k.drop(name)
			pages = append(pages, k.newPage())
		case "free":
			k.drop(name)
		}
	}
	for range rapid.IntRange(0, 6).Draw(t, "new pages") {
		pages = append(pages, k.newPage())
	}
	if p.pages = pages; !k.isSkipped(t) {
		p.charged += int64(len(k.holders) - before)
	}
	k.Memory(event.Memory{At: k.tick(), Space: p.figures()})
}

func (k *pagedKernel) tearDown(t *rapid.T, p *paged) {
	before := len(k.holders)
	k.drop(p.pages...)
	if freed := uint64(before-len(k.holders)) * page; !k.isSkipped(t) {
		k.Freed(event.Freed{At: k.tick(), Space: p.space, Least: freed, Most: freed})
	}
}

func (k *pagedKernel) execOne(t *rapid.T) {
	p := k.pick(t)
	k.Memory(event.Memory{At: k.tick(), Space: p.figures(), Ended: true})
	k.tearDown(t, p)
	k.exec(p.id, "/bin/other")
	*p = paged{id: p.id, space: k.spaces[p.id].ID}
}

func (k *pagedKernel) exitOne(t *rapid.T) {
	if len(k.processes) == 1 {
		t.Skip("the last one stays")
	}
	p := k.pick(t)
	k.processes = slices.DeleteFunc(k.processes, func(other *paged) bool { return other == p })
	if rapid.Bool().Draw(t, "old kernel") {
		k.Memory(event.Memory{At: k.tick(), Space: p.figures(), Ended: true})
		k.tearDown(t, p)
		k.Exit(event.Exit{At: k.tick(), Process: p.id, Traced: true})
	} else {
		k.Exit(event.Exit{At: k.tick(), Process: p.id, Traced: true, Space: p.figures()})
		k.tearDown(t, p)
	}
	// Its files are closed last.
	k.changeShared(p.id, -rapid.Int64Range(0, k.shared).Draw(t, "closed"))
}

func (k *pagedKernel) share(t *rapid.T) {
	by, change := k.pick(t).id, rapid.Int64Range(-k.shared, 8).Draw(t, "change")
	if change < 0 && rapid.Bool().Draw(t, "outsider") {
		by = event.ID{}
	}
	k.changeShared(by, change)
}

func (k *pagedKernel) changeShared(by event.ID, pages int64) {
	k.shared += pages
	k.Shared(event.Shared{At: k.tick(), Process: by, Change: pages * page, Limit: uint64(k.shared) * page})
}

func (k *pagedKernel) truth() Sums {
	sums := Sums{Private: uint64(len(k.holders)) * page, Shared: uint64(k.shared) * page}
	for _, p := range k.processes {
		sums.Upper += p.figures().Now.Private
	}
	sums.RSS, sums.Memory = sums.Upper, sums.Private+sums.Shared
	return sums
}

func (k *pagedKernel) expectTruth(t *rapid.T) {
	want := k.truth()
	if got := k.job.ledger.now; got != want {
		t.Fatalf("the sums are %+v, want %+v", got, want)
	}
	k.peak.include(&want, 0, 0)
}

func TestEveryPhysicalPageCountsOnce(t *testing.T) {
	checkSeeded(t, func(t *rapid.T) {
		k := newPagedKernel(false)
		t.Repeat(k.actions(k.expectTruth))

		s := k.close(k.job)
		parts, highest := s.SharedAtMemoryPeak, Sums{}
		for _, h := range s.AtMemoryPeak {
			parts += h.Private
		}
		for _, sample := range s.Timeline {
			highest.Private, highest.Memory = max(highest.Private, sample.Private), max(highest.Memory, sample.memory())
		}
		want := k.peak.Sums
		if s.Peak.Sums != want || parts != want.Memory || highest != (Sums{Private: want.Private, Memory: want.Memory}) {
			t.Fatalf("the peak is %+v, its parts add up to %d and the timeline reaches %+v; want %+v", s.Peak.Sums, parts, highest, want)
		}
	})
}

func TestSkippedChargesAreBoundedAndThenRepaired(t *testing.T) {
	checkSeeded(t, func(t *rapid.T) {
		k := newPagedKernel(true)
		t.Repeat(k.actions(func(t *rapid.T) {
			var largest uint64
			for _, p := range k.processes {
				largest = max(largest, p.figures().Now.Private)
			}
			if got := k.job.ledger.now.Private; got < largest || got > k.truth().Upper {
				t.Fatalf("the sum is %d, want %d to %d", got, largest, k.truth().Upper)
			}
		}))

		var readings []PSS
		for _, id := range k.job.BeginSample() {
			reading := PSS{Process: id}
			for _, name := range k.processes[slices.IndexFunc(k.processes, func(p *paged) bool { return p.id == id })].pages {
				reading.Divided += page - page/uint64(k.holders[name])
			}
			readings = append(readings, reading)
		}
		k.EndSample(k.tick(), readings)
		k.expectTruth(t)
	})
}
