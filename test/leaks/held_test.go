package leaks

import (
	"fmt"
	"slices"
	"syscall"
	"testing"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report/findings"
	"github.com/brood/brood/internal/testkit"
)

// ownerCommand returns the command line of a program that starts a fake browser and waits.
func (h host) ownerCommand(flags ...string) []string {
	return append([]string{testkit.NeedProgram(h, "flock"), "--shared", temp, h.fake("fake")}, flags...)
}

// awaitHeld waits until the only tree is a held one with this root.
func (h host) awaitHeld(root int) findings.Tree {
	h.Helper()
	tree := h.awaitVerdict(lenient(), findings.Held)
	if tree.Root().PID != root {
		h.Fatalf("want the root %d, got %s", root, dump(tree))
	}
	return tree
}

func TestLeftOverOwnerHoldsItsBrowser(t *testing.T) {
	isolate(t, func(h host) {
		wrappers := []string{"timeout", "600", "sh", "-c", `"$@"; exit`, "sh"}
		root := h.detach(append(wrappers, h.ownerCommand("--headless")...)...)
		h.awaitTree(root, 5)
		tree := h.awaitVerdict(lenient(), findings.Held)
		owner := tree.Members[2]
		if !slices.Equal(tree.HeldBy, []process.ID{owner.ID}) || owner.Name != "flock" || countRole(tree, "renderer") != 1 {
			h.Fatalf("want the wrappers, the owner and its browser, got %s", dump(tree))
		}
		output, _ := h.brood(0, "leaks")
		h.contains(output, "none leaked; 1 held", "HELD", fmt.Sprintf("`kill %d`", owner.PID))
		h.reapNothing(lenient())

		opts := lenient()
		opts.Lineage = fixedLineage(agentapi.Origin{
			ID: tree.Root(), Creator: &agentapi.Creator{Ended: true}, Jobs: []agentapi.Membership{{ID: "build-7"}},
		})
		h.contains(dump(h.awaitVerdict(opts, findings.Held).Jobs), "build-7")

		h.must(syscall.Kill(owner.PID, syscall.SIGKILL))
		h.awaitVerdict(lenient(), findings.Leaked)
	})
}

func TestOwnersThatHoldNothing(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(host){
		"of a desktop browser": func(h host) { h.detach(h.ownerCommand()...) },
		"with a live parent":   func(h host) { h.must(h.command(h.ownerCommand("--headless")...).Start()) },
		"below a busy shell": func(h host) {
			h.detach(append([]string{"sh", "-c", `sleep 600 & "$@" & wait`, "sh"}, h.ownerCommand("--headless")...)...)
		},
		"as a container's command": func(h host) {
			container := []string{"unshare", "--pid", "--fork", "sh", "-c", `"$@"; exit`, "sh"}
			h.must(h.command(append(container, h.ownerCommand("--headless")...)...).Start())
		},
		"as the command of a container's init": func(h host) { h.startBelowInit(h.ownerCommand("--headless")...) },
		// As with docker exec, the owner runs in the container, and its parent is outside.
		"started in a container from outside": func(h host) {
			container := h.detach("unshare", "--pid", "--fork", "sleep", "600")
			namespace := fmt.Sprintf("--pid=/proc/%d/ns/pid_for_children", container)
			testkit.Eventually(h, "the container", func() bool { return len(h.otherProcesses()) == 2 })
			nsenter := h.command(append([]string{"nsenter", namespace}, h.ownerCommand("--headless")...)...)
			h.must(nsenter.Start())
			h.awaitBrowser()
			h.kill(nsenter)
		},
	} {
		t.Run(name, func(t *testing.T) {
			isolate(t, func(h host) {
				start(h)
				h.awaitBrowser()
				if trees := h.scan(lenient()); len(trees) > 0 {
					h.Errorf("want no tree, got %s", dump(trees))
				}
			})
		})
	}
}

func TestAnOwnerInAPipelineHoldsItsBrowser(t *testing.T) {
	isolate(t, func(h host) {
		root := h.detach(append([]string{"sh", "-c", `"$@" | tee /dev/null`, "sh"}, h.ownerCommand("--headless")...)...)
		h.awaitHeld(root)
	})
}

func TestAnOwnerBelowXvfbRunHoldsItsBrowser(t *testing.T) {
	isolate(t, func(h host) {
		h.isolateDisplays()
		xvfbRun := []string{testkit.NeedProgram(h, "xvfb-run"), "--server-num=7", "--server-args=-nolock"}
		tree := h.awaitHeld(h.detach(append(xvfbRun, h.ownerCommand("--headless")...)...))
		if !slices.ContainsFunc(tree.Members, func(m findings.Member) bool { return m.Name == "Xvfb" }) {
			h.Errorf("want the display in the tree, got %s", dump(tree))
		}
	})
}

func TestMainProcessOfAServiceHoldsNothing(t *testing.T) {
	isolate(t, func(h host) {
		runner := h.detach("sleep", "600")
		root := h.detach(h.ownerCommand("--headless")...)
		h.awaitHeld(root)

		h.joinService(root, "render.service")
		if trees := h.scan(lenient()); len(trees) > 0 {
			h.Errorf("want no tree, got %s", dump(trees))
		}

		// With an older process in it, the service is taken for a CI runner, which left the owner behind.
		h.joinService(runner, "render.service")
		h.awaitHeld(root)
	})
}
