package cgroup

import (
	"fmt"
	"maps"
	"testing"
)

func TestAvailableMemory(t *testing.T) {
	const noLimitV1 = 9223372036854771712
	inV2 := func(dir string, limit any, used, cache int) files {
		return files{
			dir + "/memory.max": fmt.Sprint(limit), dir + "/memory.current": fmt.Sprint(used),
			dir + "/memory.stat": fmt.Sprintf("active_file %d\ninactive_file 0", cache),
		}
	}
	inV1 := func(dir string, limit, inherited, used, cache int) files {
		const stat = "hierarchical_memory_limit %d\ntotal_active_file 0\ntotal_inactive_file %d"
		return files{
			dir + "/memory.limit_in_bytes": fmt.Sprint(limit), dir + "/memory.usage_in_bytes": fmt.Sprint(used),
			dir + "/memory.stat": fmt.Sprintf(stat, inherited, cache),
		}
	}
	whole, wholeV1 := v2("/", "/cg"), v1("/", "/cg", "memory")
	for _, c := range []struct {
		name, cgroup, mounts string
		cgroups              []files
		want                 string
	}{
		{"own limit", "0::/a/b", whole, []files{inV2("cg/a/b", 400, 50, 20), inV2("cg/a", 900, 100, 0)}, "370"},
		{"fuller parent", "0::/a/b", whole, []files{inV2("cg/a/b", 400, 0, 0), inV2("cg/a", 800, 750, 50)}, "100"},
		{"fuller grandparent", "0::/a/b/c", whole,
			[]files{inV2("cg/a/b/c", 400, 0, 0), inV2("cg/a/b", "max", 0, 0), inV2("cg/a", 800, 700, 0)}, "100"},
		{"fuller child", "0::/a/b", whole, []files{inV2("cg/a/b", 400, 390, 0), inV2("cg/a", 300, 390, 200)}, "10"},
		{"over the limit", "0::/a", whole, []files{inV2("cg/a", 400, 401, 0)}, "0"},
		{"fuller host", "0::/a", whole, []files{inV2("cg/a", 4000, 0, 0)}, "1024"},
		{"no limit", "0::/a", whole, []files{{"cg/a/memory.max": "max"}}, "1024"},
		{"no cgroup", "0::/a", "", nil, "1024"},
		{"unknown use", "0::/a/b", whole, []files{inV2("cg/a/b", 400, 0, 0), {"cg/a/memory.max": "800"}}, "nil"},
		{"unknown limit", "0::/a/b", whole, []files{inV2("cg/a/b", 400, 0, 0), inV2("cg/a", "lots", 0, 0)}, "nil"},
		{"v1 fuller parent", "4:memory:/a/b", wholeV1, []files{
			inV1("cg/a/b", 400, 400, 0, 0), inV1("cg/a", 800, 800, 750, 50), inV1("cg", noLimitV1, noLimitV1, 999, 0),
		}, "100"},
		{"v1 limit outside the container", "4:memory:/pod/x/job", v1("/pod/x", "/cg", "memory"),
			[]files{inV1("cg/job", 400, 400, 0, 0), inV1("cg", noLimitV1, 500, 300, 0)}, "200"},
	} {
		tree := files{"proc/meminfo": "MemAvailable: 1 kB"}
		for _, cgroup := range c.cgroups {
			maps.Copy(tree, cgroup)
		}
		if got := show(availableMemory(makeRoot(t, c.cgroup, c.mounts, tree), 7)); got != c.want {
			t.Errorf("%s: %s, want %s", c.name, got, c.want)
		}
	}
}
