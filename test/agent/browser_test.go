//go:build browsers

package agent_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
	"github.com/brood/brood/internal/testkit/devtools"
)

func init() { helpers["browse"] = browseHelper }

// browseHelper opens a tab in the browser at args[0], and prints the renderers.
func browseHelper(args []string) error {
	browser, err := devtools.Launch(context.Background(), args[0])
	if err != nil {
		return err
	}
	if _, err := browser.Open(16); err != nil {
		return err
	}
	renderers, err := browser.Renderers()
	if err != nil {
		return err
	}
	fmt.Println(strings.Trim(fmt.Sprint(renderers), "[]"))
	return browser.Close()
}

func TestRealTwoUsersRunEightJobsAtOnce(t *testing.T) {
	withAgent(t, func(h *host) {
		// Each job waits, without forking, until all are open. The first two run a browser and print
		// its renderers. The others print the PID of each of their processes.
		const wait = `read go; `
		barrier, release, err := os.Pipe()
		must(t, err)
		var jobs []*broodtest.Job
		for i := range 8 {
			forks := fmt.Sprintf(`echo $$; i=0; while [ $((i += 1)) -le %d ]; do sh -c 'echo $$' & done; wait`, 20+i)
			command := []string{"sh", "-c", wait + forks}
			if i < 2 {
				browse := broodtest.Helper(t, "browse", testkit.Chromium(t))
				command = append([]string{"sh", "-c", wait + `exec "$@"`, "sh"}, browse...)
			}
			job := h.newRun(alice+i%2, []string{"--grace", "30s"}, command...)
			job.Cmd.Stdin = barrier
			jobs = append(jobs, job.Start())
		}
		testkit.Eventually(t, "eight open jobs", func() bool { return len(h.jobs(root)) == 8 })
		must(t, release.Close())

		owner := map[string]int{}
		for i, job := range jobs {
			result := job.Wait()
			if result.Status != 0 || result.Source != "bpf" || !result.Evidence.Complete || result.Totals.Leaked != 0 {
				t.Fatalf("job %d: status %d\n%s", i, result.Status, result.Stderr)
			}
			var reported []string
			for _, p := range result.Processes {
				if other, taken := owner[p.ID]; taken {
					t.Errorf("process %s is in jobs %d and %d", p.ID, other, i)
				}
				owner[p.ID] = i
				if i >= 2 || p.Role == "renderer" || p.Role == "extension" {
					reported = append(reported, strconv.Itoa(p.PID))
				}
			}
			printed := strings.Fields(result.Stdout)
			unreported := slices.ContainsFunc(printed, func(pid string) bool { return !slices.Contains(reported, pid) })
			if len(printed) == 0 || unreported ||
				i >= 2 && len(reported) != len(printed) || i < 2 && len(result.Browsers) != 1 {
				t.Errorf("job %d had %v, and its report has %v and %d browsers", i, printed, reported, len(result.Browsers))
			}
		}
		if len(h.jobs(alice)) != 4 || len(h.jobs(bob)) != 4 {
			t.Errorf("each user should list four jobs of %+v", h.jobs(root))
		}
	})
}
