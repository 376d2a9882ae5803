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
	k := newFakeKernel()
	job, driver := k.newJob("/bin/geckodriver")
	main := k.spawn(driver, "/ff/firefox -profile /tmp/p")
	helper := k.spawn(main, "/ff/crashhelper 2 9 /tmp/ 11")
	server := k.spawn(main, "/ff/firefox -contentproc -parentPid 2 1 forkserver")
	tab, extensions, rdd := k.fork(server), k.fork(server), k.fork(server)
	const tabTitle = "/ff/firefox -contentproc -isForBrowser -parentPid 2 3 tab"
	k.retitle(tab, tabTitle)
	k.retitle(extensions, tabTitle)
	k.Title(event.Title{At: k.tick(), Process: extensions, Name: "WebExtensions", Args: []byte(tabTitle)})
	k.retitle(rdd, "/ff/firefox -contentproc -parentPid 2 4 rdd")

	s := k.close(job)
	expectBrowser(t, s, browser.Firefox, map[event.ID]browser.Role{
		driver: browser.Driver, main: browser.Browser, helper: browser.Crashpad, server: browser.Zygote,
		tab: browser.Renderer, extensions: browser.Extension, rdd: browser.Utility,
	})
	expect(t, "the profile", s.Browsers[0].Profile, "/tmp/p")
}

func TestATabAmidItsTitleIsNoBrowserToItsSandboxHelper(t *testing.T) {
	const (
		executable = "/ff/firefox"
		forkServer = executable + "\x00-contentproc\x00-parentPid\x002\x001\x00forkserver\x00"
	)
	for _, torn := range []string{"", "\x00\x00\x00", executable + " -cont\x00\x00"} {
		k := newFakeKernel()
		job, main := k.newJob(executable)
		server := k.poll(event.Found{Parent: main}, executable, forkServer)
		tab := k.poll(event.Found{Parent: server, Forked: true}, executable, torn)
		k.poll(event.Found{Parent: tab, Forked: true}, executable, forkServer)
		k.retitle(tab, executable+" -contentproc -isForBrowser -parentPid 2 3 tab")

		expectBrowser(t, k.close(job), browser.Firefox, map[event.ID]browser.Role{tab: browser.Renderer})
	}
}

func TestWebKitNeedsBothItsChildren(t *testing.T) {
	k := newFakeKernel()
	job, wrapper := k.newJob("/bin/bash pw_run.sh --inspector-pipe")
	main := k.spawn(wrapper, "/pw/MiniBrowser --inspector-pipe")
	network := k.spawn(main, "/pw/WPENetworkProcess 1 9")
	expect(t, "the number of browsers", len(job.Snapshot(k.tick()).Browsers), 0)
	sandbox := k.spawn(main, "/bin/bwrap --args 20 -- /pw/WPEWebProcess 4 18")
	web := k.spawn(k.fork(sandbox), "/pw/WPEWebProcess 4 18")

	expectBrowser(t, k.close(job), browser.WebKit, map[event.ID]browser.Role{
		wrapper: browser.NoRole, main: browser.Browser, network: browser.Utility,
		sandbox: browser.Helper, web: browser.Renderer,
	})
}

func TestSingleProcessChromiumNeedsItsTitle(t *testing.T) {
	const command = "/lib/chromium --single-process --no-zygote --user-data-dir=/tmp/p"
	k := newFakeKernel()
	job, shell := k.newJob("/bin/sh")
	main, silent := k.spawn(shell, command), k.spawn(shell, command)
	k.retitle(main, command+" about:blank")

	s := k.close(job)
	expectBrowser(t, s, browser.Chromium, map[event.ID]browser.Role{main: browser.Browser, silent: browser.NoRole})
	expect(t, "the profile", s.Browsers[0].Profile, "/tmp/p")
}
