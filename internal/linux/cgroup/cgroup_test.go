package cgroup

import (
	"os"
	"strconv"
	"testing"
	"testing/fstest"
)

type files = map[string]string

// v2 and v1 return a line of mountinfo.
func v2(root, at string) string {
	return "30 20 0:26 " + root + " " + at + " rw - cgroup2 cgroup2 rw\n"
}

func v1(root, at, controllers string) string {
	return "31 20 0:27 " + root + " " + at + " rw shared:9 - cgroup cgroup rw," + controllers + "\n"
}

// hostWith returns a root directory in which process 7 is in a cgroup.
func hostWith(cgroup, mounts string, others files) fstest.MapFS {
	root := fstest.MapFS{"proc/7/cgroup": {Data: []byte(cgroup + "\n")}, "proc/self/mountinfo": {Data: []byte(mounts)}}
	for name, content := range others {
		root[name] = &fstest.MapFile{Data: []byte(content + "\n")}
	}
	return root
}

func TestMemoryLimit(t *testing.T) {
	const noLimitV1 = "9223372036854771712"
	tests := []struct {
		name, cgroup, mounts string
		files                files
		want                 string
	}{
		{"v2 own", "0::/a/b", v2("/", "/cg"), files{"cg/a/b/memory.max": "100", "cg/a/memory.max": "200"}, "100"},
		{"v2 ancestor", "0::/a/b", v2("/", "/cg"), files{"cg/a/b/memory.max": "max", "cg/a/memory.max": "200"}, "200"},
		{"v2 leaf without the controller", "0::/a/b", v2("/", "/cg"), files{"cg/a/b/cgroup.procs": "", "cg/a/memory.max": "200"}, "200"},
		{"v2 none", "0::/a", v2("/", "/cg"), files{"cg/a/memory.max": "max", "memory.max": "1"}, "nil"},
		{"zero is a limit", "0::/a", v2("/", "/cg"), files{"cg/a/memory.max": "0"}, "0"},
		{"cgroup namespace", "0::/", v2("/", "/cg"), files{"cg/memory.max": "300"}, "300"},
		{"mounted subtree", "0::/docker/x/job", v2("/docker/x", "/cg"), files{"cg/job/memory.max": "max", "cg/memory.max": "300"}, "300"},
		{"sibling with a common prefix", "0::/docker/xy", v2("/docker/x", "/cg"), files{"cg/memory.max": "300", "cg/y/memory.max": "1"}, "nil"},
		{"outside our namespace", "0::/../other", v2("/", "/cg"), files{"cg/memory.max": "300", "other/memory.max": "1"}, "nil"},
		{"mount from above our namespace", "0::/", v2("/../..", "/cg"), files{"cg/memory.max": "300"}, "nil"},
		{"widest mount", "0::/a/b", v2("/", "/all") + v2("/a/b", "/cg"), files{"cg/memory.max": "9", "all/a/b/memory.max": "9", "all/a/memory.max": "5"}, "5"},
		{"covered mount", "0::/a", v2("/", "/cg") + v2("/a", "/cg"), files{"cg/memory.max": "7", "cg/a/memory.max": "1"}, "7"},
		{"odd names", "0::/a:b c", v2("/", `/my\040cg`), files{"my cg/a:b c/memory.max": "7"}, "7"},
		{"malformed ancestor", "0::/a/b", v2("/", "/cg"), files{"cg/a/b/memory.max": "100", "cg/a/memory.max": "lots"}, "nil"},
		{"removed cgroup", "0::/a/b (deleted)", v2("/", "/cg"), files{"cg/a/memory.max": "200"}, "nil"},
		{"not mounted", "0::/a", "", nil, "nil"},
		{"garbage", "nonsense", "nonsense\n", nil, "nil"},
		{
			"hybrid", "0::/u\n5:cpu:/c\n4:blkio,memory:/a/b", v2("/", "/unified") + v1("/", "/cpu", "cpu") + v1("/", "/mem", "blkio,memory"),
			files{"mem/a/b/memory.limit_in_bytes": noLimitV1, "mem/a/memory.limit_in_bytes": "400", "unified/u/memory.max": "1"}, "400",
		},
		{"v1 none", "4:memory:/", v1("/", "/mem", "memory"), files{"mem/memory.limit_in_bytes": noLimitV1}, "nil"},
		{
			"v1 ancestor outside the container", "4:memory:/pod/x", v1("/pod/x", "/mem", "memory"),
			files{"mem/memory.limit_in_bytes": noLimitV1, "mem/memory.stat": "cache 1\nhierarchical_memory_limit 500\nhierarchical_memsw_limit 2"}, "500",
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			root := hostWith(test.cgroup, test.mounts, test.files)
			got := "nil"
			if limit := memoryLimit(root, 7); limit != nil {
				got = strconv.FormatUint(limit.Bytes, 10)
			}
			if got != test.want {
				t.Errorf("limit %s, want %s", got, test.want)
			}
			if limit := memoryLimit(root, 8); limit != nil {
				t.Errorf("an unknown process has the limit %d", limit.Bytes)
			}
		})
	}
}

func BenchmarkMemoryLimit(b *testing.B) {
	for b.Loop() {
		MemoryLimit(os.Getpid())
	}
}
