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
	k := newFakeKernel()
	job, harness := k.newJob("/bin/node test.js --headless")
	driver := k.spawn(harness, "/bin/chromedriver")
	wrapper := k.spawn(driver, "/bin/sh /bin/chromium-headless-shell --headless")
	main := k.spawn(wrapper, "/bin/sh /bin/chromium --headless")
	uname := k.spawn(main, "/bin/uname")
	k.exit(uname)
	k.exec(main, "/lib/chromium --headless")
	middle := k.fork(main)
	crashpad := k.spawn(middle, "/lib/chrome_crashpad_handler")
	k.exit(middle)
	zygote := k.spawn(main, "/lib/chromium --type=zygote")
	untitled, renderer, extension, gpu := k.fork(zygote), k.fork(zygote), k.fork(zygote), k.fork(zygote)
	k.retitle(renderer, "/lib/chromium --type=renderer --lang=en")
	k.retitle(extension, "/lib/chromium --type=renderer --extension-process")
	k.retitle(gpu, "/lib/chromium --type=gpu-process")
	broker := k.fork(gpu)
	k.resize(renderer, 200*mib)
	k.resize(harness, 50*mib)
	k.exit(renderer)

	s := k.close(job)
	for id, want := range map[event.ID]browser.Role{
		harness: browser.NoRole, wrapper: browser.NoRole, uname: browser.NoRole, driver: browser.Driver,
		main: browser.Browser, middle: browser.Helper, crashpad: browser.Crashpad, zygote: browser.Zygote,
		untitled: browser.Zygote, renderer: browser.Renderer, extension: browser.Extension,
		gpu: browser.GPU, broker: browser.Helper,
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
	k := newFakeKernel()
	job, outer := k.newJob("/opt/electron")
	k.spawn(outer, "/opt/electron --type=zygote")
	inner := k.spawn(outer, "/lib/chromium")
	k.resize(inner, 10*mib)
	utility := k.spawn(inner, "/lib/chromium --type=utility")
	k.resize(utility, 30*mib)

	s := k.close(job)
	expect(t, "the utility's browser", processIn(t, s, utility).Browser, inner)
	expect(t, "the outer size", s.Browsers[0].Processes, 2)
	expect(t, "the inner size", s.Browsers[1].Processes, 2)
	expect(t, "the inner peak", s.Browsers[1].Peak.Private, 40*mib)
}

func TestOnlyFaultsInABrowserAndOOMKillsAreCrashes(t *testing.T) {
	k := newFakeKernel()
	job, root := k.newJob("/bin/sh")
	main := k.spawn(root, "/lib/chromium")
	crashes := map[event.ID]bool{}
	for signal, isCrash := range map[syscall.Signal]bool{
		syscall.SIGSEGV: true, syscall.SIGTRAP: true, syscall.SIGTERM: false, syscall.SIGKILL: false,
	} {
		renderer := k.spawn(main, "/lib/chromium --type=renderer")
		k.die(renderer, signal)
		crashes[renderer] = isCrash
	}
	outsider, victim := k.fork(root), k.fork(root)
	k.die(outsider, syscall.SIGSEGV)
	k.Exit(event.Exit{Process: victim, Observed: true, Traced: true, WaitStatus: uint32(syscall.SIGKILL), OOMVictim: true})
	crashes[outsider], crashes[victim] = false, true

	s := k.close(job)
	for id, want := range crashes {
		expect(t, "a crash", processIn(t, s, id).Crashed, want)
	}
	expect(t, "the number of crashes", s.Crashed, 3)
	expect(t, "the number of OOM kills", s.OOMKilled, 1)
}

func TestAnAdoptedOrphanDoesNotMakeInitABrowser(t *testing.T) {
	k := newFakeKernel()
	find := func(parent event.ID, executable, title string) event.ID {
		id := k.newID()
		image := &event.Image{Executable: executable, Args: []byte(executable + " " + title), Retitled: true}
		k.Found(event.Found{At: k.tick(), Process: id, Parent: parent, Adopted: true, Image: image})
		return id
	}
	init := find(event.ID{}, "/sbin/init", "")
	orphan := find(init, "/lib/chromium", "--type=renderer")
	main := find(init, "/lib/chromium", "--headless")
	find(main, "/lib/chromium", "--type=zygote")

	for id, want := range map[event.ID]event.ID{init: {}, orphan: {}, main: main} {
		p, _ := k.Lookup(id.PID)
		expect(t, "the browser of "+p.Program.Executable, p.Browser, want)
	}
}

