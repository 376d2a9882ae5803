package run

import (
	"io/fs"
	"os"
	"strconv"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/procfs"
)

// ownPID is brood's PID as /proc knows it. If /proc does not, it is 0, of which nothing can be read.
func ownPID() int {
	self, _ := procfs.Default().Self()
	return self
}

// outputPipes names brood's stdout and stderr as /proc does, if a reader waits for
// their end. Node.js gives its children sockets for that.
func outputPipes() []string {
	pipes := []string{}
	for i, file := range []*os.File{os.Stdout, os.Stderr} {
		if info, err := file.Stat(); err != nil || info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 {
			continue
		}
		target, err := os.Readlink("/proc/self/fd/" + strconv.Itoa(i+1))
		if err != nil {
			return nil
		}
		pipes = append(pipes, target)
	}
	return pipes
}

// currentCI reads the few variables of brood's own that name a CI job.
func currentCI() *report.CI {
	for _, ci := range []struct{ system, marker, project, job, run, commit string }{
		{"github", "GITHUB_RUN_ID", "GITHUB_REPOSITORY", "GITHUB_JOB", "GITHUB_RUN_ID", "GITHUB_SHA"},
		{"gitlab", "GITLAB_CI", "CI_PROJECT_PATH", "CI_JOB_NAME", "CI_JOB_ID", "CI_COMMIT_SHA"},
		{"jenkins", "JENKINS_URL", "JOB_NAME", "STAGE_NAME", "BUILD_NUMBER", "GIT_COMMIT"},
		{"buildkite", "BUILDKITE", "BUILDKITE_PIPELINE_SLUG", "BUILDKITE_LABEL", "BUILDKITE_BUILD_NUMBER", "BUILDKITE_COMMIT"},
		{"circleci", "CIRCLECI", "CIRCLE_PROJECT_REPONAME", "CIRCLE_JOB", "CIRCLE_BUILD_NUM", "CIRCLE_SHA1"},
	} {
		if os.Getenv(ci.marker) != "" {
			return &report.CI{
				System: ci.system, Project: os.Getenv(ci.project), Job: os.Getenv(ci.job), Run: os.Getenv(ci.run), Commit: os.Getenv(ci.commit),
			}
		}
	}
	return nil
}
