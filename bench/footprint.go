package main

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
)

// maxOwnCharge is how many MiB brood may add to a small job's cgroup.
const maxOwnCharge = 20

// ownCharge runs brood in one memory cgroup and its job in another, so that the
// first is charged for brood alone: its heap, its maps and its threads.
func ownCharge(l *lab) (figures []figure, err error) {
	ours, err := newMemoryCgroup()
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.Remove(string(ours.cgroup))) }()
	// brood saves memory at start-up only under a limit.
	limit := map[string]string{"rss": "memory.limit_in_bytes", "anon": "memory.max"}[ours.anonKey]
	if err := os.WriteFile(ours.file(limit), []byte("1G"), 0); err != nil {
		return nil, err
	}
	// Whoever reads a file first is charged for its cache, which can be reclaimed.
	if _, _, err := l.timed(append(l.broodRun(), "/bin/true")...); err != nil {
		return nil, err
	}

	current := map[string]string{"rss": "memory.usage_in_bytes", "anon": "memory.current"}[ours.anonKey]
	const job = `for i in $(seq 990); do sleep 3 & done; sleep 1.5; cat "$0" >"$1"; wait`
	_, err = l.withTruePeak(trial{
		tool: slices.Concat(
			[]string{"/bin/sh", "-c", `echo 0 >"$0" && exec "$@"`, ours.file("cgroup.procs")},
			l.broodRun("--json", l.file("footprint.json")),
		),
		job: []string{"/bin/sh", "-c", job, ours.file(current), l.file(current)},
	}, func(l *lab, t trial) error {
		_, err := l.run(t)
		return err
	})
	if err != nil {
		return nil, err
	}
	running, err1 := readCharge(l.file(current))
	peak, err2 := readCharge(ours.file(ours.peakFile))
	return []figure{
		mebibytes("while all of them run", running).atMost(maxOwnCharge),
		mebibytes("the peak, from start-up to the written report", peak).atMost(maxOwnCharge),
	}, errors.Join(err1, err2)
}

// readCharge reads a cgroup's file that holds one number of bytes.
func readCharge(path string) (uint64, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	return strconv.ParseUint(strings.TrimSpace(string(content)), 10, 64)
}
