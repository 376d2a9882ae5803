package engine

import (
	"sync/atomic"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/linux/host"
	"github.com/brood/brood/internal/testkit"
)

func TestADiskThatHangsIsAskedOnlyOnce(t *testing.T) {
	var namespace unix.Stat_t
	if err := unix.Stat("/proc/self/ns/mnt", &namespace); err != nil {
		t.Fatal(err)
	}
	var searches atomic.Int32
	answer := make(chan struct{})
	finder := diskFinder{find: func(string) host.FullDisk {
		searches.Add(1)
		<-answer
		return host.FullDisk{LacksSpace: true}
	}}
	for range 3 {
		if disk := finder.findFull("/mnt/file", namespace.Ino); disk.LacksSpace || searches.Load() > 1 {
			t.Fatalf("%d searches have found %+v", searches.Load(), disk)
		}
	}
	close(answer)
	testkit.Eventually(t, "an answer", func() bool { return finder.findFull("/mnt/file", namespace.Ino).LacksSpace })
	if finder.findFull("/mnt/file", namespace.Ino+1).LacksSpace {
		t.Error("a path of another mount namespace was followed")
	}
}
