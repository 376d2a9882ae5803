package history

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// setup is what changes a job's figures without a change of its code. Only runs with equal setups are compared.
type setup struct {
	// workflow tells apart two of GitHub's jobs that have one ID.
	workflow string
	arch     string
	cpus     float64
	// memoryClass counts half doublings, because two runners of one size differ by what their kernels reserve.
	memoryClass int

	source string
	method report.Method
	// These say what the reports lack.
	noShared, noWaits, noContainers bool
}

func setupOf(r *report.Report) setup {
	return setup{
		workflow:     cmp.Or(r.Job.CI, &report.CI{}).Pipeline,
		arch:         r.Host.Arch,
		cpus:         *cmp.Or(r.CPU.Available, new(float64(r.Host.CPUs))),
		memoryClass:  int(math.Round(2 * math.Log2(float64(max(runnerMemory(r), 1))))),
		source:       r.Source,
		method:       r.Resolution.Memory,
		noShared:     !r.HasMemory(),
		noWaits:      r.Totals.Starved == nil,
		noContainers: r.Job.MissesContainers(),
	}
}

// runnerMemory returns 0 if it is unknown.
func runnerMemory(r *report.Report) uint64 {
	return *cmp.Or(r.Host.MemoryLimitBytes, r.Host.MemoryBytes, new(uint64))
}

// describe takes the memory of one runner with this setup.
func (s setup) describe(memory uint64) string {
	parts := []string{s.arch}
	add := func(applies bool, words string) {
		if applies {
			parts = append(parts, words)
		}
	}
	add(s.cpus == 1, "1 CPU")
	add(s.cpus != 1 && s.cpus > 0, fmt.Sprintf("%.4g CPUs", s.cpus))
	add(memory > 0, text.Bytes(memory))
	add(s.workflow != "", "in "+s.workflow)
	add(s.source == "procfs", "polled")
	add(s.source != "procfs" && s.method == report.Sampled, "sampled")
	add(s.noShared, "shared memory unknown")
	add(s.noWaits, "waits unknown")
	add(s.noContainers, "containers uncounted")
	return cmp.Or(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", "), "unknown")
}
