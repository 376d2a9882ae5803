package bpf

import (
	"errors"
	"fmt"
	"io"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/link"

	"github.com/brood/brood/internal/track/event"
)

// maxCensusWalks ends a census when processes are created faster than it finds
// them. One walk covers every tree whose PIDs have not wrapped around.
const maxCensusWalks = 64

// Census sends sink a Found event, creators first, for every tracked process.
// It starts to track their children that were missed, and the tree below root,
// if that is not 0. With Options.Host it finds every process.
func (s *Source) Census(sink event.Sink, root int) error {
	iterator, err := s.objects.attach(taskIterator)
	if err != nil {
		return err
	}
	defer iterator.Close()

	s.round++
	if err := errors.Join(s.objects.CensusRound.Set(s.round), s.objects.CensusRoot.Set(uint32(root))); err != nil {
		return err
	}
	for range maxCensusWalks {
		progress, err := s.walk(iterator.(*link.Iter))
		if err != nil {
			return fmt.Errorf("walk the kernel's tasks: %w", err)
		}
		if err := s.Collect(sink, 0); err != nil || !progress {
			return err
		}
	}
	return nil
}

func (s *Source) walk(iterator *link.Iter) (progress bool, err error) {
	if err := s.objects.CensusProgress.Set(uint32(0)); err != nil {
		return false, err
	}
	tasks, err := iterator.Open()
	if err != nil {
		return false, err
	}
	defer tasks.Close()
	if _, err := io.Copy(io.Discard, tasks); err != nil {
		return false, err
	}
	var flag uint32
	err = s.objects.CensusProgress.Get(&flag)
	return flag != 0, err
}

// Forget frees the entry of a process that has ended without an event. It
// reports whether there was one, which means that the exit hook never saw the end.
func (s *Source) Forget(id event.ID) (unseen bool, err error) {
	pid := uint32(id.PID)
	var entry broodProcess
	err = s.objects.maps[broodMapProcesses].Lookup(pid, &entry)
	if err == nil && s.decoder.time(entry.Start) == id.Start {
		unseen, err = true, s.objects.maps[broodMapProcesses].Delete(pid)
	}
	if errors.Is(err, ebpf.ErrKeyNotExist) {
		return false, nil
	}
	return unseen, err
}

// Entries counts what the kernel's tables hold: processes and address spaces.
func (s *Source) Entries() (processes, spaces int, err error) {
	processes, errProcesses := countKeys[uint32](s.objects.maps[broodMapProcesses])
	spaces, errSpaces := countKeys[uint64](s.objects.maps[broodMapSpaces])
	return processes, spaces, errors.Join(errProcesses, errSpaces)
}

func countKeys[K uint32 | uint64](table *ebpf.Map) (int, error) {
	// A walk starts over when its key is deleted under it, hence the set.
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
