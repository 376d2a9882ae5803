package bpf

import (
	"errors"
	"fmt"

	"github.com/cilium/ebpf"

	"github.com/brood/brood/internal/track/event"
)

// pidsPerRun must equal the length of pids_to_read in c/cpu.c.
const pidsPerRun = 32

// KeepsWaits reports whether the kernel keeps the time that threads wait for a CPU. If not, events have 0 for it.
func (s *Source) KeepsWaits() bool { return s.keepsWaits }

// SampleCPU sends sink a reading of each of these tracked processes that has run or waited since its last one. With
// deadThreads, it also sends the totals of the threads of ended processes, which otherwise come when the kernel frees
// them. It returns how many threads it has read.
func (s *Source) SampleCPU(sink event.Sink, pids []uint32, deadThreads bool) (threads int, err error) {
	o := &s.objects
	program, err := o.program(broodProgSampleCpu)
	if err != nil {
		return 0, err
	}
	for isLast := false; !isLast; {
		var batch [pidsPerRun]uint32
		pids = pids[copy(batch[:], pids):]
		isLast = len(pids) == 0
		if err := errors.Join(o.PidsToRead.Set(&batch), o.WantsDeadThreads.Set(deadThreads && isLast)); err != nil {
			return 0, err
		}
		read, err := program.Run(&ebpf.RunOptions{})
		if err != nil {
			return 0, fmt.Errorf("%s: %w", broodProgSampleCpu, err)
		}
		threads += int(read)
	}
	return threads, s.readRing(sink)
}
