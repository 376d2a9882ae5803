package bpf

import (
	"errors"
	"fmt"

	"github.com/cilium/ebpf"
	"golang.org/x/sys/unix"
)

// growingTables are the maps that allocate entries on demand. They hold spare entries for when that fails, as
// c/spares.h explains. The order must match enum table there.
var growingTables = [...]string{broodMapProcesses, broodMapSpaces}

const (
	maxSpares     = 1024
	firstSpareKey = 1 << 30
	// maxPreallocatedFiles takes about 2 MiB.
	maxPreallocatedFiles = 16384
)

func isSpare(key uint64) bool { return key/firstSpareKey == 1 }

// prepareTables gives the tables their spares, or else preallocates all their entries.
func (o *objects) prepareTables(kernel kernelTypes) error {
	// A hook can allocate safely only with this allocator, which came in Linux 6.1.
	if kernel.has("bpf_mem_alloc") {
		for range 3 {
			if o.addSpares() == nil {
				return nil
			}
			reclaimCache()
		}
	}
	return o.preallocateTables()
}

// reclaimCache makes room in a cgroup that is full of page cache, by touching some pages and freeing them again. A
// page fault waits for the kernel to reclaim cache, which the allocation of a map entry cannot do.
func reclaimCache() {
	pages, err := unix.Mmap(-1, 0, 2<<20, unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_POPULATE)
	if err == nil {
		_ = unix.Munmap(pages)
	}
}

func (o *objects) preallocateTables() error {
	files := o.spec.Maps[broodMapFiles]
	files.MaxEntries = min(files.MaxEntries, maxPreallocatedFiles)
	for _, name := range append(growingTables[:], broodMapFiles, broodMapDying, broodMapSockets) {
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
		made[i] = max(made[i], taken[i]) // taken is higher if two CPUs tried to take the last spare.
		missing := taken[i] + uint64(min(maxSpares, table.MaxEntries())) - made[i]
		if missing == 0 || table.Flags()&unix.BPF_F_NO_PREALLOC == 0 {
			continue
		}
		insert := insertSpares[uint64, broodSpace]
		if name == broodMapProcesses {
			insert = insertSpares[uint32, broodProcess]
		}
		added, insertErr := insert(table, made[i], missing)
		made[i] += added
		err = errors.Join(err, insertErr)
	}
	return errors.Join(err, o.SparesMade.Set(made))
}

// insertSpares inserts count spares, numbered from first. It returns how many it inserted, even with an error.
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
