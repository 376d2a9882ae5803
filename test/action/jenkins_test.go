package action_test

import (
	"regexp"
	"strings"
	"time"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/procfs"
)

var jenkinsPipeline = regexp.MustCompile(`(?s)\n\s*sh '([^'\\]+)'\n.*always \{ archiveArtifacts artifacts: '([^']+)'`)

// runOnJenkins runs a pipeline of one sh step, whose artifacts are always archived.
func runOnJenkins(j *job, recipe string) {
	parts := jenkinsPipeline.FindStringSubmatch(recipe)
	if parts == nil || strings.Count(recipe, " sh ") != 1 {
		j.t.Fatalf("this runner does not know the pipeline:\n%s", recipe)
	}
	j.reports = func() string { return j.artifacts(strings.Split(parts[2], ", ")) }
	j.run(testkit.Command(j.t, "sh", "-xe", j.write("script.sh", parts[1])), func(s *shell) {
		// Jenkins finds the step's orphans too, by a variable in their environment. It never sends KILL.
		members := j.processes()
		for _, p := range members {
			terminateTree(members, p.PID, time.Now().Add(5*time.Second))
			if j.outlastsCancel {
				break // The rest would only repeat the waits.
			}
		}
		j.giveUpOn(s)
	})
}

// terminateTree ends children before their parent. The whole tree shares one deadline.
func terminateTree(members []procfs.Stat, pid int, deadline time.Time) {
	for _, p := range members {
		if p.PPID == pid {
			terminateTree(members, p.PID, deadline)
		}
	}
	terminate(pid, deadline)
}
