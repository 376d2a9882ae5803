package mix

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/brood/brood/internal/linux/process"
)

// truth returns the job's memory now. Lazily freed pages are not the job's.
func (p *play) truth() (uint64, error) {
	var private, lazy uint64
	for _, number := range p.members() {
		rollup, err := process.ReadPID(p.job.actors[number].pid, process.Dir.Rollup)
		if err != nil {
			return 0, err
		}
		private += *rollup.PrivatePSSBytes
		lazy += *rollup.LazyFreeBytes
	}
	if p.cgroup == "" || p.swaps {
		return private + p.sharedBlocks()*blockBytes - lazy, nil
	}
	// memory.stat can lag by a batch for each CPU. Before Linux 6.16, a read of cpu.stat brings it up to date.
	_, _ = os.ReadFile(filepath.Join(p.cgroup, "cpu.stat"))
	stat, readErr := os.ReadFile(filepath.Join(p.cgroup, "memory.stat"))
	anonymous, anonymousErr := process.KeyedNumber(string(stat), "anon", "")
	shared, sharedErr := process.KeyedNumber(string(stat), "shmem", "")
	return anonymous + shared - min(lazy, anonymous), errors.Join(readErr, anonymousErr, sharedErr)
}

// sharedBlocks counts the blocks that the job was told to add to files and segments, and that still exist.
func (p *play) sharedBlocks() (blocks uint64) {
	for _, file := range p.files {
		for _, by := range file {
			if by == theJob {
				blocks++
			}
		}
	}
	counted := map[*int]bool{nil: true}
	for _, number := range p.members() {
		for _, segment := range p.job.actors[number].segments {
			if !counted[segment] {
				counted[segment] = true
				blocks += uint64(*segment)
			}
		}
	}
	return blocks
}

func (p *play) removeCgroup() error {
	if p.cgroup == "" {
		return nil
	}
	return os.Remove(p.cgroup)
}
