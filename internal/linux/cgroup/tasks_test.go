package cgroup

import (
	"math"
	"testing"
)

func TestTasksLeftInCgroup(t *testing.T) {
	for _, c := range []struct {
		name, cgroup string
		files        files
		want         int
	}{
		{"no cgroups", "", nil, math.MaxInt},
		{"no limit", "0::/a", files{"a/pids.max": "max", "a/pids.current": "7"}, math.MaxInt},
		{"v2", "0::/a", files{"a/pids.max": "30", "a/pids.current": "7"}, 23},
		{"a fuller parent", "0::/a/b",
			files{"a/b/pids.max": "30", "a/b/pids.current": "7", "a/pids.max": "99", "a/pids.current": "95"}, 4},
		{"v1", "4:memory:/m\n3:pids:/a\n0::/", files{"pids/a/pids.max": "30", "pids/a/pids.current": "7"}, 23},
		{"a container's own mount", "3:pids:/docker/abc", files{"pids/pids.max": "30", "pids/pids.current": "7"}, 23},
		{"outside the namespace", "0::/../../x", files{"pids.max": "30", "pids.current": "7"}, 23},
	} {
		all := files{"proc/self/cgroup": c.cgroup}
		for name, content := range c.files {
			all["sys/fs/cgroup/"+name] = content
		}
		if got := tasksLeftInCgroup(makeRoot(t, "", "", all)); got != c.want {
			t.Errorf("%s: %d tasks left, want %d", c.name, got, c.want)
		}
	}
}
