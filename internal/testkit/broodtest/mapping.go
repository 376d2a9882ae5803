package broodtest

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// MappingBytes is the size of the mapping that [HoldMapping] fills.
const MappingBytes = 192 << 20

// HoldMapping is a helper that fills a shared anonymous mapping, and holds it
// long enough for a sample to see it.
func HoldMapping([]string) error {
	mapping, err := unix.Mmap(-1, 0, MappingBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_ANONYMOUS)
	for i := 0; i < len(mapping); i += os.Getpagesize() {
		mapping[i] = 1
	}
	time.Sleep(2 * time.Second)
	return err
}
