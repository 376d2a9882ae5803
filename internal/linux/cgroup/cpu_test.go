package cgroup

import (
	"testing"
	"time"
)

func TestCPUQuotaAndThrottling(t *testing.T) {
	whole, cpuV1 := v2("/", "/cg"), v1("/", "/cpu", "cpu,cpuacct")
	const statV2 = "usage_usec 9\nnr_throttled 3\nthrottled_usec 2000"
	tests := []struct {
		name, cgroup, mounts string
		files                files
		quota                float64
		throttled            time.Duration
	}{
		{"v2 own", "0::/a", whole, files{"cg/a/cpu.max": "150000 100000", "cg/a/cpu.stat": statV2},
			1.5, 2 * time.Millisecond},
		{"v2 ancestor", "0::/a/b", whole, files{
			"cg/a/b/cpu.max": "max 100000", "cg/a/b/cpu.stat": "throttled_usec 7", "cg/a/cpu.max": "5000 10000",
			"cg/a/cpu.stat": statV2,
		}, 0.5, 2 * time.Millisecond},
		{"the lower of two", "0::/a/b", whole, files{
			"cg/a/b/cpu.max": "100000 100000", "cg/a/b/cpu.stat": statV2, "cg/a/cpu.max": "400000 100000",
			"cg/a/cpu.stat": statV2,
		}, 1, 4 * time.Millisecond},
		{"v2 none", "0::/a", whole, files{"cg/a/cpu.max": "max 100000"}, 0, 0},
		{"above a container", "0::/", whole, files{"cg/cgroup.events": "", "cg/cpu.stat.local": "throttled_usec 3000"},
			0, 3 * time.Millisecond},
		{"v1 beside v2", "0::/u\n3:cpuset:/s\n2:cpu,cpuacct:/a", whole + v1("/", "/set", "cpuset") + cpuV1, files{
			"cpu/a/cpu.cfs_quota_us": "25000", "cpu/a/cpu.cfs_period_us": "50000", "cpu/a/cpu.stat": "throttled_time 5000",
			"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000", "cg/u/cpu.max": "1 100000",
		}, 0.5, 5 * time.Microsecond},
		{"a period of zero", "0::/a", whole, files{"cg/a/cpu.max": "5 0"}, 0, 0},
		{"not mounted", "0::/a", "", nil, 0, 0},
	}
	for _, test := range tests {
		c := findCPU(makeRoot(t, test.cgroup, test.mounts, test.files), 7)
		if c.Quota != test.quota || c.Throttled() != test.throttled {
			t.Errorf("%s: a quota of %v and %v throttled, want %v and %v",
				test.name, c.Quota, c.Throttled(), test.quota, test.throttled)
		}
	}
}
