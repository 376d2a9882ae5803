package model

import (
	"syscall"
	"testing"

	"github.com/brood/brood/internal/track/event"
)

func TestWhoGetsAContainer(t *testing.T) {
	for name, c := range map[string]struct {
		play func(w *dockerWorld, client, outsider event.ID)
		want []string
	}{
		"by its ID":       {func(w *dockerWorld, client, _ event.ID) { w.start(client, first, first, 0) }, []string{"a1:1"}},
		"by its short ID": {func(w *dockerWorld, client, _ event.ID) { w.start(client, first[:12], first, 0) }, []string{"a1:1"}},
		"by a name that an outsider gave and changed": {func(w *dockerWorld, client, outsider event.ID) {
			w.create(outsider, "db", first)
			w.post(outsider, "/containers/db/rename?name=old").reply(204)
			w.create(outsider, "db", second)
			x := w.askStart(client, "db")
			w.run(first, 0)
			w.run(second, 0)
			x.reply(204)
		}, []string{"b2:1"}},
		"an unknown name is not guessed": {func(w *dockerWorld, client, _ event.ID) { w.start(client, "a1", first, 0) }, []string{doubted(NotFound)}},
		"beside an outsider's": {func(w *dockerWorld, client, outsider event.ID) {
			ours, theirs := w.askStart(client, first), w.askStart(outsider, second)
			w.run(second, 0)
			w.run(first, 0)
			ours.reply(204)
			theirs.reply(204)
		}, []string{"a1:1"}},
		"the loser of a race": {func(w *dockerWorld, client, outsider event.ID) {
			ours := w.askStart(client, first)
			w.start(outsider, first, first, 0)
			ours.reply(304)
		}, nil},
		"refused": {func(w *dockerWorld, client, _ event.ID) {
			x := w.askStart(client, first)
			w.exit(w.prepare(w.shim, "create --pid-file init.pid "+first))
			x.reply(400)
		}, nil},
		"born before the request": {func(w *dockerWorld, client, _ event.ID) {
			w.run(first, 0)
			w.askStart(client, first).reply(204)
		}, []string{doubted(NotFound)}},
		"a member's own socket": {func(w *dockerWorld, client, _ event.ID) {
			x := w.askStart(client, first)
			w.run(first, 0)
			x.answerAs(w.spawn(client, "/usr/bin/socat"), 0, 204)
		}, nil},
		"an outsider's socket": {func(w *dockerWorld, client, outsider event.ID) {
			x := w.askStart(client, first)
			w.run(first, 0)
			x.answerAs(outsider, 0, 204)
		}, []string{doubted(NoEngine)}},
		"another user's dockerd": {func(w *dockerWorld, client, _ event.ID) {
			x := w.askStart(client, first)
			w.run(first, 0)
			x.answerAs(w.spawn(client, "/tmp/dockerd"), 1000, 204)
		}, []string{doubted(NotFound)}},
		"the dockerd of a container's root": {func(w *dockerWorld, client, _ event.ID) {
			x, impostor := w.askStart(client, first), w.newID()
			w.Fork(event.Fork{Process: impostor, Nesting: &event.Nesting{Init: impostor, PID: 1}})
			w.exec(impostor, "/tmp/dockerd")
			w.run(first, 0)
			x.answerAs(impostor, 0, 204)
		}, []string{doubted(NotFound)}},
		"an engine out of sight": {func(w *dockerWorld, client, _ event.ID) {
			w.askStart(client, first).answerAs(event.ID{}, 0, 204)
		}, []string{doubted(EngineOutOfSight)}},
		"split": {func(w *dockerWorld, client, _ event.ID) {
			x := w.write(client, "POST /containers/"+first)
			w.run(first, 0)
			x.reply(204)
		}, []string{doubted(Unreadable)}},
		"behind another request": {func(w *dockerWorld, client, _ event.ID) {
			x := w.write(client, "GET /_ping HTTP/1.1\r\n")
			x.reply(200)
			w.run(first, 0)
			x.reply(204)
		}, []string{doubted(Unreadable)}},
		"never answered": {func(w *dockerWorld, client, _ event.ID) {
			w.askStart(client, first)
			w.run(first, 0)
		}, []string{doubted(Unanswered)}},
		"pushed out by a flood": {func(w *dockerWorld, client, outsider event.ID) {
			w.askStart(client, first)
			for range maxRequests {
				w.askStart(outsider, second)
			}
		}, []string{doubted(Unanswered)}},
		"a build":         {func(w *dockerWorld, client, _ event.ID) { w.post(client, "/build").reply(200) }, []string{doubted(Built)}},
		"a stream's data": {func(w *dockerWorld, client, _ event.ID) { w.write(client, "typed into a terminal") }, nil},
		"an exec that streams, beside another": {func(w *dockerWorld, client, outsider event.ID) {
			w.post(client, "/exec/"+execID+"/start").reply(101)
			w.post(outsider, "/exec/"+second+"/start").reply(101)
			w.fork(w.runExec(first, second, 0))
			w.runExec(first, execID, 0)
		}, []string{"a1:1"}},
		"an exec that two have started": {func(w *dockerWorld, client, outsider event.ID) {
			w.post(client, "/exec/"+execID+"/start").reply(101)
			w.post(outsider, "/exec/"+execID+"/start").reply(101)
			w.runExec(first, execID, 0)
		}, []string{doubted(NotFound)}},
		"a health check, but not an outsider's exec": {func(w *dockerWorld, client, outsider event.ID) {
			w.start(client, first, first, 0)
			w.runExec(first, execID, 0)
			w.post(outsider, "/exec/"+second+"/start").reply(101)
			w.fork(w.runExec(first, second, 0))
		}, []string{"a1:2"}},
		"a restart by policy": {func(w *dockerWorld, client, _ event.ID) {
			w.exit(w.start(client, first, first, 0))
			w.run(first, 0)
		}, []string{"a1:2"}},
		"a restart by policy, as an outsider is refused": {func(w *dockerWorld, client, outsider event.ID) {
			w.exit(w.start(client, first, first, 0))
			x := w.askStart(outsider, first)
			w.run(first, 0)
			x.reply(304)
		}, []string{"a1:2"}},
		"a runtime that leaves no process": {func(w *dockerWorld, client, _ event.ID) {
			x := w.askStart(client, first)
			w.exit(w.prepare(w.shim, "create --pid-file init.pid "+first))
			x.reply(204)
		}, []string{"a1:0", doubted(NotFound)}},
		"started again by an outsider": {func(w *dockerWorld, client, outsider event.ID) {
			w.exit(w.start(client, first, first, 0))
			w.exit(w.start(outsider, first, first, 0))
			w.run(first, 0)
		}, []string{"a1:1"}},
		"restarted by an outsider while it runs": {func(w *dockerWorld, client, outsider event.ID) {
			server := w.start(client, first, first, 0)
			x := w.post(outsider, "/containers/"+first+"/restart")
			w.exit(server)
			w.run(first, 0)
			x.reply(204)
		}, []string{"a1:2"}},
		"restarted by an outsider after its end, and then by the job": {func(w *dockerWorld, client, outsider event.ID) {
			w.exit(w.start(client, first, first, 0))
			w.exit(w.restart(outsider, first))
			w.restart(client, first)
		}, []string{"a1:1", doubted(Restarted)}},
		"restarted by the job after its end": {func(w *dockerWorld, client, _ event.ID) {
			w.exit(w.start(client, first, first, 0))
			w.restart(client, first)
		}, []string{"a1:2"}},
		"a restart by policy, beside a start by a known name": {func(w *dockerWorld, client, outsider event.ID) {
			w.exit(w.start(client, first, first, 0))
			w.create(outsider, "other", second)
			w.askStart(outsider, "other")
			w.run(first, 0)
		}, []string{"a1:2"}},
		"started again by a name that may be its": {func(w *dockerWorld, client, outsider event.ID) {
			w.exit(w.start(client, first, first, 0))
			w.start(outsider, "tender_edison", first, 0)
		}, []string{"a1:1", doubted(Contested)}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newDockerWorld()
			job, client := w.job()
			c.play(w, client, w.spawn(event.ID{}, "/usr/bin/docker ps"))
			s := w.close(job)
			expect(t, "the outcome", outcome(s), c.want)
			inContainers := 0
			for _, p := range s.Processes {
				if (p.Container != nil) != (p.Program.Name == "server") {
					t.Errorf("%s is a member, in the container %v", p.Program.Name, p.Container)
				} else if p.Container != nil {
					inContainers++
				}
			}
			for _, c := range s.ContainerList {
				inContainers -= c.Processes
			}
			expect(t, "the difference of members and counts", inContainers, 0)
			expect(t, "what is left of the requests", len(w.docker.requests), 0)
		})
	}
}

