package bpf

import (
	"errors"
	"fmt"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/btf"
	"golang.org/x/sys/unix"
)

// growingTables allocate their entries as they need them, and hold spare ones for
// when that fails. c/spares.h says how. The order is that of enum table.
var growingTables = [...]string{broodMapProcesses, broodMapSpaces}

const (
	maxSpares     = 1024
	firstSpareKey = 1 << 30
)

func isSpare(key uint64) bool { return key/firstSpareKey == 1 }

// prepareTables gives the tables their spares, or else preallocates all their entries.
func (o *objects) prepareTables(kernel *btf.Spec) error {
	// Before Linux 6.1 it is not safe for a hook to allocate.
	if _, err := kernel.AnyTypeByName("bpf_mem_alloc"); !errors.Is(err, btf.ErrNotFound) {
		for range 3 {
			if o.addSpares() == nil {
				return nil
			}
			reclaimCache()
		}
	}
	return o.preallocateTables()
}

// reclaimCache makes room in a cgroup that is full of page cache. The allocation
// of an entry cannot wait for that, but a page fault can.
func reclaimCache() {
	if pages, err := unix.Mmap(-1, 0, 2<<20, unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_POPULATE); err == nil {
		_ = unix.Munmap(pages)
	}
}

func (o *objects) preallocateTables() error {
	for _, name := range growingTables {
		o.spec.Maps[name].Flags &^= unix.BPF_F_NO_PREALLOC
		table, err := ebpf.NewMap(o.spec.Maps[name])
		if err != nil {
			return fmt.Errorf("create the map of %s: %w", name, err)
		}
		_ = o.maps[name].Close()
		o.maps[name] = table
	}
	return o.SparesMade.Set([len(growingTables)]uint64{})
}

// addSpares replaces the spares that were taken, as far as there is room.
func (o *objects) addSpares() error {
	var made, taken [len(growingTables)]uint64
	err := errors.Join(o.SparesMade.Get(&made), o.SparesTaken.Get(&taken))
	if err != nil {
		return err
	}
	for i, name := range growingTables {
		table := o.maps[name]
		made[i] = max(made[i], taken[i]) // Two CPUs can reach for the last one.
		missing := taken[i] + uint64(min(maxSpares, table.MaxEntries())) - made[i]
		if missing == 0 || table.Flags()&unix.BPF_F_NO_PREALLOC == 0 {
			continue
		}
		insert := insertSpares[uint64, broodSpace]
		if name == broodMapProcesses {
			insert = insertSpares[uint32, broodProcess]
		}
		added, failure := insert(table, made[i], missing)
		made[i], err = made[i]+added, errors.Join(err, failure)
	}
	return errors.Join(err, o.SparesMade.Set(made))
}

// insertSpares returns how many it has inserted, also with an error.
func insertSpares[K uint32 | uint64, V any](table *ebpf.Map, first, count uint64) (added uint64, err error) {
	var keys [64]K
	var values [len(keys)]V
	for added < count && err == nil {
		size := min(count-added, uint64(len(keys)))
		for i := range size {
			keys[i] = K(firstSpareKey + (first+added+i)%firstSpareKey)
		}
		var done int
		done, err = table.BatchUpdate(keys[:size], values[:size], nil)
		added += uint64(done)
	}
	return added, err
}
