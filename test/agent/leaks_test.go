package agent_test

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report/findings"
	"github.com/brood/brood/internal/testkit"
)

// browserProfile returns a directory for a browser of alice's that may outlive the test.
func (h *host) browserProfile() string {
	profile := testkit.UserTempDir(h.t, alice)
	// This runs before the profile is removed. Every process in the namespace is the test's own.
	h.t.Cleanup(func() {
		testkit.Eventually(h.t, "the browser to end", func() bool {
			left := slices.DeleteFunc(otherPIDs(h.t), func(pid int) bool { return !isRunning(pid) })
			for _, pid := range left {
				_ = unix.Kill(pid, unix.SIGKILL)
			}
			return len(left) == 0
		})
	})
	return profile
}

func (h *host) browser(profile string) []string {
	command := []string{testkit.Chromium(h.t), "--headless", "--remote-debugging-port=0", "--user-data-dir=" + profile}
	return slices.Concat(command, testkit.OfflineFlags(alice), []string{"about:blank"})
}

// untilBrowserListens is shell code that waits until a browser has started, and so has the children that identify it.
func untilBrowserListens(profile string) string {
	return `until [ -s ` + profile + `/DevToolsActivePort ]; do sleep 0.05; done`
}

// leakBrowser runs a job of alice's that leaves a real browser behind, and returns the
// address on which its DevTools listen.
func (h *host) leakBrowser(id string) (devTools string) {
	h.t.Helper()
	profile := h.browserProfile()
	script := `brood job start --id ` + id + `
		sh -c '"$@" >/dev/null 2>&1 &' sh "$@"
		` + untilBrowserListens(profile) + `
		brood job stop --quiet --grace 0 --id ` + id + `; :`
	cmd := h.command(alice, append([]string{"sh", "-ec", script, "sh"}, h.browser(profile)...)...)
	cmd.Env = append(cmd.Env, "HOME="+profile, "TMPDIR="+profile)
	h.finish(cmd).want(0)
	port, err := os.ReadFile(filepath.Join(profile, "DevToolsActivePort"))
	must(h.t, err)
	return "127.0.0.1:" + strings.Fields(string(port))[0]
}

// awaitTree waits until `brood leaks` lists a browser of the job with this ID.
func (h *host) awaitTree(uid int, id string) (tree findings.Tree) {
	h.t.Helper()
	testkit.Eventually(h.t, "the tree of "+id, func() bool {
		trees := decode[findings.Scan](h.brood(uid, "leaks", "--json")).Trees
		i := slices.IndexFunc(trees, func(tree findings.Tree) bool {
			return len(tree.Jobs) == 1 && tree.Jobs[0].ID == id && tree.Profile != nil
		})
		if i >= 0 {
			tree = trees[i]
		}
		return i >= 0
	})
	return tree
}

// suspendTree stops each process of a job's leaked browser, and returns the tree as it then is.
func (h *host) suspendTree(id string) (tree findings.Tree) {
	h.t.Helper()
	suspended := map[process.ID]bool{}
	testkit.Eventually(h.t, "the tree of "+id+" to stop", func() bool {
		tree = h.awaitTree(root, id)
		count := len(suspended)
		for _, m := range tree.Members {
			_ = unix.Kill(m.PID, unix.SIGSTOP) // It may have ended.
			suspended[m.ID] = true
		}
		return len(suspended) == count && tree.FootprintBytes != nil && tree.Verdict == findings.Leaked
	})
	return tree
}

func TestReapWithOnlyTheListedCapabilities(t *testing.T) {
	isolate(t, func(h *host) {
		limited := func(capabilities string) []string {
			allowed := "-all,+bpf,+perfmon,+sys_ptrace,+dac_read_search" + capabilities
			return append([]string{"setpriv", "--bounding-set", allowed},
				h.agentCommand("--reap", "--reap-every", "200ms", "--pressure", "any", "--min-footprint", "1MiB")...)
		}
		h.exec(root, limited("")...).want(1, "CAP_KILL")
		h.startAs(limited(",+kill"))
		h.leakBrowser("forgotten")
		driver, err := net.Dial("tcp", h.leakBrowser("driven"))
		must(t, err)
		defer driver.Close()

		forgotten, driven := h.awaitTree(alice, "forgotten"), h.awaitTree(root, "driven")
		if owner := forgotten.Owner; owner == nil || owner.Name != "sh" || !owner.Ended || forgotten.Jobs[0].Open {
			t.Errorf("the leak has the owner %+v and the jobs %+v", owner, forgotten.Jobs)
		}
		if strings.Contains(h.brood(bob, "ps", "--json").want(0).stdout, "forgotten") {
			t.Error("bob learns of alice's job")
		}
		testkit.Eventually(t, "both decisions in the log", func() bool {
			return strings.Contains(h.log(), `"verdict":"leaked","blocked_by":["age"]`) &&
				strings.Contains(h.log(), `"verdict":"in_use"`)
		})

		// The agent computes ages from /proc/uptime. This mount, which only the test sees, makes every tree old.
		uptime := filepath.Join(h.dir, "uptime")
		must(t, os.WriteFile(uptime, []byte("900000000.00 0.00\n"), 0o644))
		must(t, unix.Mount(uptime, "/proc/uptime", "", unix.MS_BIND, ""))
		testkit.Eventually(t, "the reaper", func() bool { return strings.Contains(h.log(), `"outcome":"ended"`) })
		if slices.ContainsFunc(forgotten.Members, func(m findings.Member) bool { return m.MayBeAlive() }) ||
			!isRunning(driven.RootPID) {
			t.Errorf("want the forgotten browser ended, and the driven one alive:\n%s", h.log())
		}
		if _, err := os.Stat(*forgotten.Profile); err != nil {
			t.Errorf("the agent must not delete: %v", err)
		}
	})
}