func TestAContainerThatEndsBeforeTheAnswerCounts(t *testing.T) {
	w := newDockerWorld()
	job, client := w.job()
	w.hold(client, 10*mib)
	x := w.askStart(client, first)
	server := w.run(first, 30*mib)
	child := w.spawn(server, "/bin/worker")
	w.hold(child, 20*mib)
	w.die(child, syscall.SIGSEGV)
	w.exit(server)
	x.reply(204)
	s := w.close(job)

	expect(t, "the job's peak", s.Peak.Memory, 60*mib)
	expect(t, "the container's peak", s.ContainerList[0].Peak.Memory, 50*mib)
	expect(t, "the count of processes", s.Total, 4)
	expect(t, "the deaths", s.Deaths, []Death{{Process: child, Cause: Fault}})
	expect(t, "the count of deaths", s.TotalDeaths, 1)
	expect(t, "the child's parent", processIn(t, s, child).Parent, server)
	if p := processIn(t, s, server); p.Parent != client || !p.ParentInferred || s.ContainerList[0].Client != client {
		t.Errorf("the container hangs from %v, inferred: %v", p.Parent, p.ParentInferred)
	}
}

func TestWhatComesBeforeTheAnswerIsNotLost(t *testing.T) {
	w := newDockerWorld()
	job, client := w.launch(Spec{Containers: true, FullArgv: true}, event.ID{}, "/usr/bin/curl")
	x := w.askStart(client, first)
	server := w.run(first, 0)
	w.Loss(event.Loss{Cause: event.RingFull, Count: 3, Account: server})
	x.reply(204)
	s := w.close(job)
	expect(t, "the losses", s.Losses[event.RingFull], 3)
	expect(t, "the command line", processIn(t, s, server).Program.Argv, []string{"/bin/server"})
}

