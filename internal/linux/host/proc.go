package host

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/brood/brood/internal/linux/process"
)

// Proc is the directory of a proc file system, such as "/proc". Each method reads one file once,
// and parses only the fields that it returns. A missing, repeated or malformed field is an error.
//
// github.com/prometheus/procfs is not used for these files: it has no reader for vmstat,
// and its reader for meminfo parses every line and panics on one that has no value.
type Proc string

// Memory holds the sizes of the host's RAM and swap, in bytes.
type Memory struct{ Total, Available, SwapTotal, SwapFree uint64 }

// Memory reads meminfo. It fails if the sizes contradict each other.
func (p Proc) Memory() (Memory, error) { return parseFile(p, "meminfo", parseMemory) }

// Meminfo returns one field of meminfo, such as "Shmem", in bytes.
func (p Proc) Meminfo(field string) (uint64, error) {
	return parseFile(p, "meminfo", func(content string) (uint64, error) { return parseSize(content, field) })
}

// VMStat returns one counter of vmstat, such as "oom_kill".
func (p Proc) VMStat(counter string) (uint64, error) {
	parse := func(content string) (uint64, error) { return process.KeyedNumber(content, counter, "") }
	return parseFile(p, "vmstat", parse)
}

// MemoryStall returns the percentage of the last ten seconds in which all non-idle tasks waited for
// memory. On a kernel without pressure stall information (PSI), the error matches
// [io/fs.ErrNotExist] or [errors.ErrUnsupported].
func (p Proc) MemoryStall() (float64, error) { return parseFile(p, "pressure/memory", parseStall) }

func parseFile[T any](p Proc, name string, parse func(string) (T, error)) (value T, err error) {
	content, err := process.ReadFile(string(p) + "/" + name)
	if err != nil {
		return value, err
	}
	if value, err = parse(string(content)); err != nil {
		err = fmt.Errorf("%s: %w", name, err)
	}
	return value, err
}

func parseSize(meminfo, field string) (uint64, error) {
	kib, err := process.KeyedNumber(meminfo, field+":", "kB")
	if kib > math.MaxUint64>>10 {
		return 0, fmt.Errorf("%s overflows", field)
	}
	return kib << 10, err
}

func parseMemory(meminfo string) (m Memory, err error) {
	sizes := []*uint64{&m.Total, &m.Available, &m.SwapTotal, &m.SwapFree}
	for i, field := range []string{"MemTotal", "MemAvailable", "SwapTotal", "SwapFree"} {
		if *sizes[i], err = parseSize(meminfo, field); err != nil {
			return Memory{}, err
		}
	}
	if m.Total == 0 || m.Available > m.Total || m.SwapFree > m.SwapTotal {
		return Memory{}, errors.New("the figures contradict each other")
	}
	return m, nil
}

func parseStall(content string) (float64, error) {
	words, err := process.KeyedLine(content, "full")
	if err != nil {
		return 0, err
	}
	value, ok := strings.CutPrefix(words[0], "avg10=")
	stall, err := strconv.ParseFloat(value, 64)
	if !ok || err != nil || strings.Trim(value, "0123456789.") != "" || stall > 100 {
		return 0, errors.New("full avg10 is not a percentage")
	}
	return stall, nil
}
