package model

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/track/event"
)

func TestABrowserHasAllThatItStartedSinceItsExec(t *testing.T) {
	w := newWorld()
	job, harness := w.launch(Spec{}, event.ID{}, "/bin/node test.js --headless")
	driver := w.spawn(harness, "/bin/chromedriver")
	wrapper := w.spawn(driver, "/bin/sh /bin/chromium-headless-shell --headless")
	main := w.spawn(wrapper, "/bin/sh /bin/chromium --headless")
	uname := w.spawn(main, "/bin/uname")
	w.exit(uname)
	w.exec(main, "/lib/chromium --headless")
	middle := w.fork(main)
	crashpad := w.spawn(middle, "/lib/chrome_crashpad_handler")
	w.exit(middle)
	zygote := w.spawn(main, "/lib/chromium --type=zygote")
	untitled, renderer, extension, gpu := w.fork(zygote), w.fork(zygote), w.fork(zygote), w.fork(zygote)
	w.retitle(renderer, "/lib/chromium --type=renderer --lang=en")
	w.retitle(extension, "/lib/chromium --type=renderer --extension-process")
	w.retitle(gpu, "/lib/chromium --type=gpu-process")
	broker := w.fork(gpu)
	w.hold(renderer, 200*mib)
	w.hold(harness, 50*mib)
	w.exit(renderer)

	s := w.close(job)
	for id, want := range map[event.ID]browser.Role{
		harness: browser.NoRole, wrapper: browser.NoRole, uname: browser.NoRole, driver: browser.Driver,
		main: browser.Browser, middle: browser.Helper, crashpad: browser.Crashpad, zygote: browser.Zygote,
		untitled: browser.Zygote, renderer: browser.Renderer, extension: browser.Extension, gpu: browser.GPU, broker: browser.Helper,
	} {
		p := processIn(t, s, id)
		expect(t, p.Program.Name+"'s role", p.Role, want)
		expect(t, p.Program.Name+"'s membership", p.Browser == main, want != browser.NoRole && want != browser.Driver)
	}
	expect(t, "the number of browsers", len(s.Browsers), 1)
	expect(t, "the browser's size", s.Browsers[0].Processes, 9)
	expect(t, "the browser's peak", s.Browsers[0].Peak.Private, 200*mib)
	expect(t, "the renderers' part of the timeline", s.Timeline[0].ByRole[browser.Renderer], 200*mib)
}

func TestTheNearestBrowserCounts(t *testing.T) {
	w := newWorld()
	job, outer := w.launch(Spec{}, event.ID{}, "/opt/electron")
	w.spawn(outer, "/opt/electron --type=zygote")
	inner := w.spawn(outer, "/lib/chromium")
	w.hold(inner, 10*mib)
	utility := w.spawn(inner, "/lib/chromium --type=utility")
	w.hold(utility, 30*mib)

	s := w.close(job)
	expect(t, "the utility's browser", processIn(t, s, utility).Browser, inner)
	expect(t, "the outer size", s.Browsers[0].Processes, 2)
	expect(t, "the inner size", s.Browsers[1].Processes, 2)
	expect(t, "the inner peak", s.Browsers[1].Peak.Private, 40*mib)
}

func TestOnlyFaultsInABrowserAndOOMKillsAreCrashes(t *testing.T) {
	w := newWorld()
	job, root := w.launch(Spec{}, event.ID{}, "/bin/sh")
	main := w.spawn(root, "/lib/chromium")
	crashes := map[event.ID]bool{}
	for signal, isCrash := range map[syscall.Signal]bool{syscall.SIGSEGV: true, syscall.SIGTRAP: true, syscall.SIGTERM: false, syscall.SIGKILL: false} {
		renderer := w.spawn(main, "/lib/chromium --type=renderer")
		w.die(renderer, signal)
		crashes[renderer] = isCrash
	}
	outsider, victim := w.fork(root), w.fork(root)
	w.die(outsider, syscall.SIGSEGV)
	w.Exit(event.Exit{Process: victim, Observed: true, Traced: true, WaitStatus: uint32(syscall.SIGKILL), OOMVictim: true})
	crashes[outsider], crashes[victim] = false, true

	s := w.close(job)
	for id, want := range crashes {
		expect(t, "a crash", processIn(t, s, id).Crashed, want)
	}
	expect(t, "the number of crashes", s.Crashed, 3)
	expect(t, "the number of OOM kills", s.OOMKilled, 1)
}