// poll reports a new process with the command line that /proc shows.
func (k *fakeKernel) poll(e event.Found, executable, args string) event.ID {
	e.At, e.Process = k.tick(), k.newID()
	e.Image = &event.Image{Executable: executable, Args: []byte(args), Retitled: true}
	k.Found(e)
	return e.Process
}

func TestAPollAmidANewTitleMakesNoSecondBrowser(t *testing.T) {
	const executable = "/lib/chromium"
	for name, torn := range map[string]string{
		"cleared":      "\x00\x00\x00\x00",
		"half cleared": "\x00\x00gote\x00--no-sandbox\x00",
		"half written": executable + " --ty\x00\x00",
	} {
		k := newFakeKernel()
		job, main := k.newJob(executable)
		find := func(parent event.ID, args string) event.ID {
			return k.poll(event.Found{Parent: parent}, executable, args)
		}
		find(main, executable+" --type=zygote")
		zygote := find(main, torn)
		k.retitle(zygote, executable+" --type=zygote")
		find(zygote, executable+" --type=gpu-process")

		s := k.close(job)
		expect(t, name+": the number of browsers", len(s.Browsers), 1)
		expect(t, name+": the role", processIn(t, s, zygote).Role, browser.Zygote)
	}
}

func TestPolledCrashpadJoinsTheBrowserThatStartedBeforeIt(t *testing.T) {
	k := newFakeKernel()
	job, root := k.newJob("/bin/node")
	orphan := func(executable string) event.ID {
		id := k.newID()
		k.Found(event.Found{At: k.tick(), Process: id, Ancestor: root, Image: &event.Image{Executable: executable}})
		return id
	}
	want := map[event.ID]event.ID{}
	for range 2 {
		main := k.spawn(root, "/lib/chromium")
		want[orphan("/lib/chrome_crashpad_handler")] = main
		want[orphan("/opt/app/crashpad_handler")] = event.ID{}
		k.spawn(main, "/lib/chromium --type=zygote")
		want[orphan("/lib/chrome_crashpad_handler")] = main
	}
	earlier, later := k.spawn(root, "/lib/chromium"), k.spawn(root, "/lib/chromium")
	named := orphan("/lib/chrome_crashpad_handler")
	k.spawn(later, "/lib/chromium --type=zygote")
	k.spawn(earlier, fmt.Sprint("/lib/chromium --type=zygote --crashpad-handler-pid=", named.PID))
	want[named] = earlier

	s := k.close(job)
	for handler, main := range want {
		expect(t, "a handler's browser", processIn(t, s, handler).Browser, main)
	}
}

func TestABrowserThatExecsAnotherProgramStopsBeingABrowser(t *testing.T) {
	k := newFakeKernel()
	job, root := k.newJob("/lib/chromium --user-data-dir=/tmp/p")
	early := k.spawn(root, "/bin/helper")
	k.resize(early, 60*mib)
	k.exit(early)
	zygote := k.spawn(root, "/lib/chromium --type=zygote")
	k.exec(root, "/bin/sh")
	later := k.spawn(root, "/bin/true")
	k.die(later, syscall.SIGSEGV)

	s := k.close(job)
	expect(t, "the root's role", processIn(t, s, root).Role, browser.NoRole)
	expect(t, "the zygote's browser", processIn(t, s, zygote).Browser, root)
	expect(t, "the number of crashes", s.Crashed, 0)
	expect(t, "the browser's profile", s.Browsers[0].Profile, "/tmp/p")
	expect(t, "its peak, from before it was recognised", s.Browsers[0].Peak.Private, 60*mib)
}

func TestATitleLeavesNoArgumentOnTheProfile(t *testing.T) {
	k := newFakeKernel()
	job, root := k.launch(Spec{MaxProcesses: 1}, event.ID{}, "/lib/chromium")
	renderer := k.fork(root)
	k.retitle(renderer, "/lib/chromium --type=renderer --user-data-dir=/tmp/p -token SECRET")
	p, _ := k.Lookup(renderer.PID)
	expect(t, "its flags", strings.Join(p.Program.Flags, " "), "--type=renderer")

	k.resize(renderer, 30*mib)
	k.exit(renderer)
	k.exit(root)
	expect(t, "its peak once folded", k.close(job).Folded[0].RendererPeak, 30*mib)
}
