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
	totals    cpuTotals
	throttled time.Duration

	// ownAffinity is brood's. If it is empty, brood counts as a neighbour.
	ownAffinity unix.CPUSet
}

// cpuTotals has the times of the host's CPUs, which are nil if they cannot be read, and brood's own CPU time.
type cpuTotals struct {
	cpus map[int]host.CPUTime
	own  time.Duration
}

func readCPUTotals() cpuTotals {
	cpus, _ := host.Proc("/proc").CPUTimes()
	return cpuTotals{cpus, process.OwnCPU()}
}

// startSupply takes the first totals, under the limits of the job's root or its launcher.
func (j *Job) startSupply(pid int) {
	r := &j.supply
	*r = supplyReader{at: process.Now(), totals: readCPUTotals(), cgroup: new(cgroup.CPU), limitPause: firstLimitPause}
	if !j.engine.opts.Embedded {
		_ = unix.SchedGetaffinity(0, &r.ownAffinity)
	}
	r.cgroups = map[string]*cgroup.CPU{}
	r.readLimits(j.engine.self, []event.ID{{PID: pid}}, r.at)
}

// readSupplies is called just before a window ends.
func (e *Engine) readSupplies(at event.Time, window time.Duration, wanted *Job) {
	totals := sync.OnceValue(readCPUTotals)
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
		r.addUse(&supply, totals())
		// A job that waits beside idle CPUs has probably got limits since they were read.
		hasIdleCPUs := supply.Busy < length*time.Duration(supply.CPUs)*3/4
		isHeldBack := j.job.CPUWait() > window/2 && hasIdleCPUs && supply.Throttled == 0
		if isHeldBack || hasWorked && time.Duration(at-r.limitsAt) >= r.limitPause {
			r.readLimits(e.self, j.job.WorkingMembers(r.limitsAt), at)
			r.limitPause = min(2*r.limitPause, lastLimitPause)
			r.addUse(&supply, totals())
		}
		r.at, r.totals = at, totals()
		j.job.SetSupply(supply)
	}
}

// addUse sets the supply's limits, and what its CPUs have done. brood's own work is no neighbour's.
func (r *supplyReader) addUse(supply *cpu.Supply, now cpuTotals) {
	var busy, steal time.Duration
	var found, shared int
	for number, times := range now.cpus {
		before, wasOnline := r.totals.cpus[number]
		if !wasOnline || !r.affinity.IsSet(number) {
			continue
		}
		found++
		steal += max(times.Steal-before.Steal, 0)
		busy += supply.Length - (times.Idle - before.Idle)
		if r.ownAffinity.IsSet(number) {
			shared++
		}
	}
	own := (now.own - r.totals.own) * time.Duration(shared) / time.Duration(max(r.ownAffinity.Count(), 1))
	supply.Limit = cpu.Limit{CPUs: r.affinity.Count(), Quota: r.cgroup.Quota}
	supply.Busy, supply.Steal = max(busy-steal-own, 0), steal
	supply.Known = found > 0 && found == supply.CPUs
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
