package bpf

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"os"
	"strconv"
	"strings"

	"github.com/cilium/ebpf"
)

const (
	// fineStepBytes is the smallest rise to a new high that causes an event.
	fineStepBytes  = 32 << 10
	defaultMaxLive = 32768
	// The buckets of defaultMaxFiles take 1 MiB of the job's limit, used or not.
	defaultMaxFiles = 65536
	// maxLossAccounts is for chosen trees, which are seldom more than one job. Losses beyond it count for every job.
	maxLossAccounts = 256
	// maxLaunches is for chosen trees, where one job at a time waits for its root. The rest is for skipped forks.
	maxLaunches = 16
)

// configure returns the embedded object, with its maps sized and its constants set for this machine.
func configure(opts Options) (*ebpf.CollectionSpec, error) {
	cpus, err := onlineCPUs()
	if err != nil {
		return nil, err
	}
	spec, err := loadBrood()
	if err != nil {
		return nil, err
	}

	spec.Maps[broodMapRing].MaxEntries = cmp.Or(opts.RingBytes, defaultRingBytes(cpus))
	spec.Maps[broodMapProcesses].MaxEntries = cmp.Or(opts.MaxLive, defaultMaxLive)
	spec.Maps[broodMapSpaces].MaxEntries = cmp.Or(opts.MaxLive, defaultMaxLive)
	spec.Maps[broodMapFiles].MaxEntries = cmp.Or(opts.MaxFiles, defaultMaxFiles)
	spec.Maps[broodMapConnections].MaxEntries = connectionEntries(opts, cpus)
	if !opts.Host {
		spec.Maps[broodMapAccountLosses].MaxEntries = maxLossAccounts
		spec.Maps[broodMapLaunches].MaxEntries = maxLaunches
	}

	page := uint64(os.Getpagesize())
	return spec, errors.Join(
		spec.Variables[broodVarFollowHost].Set(opts.Host),
		spec.Variables[broodVarFollowRuntimes].Set(opts.Docker && !opts.Host),
		spec.Variables[broodVarRingIsShared].Set(opts.Host),
		spec.Variables[broodVarRingBytes].Set(uint64(spec.Maps[broodMapRing].MaxEntries)),
		spec.Variables[broodVarCpus].Set(cpus),
		spec.Variables[broodVarNamespacesBelowProc].Set(opts.NamespacesBelowProc),
		spec.Variables[broodVarPageShift].Set(uint32(bits.TrailingZeros64(page))),
		spec.Variables[broodVarMaxMappings].Set(maxMappings()),
		spec.Variables[broodVarStep].Set(StepBytes/page),
		spec.Variables[broodVarFineStep].Set(max(fineStepBytes/page, 1)),
		// Each CPU can have one file with unsent changes, and those are at most a step together.
		spec.Variables[broodVarFileStep].Set(int64(max(StepBytes/page/uint64(max(cpus, 4)), 1))),
	)
}

// defaultRingBytes is 4 MiB for up to 8 CPUs, and doubles with them up to 32 MiB.
func defaultRingBytes(cpus uint32) uint32 {
	return 4 << 20 << min(bits.Len32((cpus-1)/8), 3)
}

// onlineCPUs returns one more than the highest online CPU. The number of possible CPUs would be far too high: virtual
// machines often have hundreds that never run.
func onlineCPUs() (uint32, error) {
	list, err := os.ReadFile("/sys/devices/system/cpu/online")
	if err != nil {
		return 0, fmt.Errorf("count CPUs: %w", err)
	}
	ranges := strings.TrimSpace(string(list))
	highest, err := strconv.ParseUint(ranges[strings.LastIndexAny(ranges, ",-")+1:], 10, 16)
	if err != nil {
		return 0, fmt.Errorf("count CPUs: %w", err)
	}
	return uint32(highest) + 1, nil
}
