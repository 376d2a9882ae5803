package run

import (
	"os"
	"strconv"
	"strings"

	"github.com/brood/brood/internal/linux/cgroup"
)

// DieLast has the OOM killer take every other process first, as far as this one
// may ask for that. Children inherit it, so the command must have started.
func DieLast() {
	// At -1000 a process is never killed, and would hang in a cgroup that tmpfs has
	// filled. But nothing less survives where the kernel kills a whole cgroup.
	lowest := -999
	if cgroup.KillsWholeCgroup(ownPID()) {
		lowest = -1000
	}
	const path = "/proc/self/oom_score_adj"
	content, _ := os.ReadFile(path) // Without it, the writes fail too.
	now, _ := strconv.Atoi(strings.TrimSpace(string(content)))
	// Without privilege, a process can only undo what a runner has added.
	for _, score := range []int{lowest, 0} {
		if score >= now || os.WriteFile(path, []byte(strconv.Itoa(score)), 0) == nil {
			return
		}
	}
}
