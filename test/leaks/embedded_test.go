package leaks

import (
	"context"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/reap"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/findings"
	"github.com/brood/brood/internal/testkit"
)

// The home directory lies in a temp root here, where any other profile would be removed.
func TestCypressIsEndedAndItsProfileStays(t *testing.T) {
	isolate(t, func(h host) {
		h.must(syscall.Mount("tmpfs", "/home", "tmpfs", 0, ""))
		for _, home := range []string{"/home/ada", temp} {
			profile := h.mkdir(home + "/.config/Cypress")
			h.awaitTree(h.detach(h.fake("Cypress"), "--user-data-dir="+profile), 2)
			h.awaitVerdict(lenient(), findings.Leaked)
			result := h.reapAll(lenient())
			if !exists(profile) || len(result.Removals) != 1 || result.Removals[0].Removed {
				h.Errorf("want the profile left, got %s", dump(result.Removals))
			}
		}
		h.orphanBrowser(2, "--user-data-dir=/home/ada/.config/Cypress")
		h.awaitVerdict(lenient(), findings.Desktop)
	})
}

// A snap has a /tmp of its own, so the directory at its profile's path is not the one that it used.
func TestProfileOfASnapThatHasEnded(t *testing.T) {
	uid := new(uint32(os.Getuid()))
	r := new(report.Report)
	for _, executable := range []string{"/snap/firefox/7/usr/lib/firefox/firefox", "/usr/lib/firefox/firefox"} {
		program := &report.Program{Executable: executable, UID: uid}
		r.Processes = append(r.Processes, report.Process{ID: executable, Program: program, Exit: new(report.Exit)})
		r.Browsers = append(r.Browsers, report.Browser{Root: executable, Profile: new(testkit.TempDir(t))})
	}
	noSurvivors := func(context.Context) ([]agentapi.Survivor, error) { return nil, nil }
	result := reap.Cleanup{RemoveProfiles: true}.Run(t.Context(), r, noSurvivors)
	if len(result.Profiles) != 2 || result.Profiles[0].Removed || !exists(*r.Browsers[0].Profile) {
		t.Fatalf("want the snap's profile left, got %+v", result.Profiles)
	}
	host{t}.contains(result.Profiles[0].Entry().Reason, "snap")
	if other := result.Profiles[1].Entry(); strings.Contains(other.Reason, "snap") {
		t.Errorf("the other browser was no snap, got %+v", other)
	}
}

func TestNamesAndFlagsAloneAreNotABrowser(t *testing.T) {
	isolate(t, func(h host) {
		script := h.write(temp+"/script",
			"#!/bin/sh\n[ \"$1\" = --headless ] && \"$0\" -contentproc -parentPid 1 tab &\nsleep 600\n")
		h.detach(script, "--headless", "WebKitWebProcess", "--single-process", "--no-zygote")
		h.detach("sh", "-c", `"$1" 600 1 & "$2" 600 2 & wait`, "--automation",
			h.sleeper("WebKitNetworkProcess"), h.sleeper("WebKitWebProcess"))
		h.detach(h.sleeper("crashhelper"), "600")
		h.detach(h.sleeper("geckodriver"), "600")
		h.detach(h.fake("chromium"), "--children=0", "--headless", "--single-process", "--no-zygote", "--title")
		testkit.Eventually(h, "all to run", func() bool { return len(h.otherProcesses()) == 10 })
		if trees := h.browsers(); len(trees) > 0 {
			h.Errorf("want no browser, got %s", dump(trees))
		}
	})
}
