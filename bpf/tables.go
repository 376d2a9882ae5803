package bpf

import (
	"errors"

	"github.com/cilium/ebpf"

	"github.com/brood/brood/internal/track/event"
)

// Forget deletes the entry of a process that has ended without an event. It reports whether there was an entry,
// which means that the exit hook never ran for the process.
func (s *Source) Forget(id event.ID) (found bool, err error) {
	processes := s.objects.maps[broodMapProcesses]
	var entry broodProcess
	err = processes.Lookup(uint32(id.PID), &entry)
	if err == nil && s.decoder.time(entry.Start) == id.Start {
		found = true
		err = processes.Delete(uint32(id.PID))
	}
	if errors.Is(err, ebpf.ErrKeyNotExist) {
		return false, nil
	}
	return found, err
}

// Entries counts the processes and address spaces in the programs' tables.
func (s *Source) Entries() (processes, spaces int, err error) {
	processes, errProcesses := countKeys[uint32](s.objects.maps[broodMapProcesses])
	spaces, errSpaces := countKeys[uint64](s.objects.maps[broodMapSpaces])
	return processes, spaces, errors.Join(errProcesses, errSpaces)
}

func countKeys[K uint32 | uint64](table *ebpf.Map) (int, error) {
	// The iteration starts over if a hook deletes the current key, so a key can come twice.
	seen := map[K]bool{}
	var key K
	err := table.NextKey(nil, &key)
	for steps := table.MaxEntries(); err == nil && steps > 0; steps-- {
		if !isSpare(uint64(key)) {
			seen[key] = true
		}
		err = table.NextKey(key, &key)
	}
	if errors.Is(err, ebpf.ErrKeyNotExist) {
		err = nil
	}
	return len(seen), err
}
