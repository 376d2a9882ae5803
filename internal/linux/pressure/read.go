package pressure

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/linux/process"
)

// swapWindow is how long pages that are swapped in are counted.
const swapWindow = 250 * time.Millisecond

// Read reads the pressure from the proc file system at root. On a host that
// swaps it takes a quarter of a second.
func Read(ctx context.Context, root string) Reading {
	f, err := readFigures(root, func() error {
		select {
		case <-time.After(swapWindow):
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	if err != nil {
		return Reading{Unknown, err.Error()}
	}
	return f.reading()
}

func readFigures(root string, pause func() error) (f figures, err error) {
	if f.memory, err = parseFile(root, "meminfo", parseMeminfo); err != nil {
		return f, err
	}
	// Many kernels have PSI off. That can only hide pressure, never feign it.
	f.stall, err = parseFile(root, "pressure/memory", parseStall)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, unix.EOPNOTSUPP) {
		return f, err
	}
	if f.swapTotalKiB == 0 {
		return f, nil
	}
	start := time.Now()
	before, err := parseFile(root, "vmstat", parseSwapIns)
	if err != nil {
		return f, err
	}
	if err := pause(); err != nil {
		return f, err
	}
	after, err := parseFile(root, "vmstat", parseSwapIns)
	if err != nil {
		return f, err
	}
	if after < before {
		return f, errors.New("vmstat: pswpin went down")
	}
	f.swapInRate = float64(after-before) / max(time.Since(start), swapWindow).Seconds()
	return f, nil
}

func parseFile[T any](root, name string, parse func(string) (T, error)) (value T, err error) {
	content, err := process.ReadFile(filepath.Join(root, name))
	if err != nil {
		return value, err
	}
	if value, err = parse(string(content)); err != nil {
		err = fmt.Errorf("%s: %w", name, err)
	}
	return value, err
}

type memory struct{ totalKiB, availableKiB, swapTotalKiB, swapFreeKiB uint64 }

func parseMeminfo(content string) (m memory, err error) {
	for _, field := range []struct {
		key string
		kib *uint64
	}{{"MemTotal:", &m.totalKiB}, {"MemAvailable:", &m.availableKiB}, {"SwapTotal:", &m.swapTotalKiB}, {"SwapFree:", &m.swapFreeKiB}} {
		if *field.kib, err = process.KeyedNumber(content, field.key, "kB"); err != nil {
			return memory{}, err
		}
	}
	if m.totalKiB == 0 || m.availableKiB > m.totalKiB || m.swapFreeKiB > m.swapTotalKiB {
		return memory{}, errors.New("the figures contradict each other")
	}
	return m, nil
}

func parseSwapIns(content string) (uint64, error) { return process.KeyedNumber(content, "pswpin", "") }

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
