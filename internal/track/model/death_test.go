package model

import (
	"syscall"
	"testing"

	"github.com/brood/brood/internal/track/event"
)

func (w *world) kill(victim, sender event.ID) {
	w.Kill(event.Kill{At: w.tick(), Process: victim, Sent: true, Sender: event.Sender{ID: sender}})
	w.die(victim, syscall.SIGKILL)
}

func causesIn(s Snapshot) map[event.ID]Cause {
	causes := map[event.ID]Cause{}
	for _, d := range s.Deaths {
		causes[d.Process] = d.Cause
	}
	return causes
}

func TestASIGKILLIsADeathOnlyForJobsThatDidNotSendIt(t *testing.T) {
	w := newWorld()
	launcher, stranger := w.newID(), w.newID()
	outer, shell := w.launch(Spec{}, launcher, "/bin/sh")
	nested := w.spawn(shell, "/bin/brood")
	inner, root := w.launch(Spec{}, nested, "/bin/make")
	byShell, byStranger, byLauncher, byKernel, bySibling := w.fork(root), w.fork(root), w.fork(shell), w.fork(root), w.fork(root)
	w.kill(bySibling, byKernel)
	w.kill(byShell, shell)
	w.kill(byStranger, stranger)
	w.kill(byLauncher, launcher)
	w.Kill(event.Kill{At: w.tick(), Process: byKernel, Sender: event.Sender{ID: stranger}})
	w.die(byKernel, syscall.SIGKILL)

	expect(t, "the inner job's deaths", causesIn(w.close(inner)), map[event.ID]Cause{byShell: Killed, byStranger: Killed})
	expect(t, "the outer job's deaths", causesIn(w.close(outer)), map[event.ID]Cause{byStranger: Killed})
}

func TestAProcessThatEndedBeforeItsSIGKILLWasNotKilled(t *testing.T) {
	w := newWorld()
	job, root := w.launch(Spec{}, event.ID{}, "/bin/sh")
	w.Kill(event.Kill{At: w.tick(), Process: root, Sent: true, Sender: event.Sender{ID: w.newID()}})
	w.exit(root)
	expect(t, "the deaths", w.close(job).TotalDeaths, 0)
}

func TestFoldedDeathsCount(t *testing.T) {
	w := newWorld()
	job, root := w.launch(Spec{MaxProcesses: 10}, event.ID{}, "/bin/sh")
	for range 200 {
		w.exit(w.fork(root))
		w.die(w.fork(root), syscall.SIGSEGV)
	}
	s := w.close(job)
	expect(t, "all deaths and the listed ones", []int{s.TotalDeaths, len(s.Deaths)}, []int{200, 9})
}

func TestADeathHasTheMarkOfItsMoment(t *testing.T) {
	w := newWorld()
	job, root := w.launch(Spec{}, event.ID{}, "/bin/sh")
	w.mark(root, "first")
	worker := w.spawn(root, "/bin/node")
	w.mark(root, "second")
	w.die(worker, syscall.SIGABRT)
	expect(t, "the mark", *w.close(job).Deaths[0].Mark, "second")
}

func TestOnlyDaemonsOutsideTheJobAreNamed(t *testing.T) {
	const (
		gradle       = "/usr/bin/java -cp gradle-wrapper.jar org.gradle.wrapper.GradleWrapperMain test"
		gradleDaemon = "/usr/bin/java -Xmx512m -cp x.jar org.gradle.launcher.daemon.bootstrap.GradleDaemon 8.5"
	)
	for _, c := range []struct{ commands, want []string }{
		{[]string{"/bin/docker ps", "/bin/docker run"}, []string{"docker"}},
		{[]string{gradle}, []string{"gradle"}},
		{[]string{"/usr/bin/java -jar gradle/wrapper/gradle-wrapper.jar test"}, []string{"gradle"}},
		{[]string{gradle, gradleDaemon, gradle}, nil},
		{[]string{gradle + " --no-daemon"}, nil},
		{[]string{"/usr/bin/bazel-real test //..."}, []string{"bazel"}},
		{[]string{"/usr/bin/bazel test //...", "/jdk/bin/java -jar /install/A-server.jar --max_idle_secs=10"}, nil},
		{[]string{"/usr/bin/bazel version", "/bin/sccache --show-stats", "/bin/tmux ls", "/bin/tmux -V", "/bin/grep tmux new"}, nil},
		{[]string{"/bin/sccache cc -c a.c"}, []string{"sccache"}},
		{[]string{"/bin/sccache cc -c a.c", "/bin/sccache"}, nil},
		{[]string{"/bin/tmux set -g status off ; new -d"}, []string{"tmux"}},
		{[]string{"/bin/bazel help build", "/bin/bazel-lint test", gradle + " --help"}, nil},
		{[]string{"/bin/tmux -f new.conf -Lci send-keys make"}, []string{"tmux"}},
	} {
		w := newWorld()
		job, root := w.launch(Spec{}, event.ID{}, "/bin/sh")
		for _, command := range c.commands {
			w.spawn(root, command)
		}
		expect(t, c.commands[0]+": the daemons", w.close(job).DaemonClients, c.want)
	}
}

func TestALaterServerDoesNotExcuseEarlierWork(t *testing.T) {
	w := newWorld()
	job, root := w.launch(Spec{}, event.ID{}, "/bin/sh")
	w.exit(w.spawn(root, "/bin/sccache cc -c a.c"))
	w.spawn(root, "/bin/sccache")
	expect(t, "the daemons", w.close(job).DaemonClients, []string{"sccache"})
}

func TestAnotherBroodsCleanUpIsNoDeathWhateverItIsCalled(t *testing.T) {
	for name, want := range map[string]int{"brood": 1, "brood-1.2-amd64": 0} {
		w := newWorld()
		job, root := w.launch(Spec{}, event.ID{}, "/bin/sh")
		sender := event.Sender{ID: w.newID(), Name: name}
		w.Kill(event.Kill{At: w.tick(), Process: root, Sent: true, Sender: sender, FromBrood: name != "brood"})
		w.die(root, syscall.SIGKILL)
		expect(t, "the deaths by "+name, w.close(job).TotalDeaths, want)
	}
}