func TestAdoptionMakesNoBrowserOfInit(t *testing.T) {
	w := newWorld()
	find := func(parent event.ID, executable, title string) event.ID {
		id := w.newID()
		image := &event.Image{Executable: executable, Args: []byte(executable + " " + title), Retitled: true}
		w.Found(event.Found{At: w.tick(), Process: id, Parent: parent, Adopted: true, Image: image})
		return id
	}
	init := find(event.ID{}, "/sbin/init", "")
	orphan := find(init, "/lib/chromium", "--type=renderer")
	main := find(init, "/lib/chromium", "--headless")
	find(main, "/lib/chromium", "--type=zygote")

	for id, want := range map[event.ID]event.ID{init: {}, orphan: {}, main: main} {
		p, _ := w.Lookup(id.PID)
		expect(t, "the browser of "+p.Program.Executable, p.Browser, want)
	}
}

func TestPolledCrashpadJoinsTheBrowserThatStartedBeforeIt(t *testing.T) {
	w := newWorld()
	job, root := w.launch(Spec{}, event.ID{}, "/bin/node")
	orphan := func(executable string) event.ID {
		id := w.newID()
		w.Found(event.Found{At: w.tick(), Process: id, Ancestor: root, Image: &event.Image{Executable: executable}})
		return id
	}
	want := map[event.ID]event.ID{}
	for range 2 {
		main := w.spawn(root, "/lib/chromium")
		want[orphan("/lib/chrome_crashpad_handler")] = main
		want[orphan("/opt/app/crashpad_handler")] = event.ID{}
		w.spawn(main, "/lib/chromium --type=zygote")
		want[orphan("/lib/chrome_crashpad_handler")] = main
	}
	earlier, later := w.spawn(root, "/lib/chromium"), w.spawn(root, "/lib/chromium")
	named := orphan("/lib/chrome_crashpad_handler")
	w.spawn(later, "/lib/chromium --type=zygote")
	w.spawn(earlier, fmt.Sprint("/lib/chromium --type=zygote --crashpad-handler-pid=", named.PID))
	want[named] = earlier

	s := w.close(job)
	for handler, main := range want {
		expect(t, "a handler's browser", processIn(t, s, handler).Browser, main)
	}
}

func TestABrowserThatExecsAnotherProgramIsNoneAnyMore(t *testing.T) {
	w := newWorld()
	job, root := w.launch(Spec{}, event.ID{}, "/lib/chromium --user-data-dir=/tmp/p")
	early := w.spawn(root, "/bin/helper")
	w.hold(early, 60*mib)
	w.exit(early)
	zygote := w.spawn(root, "/lib/chromium --type=zygote")
	w.exec(root, "/bin/sh")
	later := w.spawn(root, "/bin/true")
	w.die(later, syscall.SIGSEGV)

	s := w.close(job)
	expect(t, "the root's role", processIn(t, s, root).Role, browser.NoRole)
	expect(t, "the zygote's browser", processIn(t, s, zygote).Browser, root)
	expect(t, "the number of crashes", s.Crashed, 0)
	expect(t, "the browser's profile", s.Browsers[0].Profile, "/tmp/p")
	expect(t, "its peak, from before it was recognised", s.Browsers[0].Peak.Private, 60*mib)
}

func TestATitleLeavesNoArgumentOnTheProfile(t *testing.T) {
	w := newWorld()
	job, root := w.launch(Spec{MaxProcesses: 1}, event.ID{}, "/lib/chromium")
	renderer := w.fork(root)
	w.retitle(renderer, "/lib/chromium --type=renderer --user-data-dir=/tmp/p -token SECRET")
	p, _ := w.Lookup(renderer.PID)
	expect(t, "its flags", strings.Join(p.Program.Flags, " "), "--type=renderer")

	w.hold(renderer, 30*mib)
	w.exit(renderer)
	w.exit(root)
	expect(t, "its peak once folded", w.close(job).Folded[0].RendererPeak, 30*mib)
}