func TestAContainerJoinsEverySumAndLeavesItAgain(t *testing.T) {
	w := newDockerWorld()
	job, client := w.job()
	w.mark(client, "checkout")
	server := w.start(client, first, first, 30*mib)
	w.hold(server, 80*mib)
	expect(t, "the job's memory", job.Memory(), 80*mib)
	w.exit(server)
	expect(t, "the job's memory afterwards", job.Memory(), 0)
	s := w.close(job)
	expect(t, "the mark's peak", s.Marks[0].Peak.Memory, 80*mib)
	expect(t, "the container's peak", s.ContainerList[0].Peak.Memory, 80*mib)
}

func TestAContainerIsALeakBeforeItsCommandRuns(t *testing.T) {
	w := newDockerWorld()
	job, client := w.job()
	x := w.askStart(client, first)
	init := w.prepare(w.shim, "create --pid-file init.pid "+first)
	x.reply(204)
	if s := w.close(job); !s.ContainerList[0].Leaked || !processIn(t, s, init).Leaked {
		t.Errorf("got %+v", s.ContainerList)
	}
}

func TestWhichContainersLeak(t *testing.T) {
	for name, c := range map[string]struct {
		play func(w *dockerWorld, client event.ID)
		keep []string
		want bool
	}{
		"started":         {func(w *dockerWorld, client event.ID) { w.start(client, "db", first, 0) }, []string{"web"}, true},
		"kept by name":    {func(w *dockerWorld, client event.ID) { w.start(client, "db", first, 0) }, []string{"db"}, false},
		"kept by ID":      {func(w *dockerWorld, client event.ID) { w.start(client, "db", first, 0) }, []string{first[:12]}, false},
		"kept by program": {func(w *dockerWorld, client event.ID) { w.start(client, "db", first, 0) }, []string{"server"}, false},
		"kept by client":  {func(w *dockerWorld, client event.ID) { w.start(client, "db", first, 0) }, []string{"curl"}, false},
		"ended":           {func(w *dockerWorld, client event.ID) { w.exit(w.start(client, "db", first, 0)) }, nil, false},
		"exec'd into": {func(w *dockerWorld, client event.ID) {
			w.post(client, "/exec/"+execID+"/start").reply(101)
			w.runExec(first, execID, 0)
		}, nil, false},
		"with a health check under way": {func(w *dockerWorld, client event.ID) {
			w.start(client, "db", first, 0)
			w.runExec(first, execID, 0)
		}, nil, true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newDockerWorld()
			job, client := w.job()
			w.create(client, "db", first)
			c.play(w, client)
			s := w.close(job, c.keep...)
			expect(t, "leaked", s.ContainerList[0].Leaked, c.want)
			expect(t, "kept", s.ContainerList[0].Kept, c.keep != nil && !c.want)
			if c.want {
				expect(t, "the leaks, the job's own and the container", len(LeaksAmong(s.Survivors)), 2)
			}
		})
	}
}

