package cgroup

import (
	"fmt"
	"os"
	"testing"
)

func TestMemoryLimit(t *testing.T) {
	const noLimitV1 = "9223372036854771712"
	whole := v2("/", "/cg")
	docker := v2("/docker/x", "/cg")
	tests := []struct {
		name, cgroup, mounts string
		files                files
		want                 string
	}{
		{"v2 own", "0::/a/b", whole, files{"cg/a/b/memory.max": "100", "cg/a/memory.max": "200"}, "100"},
		{"v2 ancestor", "0::/a/b", whole, files{"cg/a/b/memory.max": "max", "cg/a/memory.max": "200"}, "200"},
		{"v2 no controller", "0::/a/b", whole, files{"cg/a/b/cgroup.procs": "", "cg/a/memory.max": "200"}, "200"},
		{"v2 none", "0::/a", whole, files{"cg/a/memory.max": "max", "memory.max": "1"}, "nil"},
		{"zero is a limit", "0::/a", whole, files{"cg/a/memory.max": "0"}, "0"},
		{"cgroup namespace", "0::/", whole, files{"cg/memory.max": "300"}, "300"},
		{"subtree", "0::/docker/x/job", docker, files{"cg/job/memory.max": "max", "cg/memory.max": "300"}, "300"},
		{"common prefix", "0::/docker/xy", docker, files{"cg/memory.max": "300", "cg/y/memory.max": "1"}, "nil"},
		{"outside our namespace", "0::/../other", whole, files{"cg/memory.max": "300", "other/memory.max": "1"}, "nil"},
		{"mount from above our namespace", "0::/", v2("/../..", "/cg"), files{"cg/memory.max": "300"}, "nil"},
		{"widest mount", "0::/a/b", v2("/", "/all") + v2("/a/b", "/cg"),
			files{"cg/memory.max": "9", "all/a/b/memory.max": "9", "all/a/memory.max": "5"}, "5"},
		{"covered mount", "0::/a", whole + v2("/a", "/cg"), files{"cg/memory.max": "7", "cg/a/memory.max": "1"}, "7"},
		{"odd names", "0::/a:b c", v2("/", `/my\040cg`), files{"my cg/a:b c/memory.max": "7"}, "7"},
		{"malformed ancestor", "0::/a/b", whole, files{"cg/a/b/memory.max": "100", "cg/a/memory.max": "lots"}, "nil"},
		{"removed cgroup", "0::/a/b (deleted)", whole, files{"cg/a/memory.max": "200"}, "nil"},
		{"not mounted", "0::/a", "", nil, "nil"},
		{"garbage", "nonsense", "nonsense\n", nil, "nil"},
		{"hybrid", "0::/u\n5:cpu:/c\n4:blkio,memory:/a/b",
			v2("/", "/v2") + v1("/", "/cpu", "cpu") + v1("/", "/mem", "blkio,memory"), files{
				"mem/a/b/memory.limit_in_bytes": noLimitV1, "mem/a/memory.limit_in_bytes": "400", "v2/u/memory.max": "1",
			}, "400"},
		{"v1 none", "4:memory:/\n0::/", v1("/", "/mem", "memory") + whole,
			files{"mem/memory.limit_in_bytes": noLimitV1, "cg/memory.max": "1"}, "nil"},
		{"v1 ancestor outside the container", "4:memory:/pod/x", v1("/pod/x", "/mem", "memory"), files{
			"mem/memory.limit_in_bytes": noLimitV1,
			"mem/memory.stat":           "cache 1\nhierarchical_memory_limit 500\nhierarchical_memsw_limit 2",
		}, "500"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			root := makeRoot(t, test.cgroup, test.mounts, test.files)
			got := "nil"
			if limit := lowestLimit(memoryCgroups(root, 7)); limit != nil {
				got = fmt.Sprint(limit.Bytes)
			}
			if got != test.want {
				t.Errorf("limit %s, want %s", got, test.want)
			}
			if limit := lowestLimit(memoryCgroups(root, 8)); limit != nil {
				t.Errorf("an unknown process has the limit %d", limit.Bytes)
			}
		})
	}
}

func show(bytes *uint64) string {
	if bytes == nil {
		return "nil"
	}
	return fmt.Sprint(*bytes)
}

func TestLimitUse(t *testing.T) {
	for stat, want := range map[string]string{
		"file 30\nshmem 10\nkernel 5":                                      "20 5",
		"file 9\nshmem 10\nslab 1\nkernel_stack 2\npagetables 3\npercpu 4": "0 10",
		"file 30\nslab 1": "nil nil",
	} {
		cgroups := files{"cg/a/b/memory.max": "max", "cg/a/memory.max": "99", "cg/a/memory.stat": stat}
		root := makeRoot(t, "0::/a/b", v2("/", "/cg"), cgroups)
		if cache, kernel := lowestLimit(memoryCgroups(root, 7)).Usage(); show(cache)+" "+show(kernel) != want {
			t.Errorf("%q: %s and %s, want %s", stat, show(cache), show(kernel), want)
		}
	}
}

func BenchmarkMemoryLimit(b *testing.B) {
	for b.Loop() {
		MemoryLimit(os.Getpid())
	}
}
