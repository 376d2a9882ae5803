package engine

import (
	"cmp"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/linux/cgroup"
	"github.com/brood/brood/internal/linux/host"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model/cpu"
)

const (
	// A job's limits are read again after pauses that double from the first to the last, since a command often
	// sets them as it starts.
	firstLimitPause, lastLimitPause = cpuWindow / 2, time.Second
	// A supply is read for each window with waits. Otherwise it covers this long, for a working job and an idle one.
	busySupplyLength, idleSupplyLength = time.Second, 10 * time.Second
	// maxCgroups bounds the cgroups that a job remembers.
	maxCgroups = 64
)

// supplyReader finds out what a job's CPUs have done. It reads nothing about any process outside the job.
type supplyReader struct {
	// affinity and cgroup are those of the members that have worked lately, as of limitsAt.
	affinity   unix.CPUSet
	cgroup     *cgroup.CPU
	limitsAt   event.Time
	limitPause time.Duration
	// cgroups is keyed by the content of /proc/PID/cgroup, since finding one among the mounts is slow.
	cgroups map[string]*cgroup.CPU

	// These are the totals at the end of the last supply.
	at        event.Time
	times     map[int]host.CPUTime
	throttled time.Duration
}

// readCPUTimes returns nil if they cannot be read.
func readCPUTimes() map[int]host.CPUTime {
	times, _ := host.Proc("/proc").CPUTimes()
	return times
}

// startSupply takes the first totals, under the limits of the job's root or its launcher.
func (j *Job) startSupply(pid int) {
	r := &j.supply
	*r = supplyReader{at: process.Now(), times: readCPUTimes(), cgroup: new(cgroup.CPU), limitPause: firstLimitPause}
	r.cgroups = map[string]*cgroup.CPU{}
	r.readLimits(j.engine.self, []event.ID{{PID: pid}}, r.at)
}

// readSupplies is called just before a window ends.
func (e *Engine) readSupplies(at event.Time, window time.Duration, wanted *Job) {
	times := sync.OnceValue(readCPUTimes)
	for _, j := range e.jobs {
		r := &j.supply
		length := time.Duration(at - r.at)
		hasWorked := cpu.IsWork(j.job.CPUDemand(), length)
		hasWaited := cpu.IsWork(j.job.CPUWait(), window)
		isDue := hasWaited || hasWorked && length >= busySupplyLength || length >= idleSupplyLength
		if length <= 0 || !isDue && j != wanted {
			continue
		}
		throttled := r.cgroup.Throttled()
		supply := cpu.Supply{Length: length, Throttled: max(throttled-r.throttled, 0)}
		r.throttled = throttled
		if time.Duration(at-r.limitsAt) >= r.limitPause && hasWorked {
			r.readLimits(e.self, j.job.WorkingMembers(r.limitsAt), at)
			r.limitPause = min(2*r.limitPause, lastLimitPause)
		}
		supply.Limit = cpu.Limit{CPUs: r.affinity.Count(), Quota: r.cgroup.Quota}
		supply.Busy, supply.Steal, supply.Known = r.usedSince(times(), length)
		r.at, r.times = at, times()
		j.job.SetSupply(supply)
	}
}

// usedSince adds up the job's CPUs.
func (r *supplyReader) usedSince(now map[int]host.CPUTime, length time.Duration) (busy, steal time.Duration, ok bool) {
	found := 0
	for number, times := range now {
		if before, wasOnline := r.times[number]; wasOnline && r.affinity.IsSet(number) {
			found++
			steal += max(times.Steal-before.Steal, 0)
			busy += length - (times.Idle - before.Idle)
		}
	}
	return max(busy-steal, 0), steal, found > 0 && found == r.affinity.Count()
}

// readLimits takes the CPUs of all the members, and the cgroup of the first. It keeps what it cannot read.
func (r *supplyReader) readLimits(self process.Self, members []event.ID, at event.Time) {
	r.limitsAt = at
	var all unix.CPUSet
	first := 0
	for _, member := range members {
		var own unix.CPUSet
		if pid := self.SystemPID(member.PID); pid == 0 || unix.SchedGetaffinity(pid, &own) != nil {
			continue
		}
		first = cmp.Or(first, member.PID)
		for i := range all {
			all[i] |= own[i]
		}
	}
	if first == 0 {
		return
	}
	r.affinity = all
	place, err := process.ReadFile("/proc/" + strconv.Itoa(first) + "/cgroup")
	if err != nil {
		return
	}
	if group := r.cgroups[string(place)]; group != nil {
		r.cgroup = group
		group.ReadQuota()
	} else {
		if len(r.cgroups) == maxCgroups {
			clear(r.cgroups)
		}
		r.cgroup = cgroup.FindCPU(first)
		r.cgroups[string(place)] = r.cgroup
	}
	r.throttled = r.cgroup.Throttled()
}
