package main

import (
	"errors"
	"os"
)

// rollups are sums over smaps_rollup files, in bytes. They are read without brood's code.
// They are exact only for processes whose memory does not change meanwhile.
type rollups struct{ rss, pssAnon, swapPSS uint64 }

// readRollup reports false for a process that has ended.
func readRollup(pid string) ([]byte, bool) {
	rollup, err := os.ReadFile("/proc/" + pid + "/smaps_rollup")
	return rollup, err == nil && len(rollup) > 0
}

func (c cgroup) sumRollups() (sums rollups, err error) {
	pids, err := c.pids()
	for _, pid := range pids {
		rollup, ok := readRollup(pid)
		if !ok {
			continue
		}
		for key, sum := range map[string]*uint64{"Rss:": &sums.rss, "Pss_Anon:": &sums.pssAnon, "SwapPss:": &sums.swapPSS} {
			kib, missing := findNumber(rollup, key)
			*sum += kib << 10
			err = errors.Join(err, missing)
		}
	}
	return sums, err
}
