package main

import (
	"errors"
	"os"
)

// maxOwnCharge is how many MiB brood may add to a small job's cgroup.
const maxOwnCharge = 20

// footprint runs brood in one memory cgroup and its job in another, so that the first
// is charged only for brood: its heap, its BPF maps and its threads.
func footprint(e *env) (figures []figure, err error) {
	ours, err := newMemoryCgroup()
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.Remove(string(ours.cgroup))) }()
	// brood saves memory at start-up only under a limit.
	if err := os.WriteFile(ours.file(ours.limitFile), []byte("1G"), 0); err != nil {
		return nil, err
	}
	// The first reader of a file is charged for its page cache. This run keeps that charge,
	// which the kernel can reclaim, out of the figures.
	if err := e.execute(append(e.broodRun(), "/bin/true")...); err != nil {
		return nil, err
	}

	current := ours.currentFile
	const job = `for i in $(seq 990); do sleep 3 & done; sleep 1.5; cat "$0" >"$1"; wait`
	_, err = e.withTruePeak(trial{
		tool: ours.wrap(e.broodRun("--json", e.file("footprint.json"))),
		job:  []string{"/bin/sh", "-c", job, ours.file(current), e.file(current)},
	}, func(e *env, t trial) error {
		_, err := e.run(t)
		return err
	})
	if err != nil {
		return nil, err
	}
	running, err1 := readSingleNumber(e.file(current))
	peak, err2 := readSingleNumber(ours.file(ours.peakFile))
	return []figure{
		mebibytes("while all of them run", running).atMost(maxOwnCharge),
		mebibytes("the peak, from start-up to the written report", peak).atMost(maxOwnCharge),
	}, errors.Join(err1, err2)
}
