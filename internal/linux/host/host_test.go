package host

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestDescribeAgreesWithProc(t *testing.T) {
	read := func(name string) string {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		return strings.TrimSpace(string(data))
	}
	info := Describe()
	if want := read("/proc/sys/kernel/osrelease"); info.Kernel != want {
		t.Errorf("kernel %q, want %q", info.Kernel, want)
	}
	if want := read("/proc/sys/kernel/hostname"); info.Name != want {
		t.Errorf("name %q, want %q", info.Name, want)
	}
	if len(info.BootID) != 36 || info.CPUs < 1 || info.CPUModel == "" || info.MemoryBytes == nil {
		t.Fatalf("incomplete: %+v", info)
	}
	// In a container, meminfo may show less than the machine has.
	var kib uint64
	_, err := fmt.Sscanf(read("/proc/meminfo"), "MemTotal: %d kB", &kib)
	if err != nil || *info.MemoryBytes < kib*1024 {
		t.Errorf("memory %d bytes, meminfo has %d KiB (%v)", *info.MemoryBytes, kib, err)
	}
}
