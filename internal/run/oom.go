package run

import (
	"os"
	"strconv"
	"strings"

	"github.com/brood/brood/internal/linux/cgroup"
)

// LowerOOMScore lowers this process's OOM score as far as it is permitted to, so that the OOM killer takes other
// processes first. Children inherit the score, so it must be called after the command has started.
func LowerOOMScore() {
	// At -1000 a process is never killed, so it would hang in a cgroup that tmpfs has filled. But only that score
	// survives when the kernel kills a whole cgroup.
	lowest := -999
	if cgroup.OOMKillsGroup(ownPID()) {
		lowest = -1000
	}
	const path = "/proc/self/oom_score_adj"
	content, _ := os.ReadFile(path) // If this fails, so do the writes.
	now, _ := strconv.Atoi(strings.TrimSpace(string(content)))
	// Without privilege, a process can only go back to 0 from a score that its runner has raised.
	for _, score := range []int{lowest, 0} {
		if score >= now || os.WriteFile(path, []byte(strconv.Itoa(score)), 0) == nil {
			return
		}
	}
}