func TestAKillThatTheJobAskedForIsNoDeath(t *testing.T) {
	w := newDockerWorld()
	job, client := w.job()
	w.create(client, "db", second)
	asked, unasked := w.start(client, first, first, 0), w.start(client, second, second, 0)
	w.post(client, "/containers/"+second+"/kill?signal=HUP").reply(204)
	w.post(client, "/containers/"+first[:4]+"/kill")
	for _, p := range []event.ID{asked, unasked} {
		w.Kill(event.Kill{Process: p, Sent: true, Sender: event.Sender{ID: w.shim}})
		w.die(p, syscall.SIGKILL)
	}
	if deaths := w.close(job).Deaths; len(deaths) != 1 || deaths[0].Process != unasked {
		t.Errorf("got %+v", deaths)
	}
}

func TestOnlyJobsThatAskedGetTheContainer(t *testing.T) {
	w := newDockerWorld()
	outer, root := w.launch(Spec{}, event.ID{}, "/bin/sh")
	inner, client := w.launch(Spec{Containers: true}, root, "/usr/bin/docker run test")
	w.start(client, first, first, 50*mib)
	later := w.Adopt(Spec{Containers: true}, root, w.tick())
	w.exit(client)

	s := w.close(inner)
	expect(t, "the inner job's outcome", outcome(s), []string{"a1:1"})
	expect(t, "the inner job's daemons", s.DaemonClients, nil)
	s = w.close(outer)
	expect(t, "the outer job's outcome", outcome(s), []string{doubted(NotFollowed)})
	expect(t, "the outer job's daemons", s.DaemonClients, []string{"docker"})
	expect(t, "the outer job's peak", s.Peak.Memory, 0)
	expect(t, "the peak of a job that began later", w.close(later).Peak.Memory, 0)
}

func TestADockerThatUsesNoSocketIsUncounted(t *testing.T) {
	w := newDockerWorld()
	job, client := w.job()
	w.exit(w.spawn(client, "/usr/bin/docker --version"))
	expect(t, "the daemons after a question", job.Snapshot(w.tick()).DaemonClients, nil)
	w.exit(w.spawn(client, "/usr/bin/docker --host tcp://far run test"))
	expect(t, "the daemons", w.close(job).DaemonClients, []string{"docker"})
}

func TestPodmansContainerAndItsMonitorAreOneLeak(t *testing.T) {
	w := newDockerWorld()
	job, root := w.launch(Spec{Containers: true}, event.ID{}, "/bin/sh")
	podman := w.spawn(root, "/usr/bin/podman run test")
	monitor := w.spawn(podman, "/usr/bin/conmon -c "+first+" -n web")
	server := w.enter(w.prepare(monitor, "create --pid-file pidfile "+first), 40*mib)
	w.exit(root)
	s := w.close(job)

	if c := s.ContainerList[0]; c.Name != "web" || !c.Podman || c.Client != podman || c.Processes != 1 || !c.Leaked || c.Peak.Memory != 40*mib {
		t.Errorf("got %+v", c)
	}
	expect(t, "the job's peak", s.Peak.Memory, 40*mib)
	expect(t, "the leaks", LeaksAmong(s.Survivors), map[event.ID][]event.ID{podman: {podman}, monitor: {monitor, server}})
}

func TestKeepNamesAContainerBetweenTwoRuns(t *testing.T) {
	for name, want := range map[string]bool{"db": true, first[:12]: true, "server": true, "curl": true, "sh": true, "web": false, "runc": false, "make": false} {
		w := newDockerWorld()
		job, client := w.job()
		w.exit(w.spawn(client, "/usr/bin/make"))
		w.create(client, "db", first)
		w.exit(w.start(client, "db", first, 0))
		w.exit(client)
		expect(t, "kept by "+name, w.close(job, name).ContainerList[0].Kept, want)
	}
}
