package action_test

import (
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/brood/brood/internal/testkit"
)

// The ways in which GitLab's runner has its shell evaluate a job's commands.
const (
	evalInPipeline = ": | eval %s"   // the default of older runners, and FF_USE_LEGACY_BASH_EVAL
	evalInSubshell = ": | (eval %s)" // FF_USE_NEW_BASH_EVAL_STRATEGY
	evalWithTrap   = "(trap 'exit 1' TERM; eval %s) < /dev/null"
)

// gitlabScript returns the text that the runner sends to its shell's stdin. The commands are
// pre_build_script, the lines of the job's script, and post_build_script.
func gitlabScript(eval string, commands []string) string {
	quote := func(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
	var body strings.Builder
	for _, command := range commands {
		title, _, _ := strings.Cut(command, "\n")
		fmt.Fprintf(&body, "echo %s\n%s\n", quote("$ "+title), command)
	}
	return "trap 'exit 1' TERM\nif (set -o pipefail) 2>/dev/null; then set -o pipefail; fi\nset -e\n" +
		fmt.Sprintf(eval, quote(body.String())) + "\nexit 0\n"
}

// An executor runs a job's commands as one of GitLab's does.
type executor func(j *job, commands []string)

// shellExecutor is that of a runner which is not root. It signals the job's process group.
func shellExecutor(j *job, commands []string) {
	runGitLabShell(j, gitlabScript(evalWithTrap, commands), terminateGroup(j), "bash")
}

// olderShExecutor is the shell executor of an older runner that is set to use sh.
func olderShExecutor(j *job, commands []string) {
	runGitLabShell(j, gitlabScript(evalInPipeline, commands), terminateGroup(j), "sh")
}

// suExecutor is the shell executor as it is usually installed: the runner is root, and changes the user with su.
// su moves the job to another process group. On TERM it signals only its own child, and kills that after 2 s.
func suExecutor(j *job, commands []string) {
	account, err := user.Lookup("nobody")
	must(j.t, err)
	uid, err := strconv.Atoi(account.Uid)
	must(j.t, err)
	must(j.t, os.Chown(j.workspace, uid, -1))
	runGitLabShell(j, gitlabScript(evalWithTrap, commands), terminateGroup(j),
		testkit.NeedProgram(j.t, "su"), "-s", "/bin/bash", "nobody", "-c", "bash")
}

func terminateGroup(j *job) func(*shell) {
	return func(s *shell) {
		must(j.t, syscall.Kill(-s.pid, syscall.SIGTERM))
		// The runner waits ten minutes for the end of the output.
		if j.giveUpOn(s); !s.abandoned {
			happensWithin(s.closed, j.outputWait)
		}
	}
}

// dockerExecutor signals all but the container's first process, from the highest PID down.
// It waits up to 6 s for each, and stops the container after 10 s.
func dockerExecutor(j *job, commands []string) {
	runGitLabShell(j, gitlabScript(evalWithTrap, commands), func(s *shell) {
		began := time.Now()
		for _, p := range slices.Backward(j.processes()) {
			if left := 10*time.Second - time.Since(began); p.PID != s.pid && left > 0 {
				terminate(p.PID, time.Now().Add(min(6*time.Second, left)))
			}
		}
		j.giveUpOn(s)
	}, "bash")
}

func runGitLabShell(j *job, script string, cancel func(*shell), argv ...string) {
	cmd := testkit.Command(j.t, argv[0], argv[1:]...)
	cmd.Stdin = strings.NewReader(script)
	j.outputWait = testkit.Timeout / 2 // The runner would wait until the job's time limit.
	j.run(cmd, cancel)
}

// runRecipe runs a .gitlab-ci.yml with one job.
func (run executor) runRecipe(j *job, recipe string) {
	var jobs map[string]struct {
		Timeout   time.Duration
		Variables struct {
			ScriptTimeout time.Duration `yaml:"RUNNER_SCRIPT_TIMEOUT"`
		}
		Script    []string
		Artifacts struct {
			When  string
			Paths []string
		}
	}
	decode(j.t, recipe, &jobs)
	for _, definition := range jobs {
		script := definition.Variables.ScriptTimeout
		if definition.Artifacts.When != "always" || script <= recipeTimeout || definition.Timeout <= script {
			j.t.Fatalf("GitLab would not upload the report of a hung job: %+v", definition)
		}
		j.reports = func() string { return j.artifacts(definition.Artifacts.Paths) }
		run(j, definition.Script)
	}
}

// runThroughSu runs a recipe whose job no signal reaches.
func runThroughSu(j *job, recipe string) {
	j.outlastsCancel = true
	executor(suExecutor).runRecipe(j, recipe)
}

// runThroughSuWithAdvice changes the recipe as docs/ci.md advises for su.
func runThroughSuWithAdvice(j *job, recipe string) {
	advice := regexp.MustCompile("`(exec setpriv .*? brood run)`").FindStringSubmatch(readRecipePage(j.t))
	if advice == nil {
		j.t.Fatal("docs/ci.md has no advice for su")
	}
	executor(suExecutor).runRecipe(j, strings.Replace(recipe, "exec brood run", advice[1], 1))
}

// gitlabSetting returns the line of the hook's header that matches, and gives the job the hook's environment.
func gitlabSetting(j *job, pattern string) []string {
	j.env = append(j.env, "CI_JOB_ID="+filepath.Base(j.workspace),
		hookSetting(j.t, "gitlab.sh", `environment = \["(.*)"\]`))
	return []string{strings.ReplaceAll(hookSetting(j.t, "gitlab.sh", pattern), "/opt/brood", j.hooks)}
}

// gitlabHooked puts the hook before a job's script.
func gitlabHooked(j *job, script ...string) []string {
	return append(gitlabSetting(j, `pre_build_script = "([^;]*)"`), script...)
}

// gitlabEnclosed hands the hook a job's script as a here-document.
func gitlabEnclosed(j *job, script ...string) []string {
	before, after := gitlabSetting(j, `pre_build_script = "(.*;.*)"`), gitlabSetting(j, `post_build_script = "(.*)"`)
	return slices.Concat(before, script, after)
}

// summaryInLog matches a summary, from its first line to its last.
var summaryInLog = regexp.MustCompile(`(?ms)^brood: .*^  Evidence .*`)

// runWithHook runs a script that sets its own trap, and ends by replacing its shell with the command.
func (run executor) runWithHook(j *job, command string) {
	j.reports = func() string { return summaryInLog.FindString(j.log()) }
	run(j, gitlabHooked(j, "trap 'echo cleaning up' EXIT", "exec "+command))
}
