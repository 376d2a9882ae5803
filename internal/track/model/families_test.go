package model

import (
	"testing"

	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/track/event"
)

func expectBrowser(t *testing.T, s Snapshot, family browser.Family, roles map[event.ID]browser.Role) {
	t.Helper()
	if len(s.Browsers) != 1 || s.Browsers[0].Family != family {
		t.Fatalf("want one browser of the family %s, got %+v", family, s.Browsers)
	}
	for id, want := range roles {
		p := processIn(t, s, id)
		expect(t, "the role of "+p.Program.Label(), p.Role.String(), want.String())
	}
}

func TestFirefoxRoles(t *testing.T) {
	w := newWorld()
	job, driver := w.launch(Spec{}, event.ID{}, "/bin/geckodriver")
	main := w.spawn(driver, "/ff/firefox -profile /tmp/p")
	helper := w.spawn(main, "/ff/crashhelper 2 9 /tmp/ 11")
	server := w.spawn(main, "/ff/firefox -contentproc -parentPid 2 1 forkserver")
	tab, extensions, rdd := w.fork(server), w.fork(server), w.fork(server)
	const tabTitle = "/ff/firefox -contentproc -isForBrowser -parentPid 2 3 tab"
	w.retitle(tab, tabTitle)
	w.retitle(extensions, tabTitle)
	w.Title(event.Title{At: w.tick(), Process: extensions, Name: "WebExtensions", Args: []byte(tabTitle)})
	w.retitle(rdd, "/ff/firefox -contentproc -parentPid 2 4 rdd")

	s := w.close(job)
	expectBrowser(t, s, browser.Firefox, map[event.ID]browser.Role{
		driver: browser.Driver, main: browser.Browser, helper: browser.Crashpad, server: browser.Zygote,
		tab: browser.Renderer, extensions: browser.Extension, rdd: browser.Utility,
	})
	expect(t, "the profile", s.Browsers[0].Profile, "/tmp/p")
}

func TestWebKitNeedsBothItsChildren(t *testing.T) {
	w := newWorld()
	job, wrapper := w.launch(Spec{}, event.ID{}, "/bin/bash pw_run.sh --inspector-pipe")
	main := w.spawn(wrapper, "/pw/MiniBrowser --inspector-pipe")
	network := w.spawn(main, "/pw/WPENetworkProcess 1 9")
	expect(t, "the number of browsers", len(job.Snapshot(w.tick()).Browsers), 0)
	sandbox := w.spawn(main, "/bin/bwrap --args 20 -- /pw/WPEWebProcess 4 18")
	web := w.spawn(w.fork(sandbox), "/pw/WPEWebProcess 4 18")

	expectBrowser(t, w.close(job), browser.WebKit, map[event.ID]browser.Role{
		wrapper: browser.NoRole, main: browser.Browser, network: browser.Utility, sandbox: browser.Helper, web: browser.Renderer,
	})
}

func TestSingleProcessChromiumNeedsItsTitle(t *testing.T) {
	const command = "/lib/chromium --single-process --no-zygote --user-data-dir=/tmp/p"
	w := newWorld()
	job, shell := w.launch(Spec{}, event.ID{}, "/bin/sh")
	main, silent := w.spawn(shell, command), w.spawn(shell, command)
	w.retitle(main, command+" about:blank")

	s := w.close(job)
	expectBrowser(t, s, browser.Chromium, map[event.ID]browser.Role{main: browser.Browser, silent: browser.NoRole})
	expect(t, "the profile", s.Browsers[0].Profile, "/tmp/p")
}
