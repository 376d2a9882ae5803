package cgroup

import (
	"fmt"
	"os"
	"testing"
)

func TestSharedMemoryOf(t *testing.T) {
	const meminfo = "ShmemHugePages: 1 kB\nShmem:   4 kB"
	whole := v2("/", "/cg")
	for _, c := range []struct {
		name, cgroup, mounts string
		files                files
		want                 string
	}{
		{"v2", "0::/a", whole, files{"cg/a/memory.stat": "shmem_thp 1\nshmem 7", "proc/meminfo": meminfo}, "7"},
		{"v2 no controller", "0::/a/b", whole, files{"cg/a/b/cgroup.procs": "", "cg/a/memory.stat": "shmem 8"}, "8"},
		{"v1", "4:memory:/a", v1("/", "/mem", "memory"), files{"mem/a/memory.stat": "shmem 1\ntotal_shmem 9"}, "9"},
		{"no cgroup", "0::/a", "", files{"proc/meminfo": meminfo}, "4096"},
		{"malformed meminfo", "0::/a", "", files{"proc/meminfo": "Shmem: lots kB"}, "error"},
		{"overflow", "0::/a", "", files{"proc/meminfo": "Shmem: 18014398509481984 kB"}, "error"},
		{"nothing", "0::/a", "", nil, "error"},
	} {
		bytes, err := sharedMemory.reader(makeRoot(t, c.cgroup, c.mounts, c.files), 7)()
		if got := fmt.Sprint(bytes); (err != nil) != (c.want == "error") || err == nil && got != c.want {
			t.Errorf("%s: %s, %v; want %s", c.name, got, err, c.want)
		}
	}
}

func TestARemovedCgroupIsNotReplacedByTheHost(t *testing.T) {
	root := makeRoot(t, "0::/a", v2("/", "/cg"), files{"cg/a/memory.stat": "shmem 7", "proc/meminfo": "Shmem: 4 kB"})
	read := sharedMemory.reader(root, 7)
	if err := os.RemoveAll(root + "/cg/a"); err != nil {
		t.Fatal(err)
	}
	if bytes, err := read(); err == nil {
		t.Errorf("read %d bytes", bytes)
	}
}
