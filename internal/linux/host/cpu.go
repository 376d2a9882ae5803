package host

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/brood/brood/internal/linux/process"
)

// CPUTime is how long one CPU has run nothing since boot, in steps of 10 ms.
type CPUTime struct {
	// Idle includes waiting for the disk. Steal is what a hypervisor has given to others while the CPU had work.
	Idle, Steal time.Duration
}

// CPUTimes reads stat, and returns the times of the online CPUs by their numbers.
func (p Proc) CPUTimes() (map[int]CPUTime, error) { return parseFile(p, "stat", parseCPUTimes) }

func parseCPUTimes(stat string) (map[int]CPUTime, error) {
	const idle, iowait, steal = 4, 5, 8
	times := map[int]CPUTime{}
	for line := range strings.Lines(stat) {
		line, isCPU := strings.CutPrefix(line, "cpu")
		if !isCPU {
			break
		}
		if strings.HasPrefix(line, " ") {
			continue // It is the sum of all.
		}
		var numbers [steal + 1]uint64
		words := strings.Fields(line)
		if len(words) < len(numbers) {
			return nil, errors.New("the line of a CPU is too short")
		}
		for i := range numbers {
			var err error
			if numbers[i], err = strconv.ParseUint(words[i], 10, 48); err != nil {
				return nil, err
			}
		}
		times[int(numbers[0])] = CPUTime{
			Idle: process.FromTicks(numbers[idle] + numbers[iowait]), Steal: process.FromTicks(numbers[steal]),
		}
	}
	if len(times) == 0 {
		return nil, errors.New("it lists no CPU")
	}
	return times, nil
}
