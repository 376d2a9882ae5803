package cgroup

import (
	"fmt"
	"testing"
)

func TestSharedMemoryOf(t *testing.T) {
	const meminfo = "ShmemHugePages: 1 kB\nShmem:   4 kB"
	for _, c := range []struct {
		name, cgroup, mounts string
		files                files
		want                 string
	}{
		{"v2", "0::/a", v2("/", "/cg"), files{"cg/a/memory.stat": "shmem_thp 1\nshmem 7", "proc/meminfo": meminfo}, "7"},
		{"v2 without the controller", "0::/a/b", v2("/", "/cg"), files{"cg/a/b/cgroup.procs": "", "cg/a/memory.stat": "shmem 8"}, "8"},
		{"v1", "4:memory:/a", v1("/", "/mem", "memory"), files{"mem/a/memory.stat": "shmem 1\ntotal_shmem 9"}, "9"},
		{"no cgroup", "0::/a", "", files{"proc/meminfo": meminfo}, "4096"},
		{"a malformed host", "0::/a", "", files{"proc/meminfo": "Shmem: lots kB"}, "error"},
		{"nothing", "0::/a", "", nil, "error"},
	} {
		bytes, err := sharedKind.reader(hostWith(c.cgroup, c.mounts, c.files), 7)()
		if got := fmt.Sprint(bytes); (err != nil) != (c.want == "error") || err == nil && got != c.want {
			t.Errorf("%s: %s, %v; want %s", c.name, got, err, c.want)
		}
	}
}

func TestARemovedCgroupIsNotReplacedByTheHost(t *testing.T) {
	root := hostWith("0::/a", v2("/", "/cg"), files{"cg/a/memory.stat": "shmem 7", "proc/meminfo": "Shmem: 4 kB"})
	read := sharedKind.reader(root, 7)
	delete(root, "cg/a/memory.stat")
	if bytes, err := read(); err == nil {
		t.Errorf("read %d bytes", bytes)
	}
}

func TestLimitUse(t *testing.T) {
	show := func(figure *uint64) string {
		if figure == nil {
			return "nil"
		}
		return fmt.Sprint(*figure)
	}
	for stat, want := range map[string]string{
		"file 30\nshmem 10\nkernel 5":                                      "20 5",
		"file 9\nshmem 10\nslab 1\nkernel_stack 2\npagetables 3\npercpu 4": "0 10",
		"file 30\nslab 1": "nil nil",
	} {
		root := hostWith("0::/a/b", v2("/", "/cg"), files{"cg/a/b/memory.max": "max", "cg/a/memory.max": "99", "cg/a/memory.stat": stat})
		if cache, kernel := memoryLimit(root, 7).Use(); show(cache)+" "+show(kernel) != want {
			t.Errorf("%q: %s and %s, want %s", stat, show(cache), show(kernel), want)
		}
	}
}