func TestPrometheusSeesALeak(t *testing.T) {
	isolate(t, func(h *host) {
		h.start("--metrics-addr", metricsAddr)
		h.leakBrowser("forgotten")
		// The agent reuses a scan for up to a minute, so the tree must not change after the first scrape.
		footprint := float64(*h.suspendTree("forgotten").FootprintBytes)
		config := filepath.Join(h.dir, "prometheus.yml")
		must(t, os.WriteFile(config, fmt.Appendf(nil,
			"rule_files: [%q]\nscrape_configs: [{job_name: brood, scrape_interval: 2s, static_configs: [{targets: [%q]}]}]\n",
			filepath.Join(testkit.RepoRoot(t), "deploy/prometheus/alerts.yml"), metricsAddr), 0o644))
		h.launch(h.command(root, testkit.NeedProgram(t, "prometheus"), "--config.file", config,
			"--storage.tsdb.path", filepath.Join(h.dir, "tsdb"), "--web.listen-address", "127.0.0.1:9090"))

		testkit.Eventually(t, "a query to return the tree's bytes", func() bool {
			scraped := queryPrometheus("brood_leaked_bytes")
			return scraped > 0.9*footprint && scraped < 1.1*footprint
		})
		samples := h.metrics()
		for name, want := range map[string]float64{
			"brood_leaked_trees": 1, `brood_processes{role="browser"}`: 1,
			`brood_jobs_total{evidence="complete"}`: 1, "brood_job_peak_private_bytes_count": 1,
		} {
			if samples[name] != want {
				t.Errorf("%s is %v, want %v", name, samples[name], want)
			}
		}
		for _, name := range []string{
			`brood_private_bytes{role="browser"}`, `brood_exits_total{role="other"}`, "process_resident_memory_bytes",
		} {
			if samples[name] <= 0 {
				t.Errorf("%s is %v", name, samples[name])
			}
		}
	})
}

// queryPrometheus returns 0 until Prometheus has a sample.
func queryPrometheus(expression string) float64 {
	answer, err := http.Get("http://127.0.0.1:9090/api/v1/query?query=" + expression)
	if err != nil {
		return 0
	}
	defer answer.Body.Close()
	var document struct {
		Data struct{ Result []struct{ Value [2]any } }
	}
	if json.NewDecoder(answer.Body).Decode(&document) != nil || len(document.Data.Result) != 1 {
		return 0
	}
	value, _ := strconv.ParseFloat(fmt.Sprint(document.Data.Result[0].Value[1]), 64)
	return value
}

func TestShippedFilesPassTheirTools(t *testing.T) {
	isolate(t, func(h *host) {
		deploy := filepath.Join(testkit.RepoRoot(t), "deploy")
		promtool := testkit.NeedProgram(t, "promtool")
		h.exec(root, promtool, "check", "rules", deploy+"/prometheus/alerts.yml").want(0)
		h.exec(root, promtool, "test", "rules", deploy+"/prometheus/alerts_test.yml").want(0)

		// The unit needs brood in /usr/local/bin, so it is mounted there in this namespace.
		testkit.NeedProgram(t, "systemd-analyze")
		verified := h.shell(root, fmt.Sprintf(`
			cd %s; mkdir bin brood.service.d; cp %s bin/brood; mount --bind bin /usr/local/bin
			cp %s/brood.service .; cp %[3]s/brood-reap.conf brood.service.d
			systemd-analyze verify ./brood.service`, h.dir, testkit.Brood(t), deploy)).want(0)
		if strings.Contains(verified.stderr, "brood") {
			t.Error(verified.stderr)
		}
	})
}
