package model

import (
	"syscall"
	"testing"

	"github.com/brood/brood/internal/track/event"
)

func TestWhoGetsAContainer(t *testing.T) {
	for name, c := range map[string]struct {
		run  func(k *fakeDocker, client, outsider event.ID)
		want []string
	}{
		"by its ID": {func(k *fakeDocker, client, _ event.ID) { k.start(client, first, first, 0) }, []string{"a1:1"}},
		"by its short ID": {func(k *fakeDocker, client, _ event.ID) {
			k.start(client, first[:12], first, 0)
		}, []string{"a1:1"}},
		"by a name that an outsider gave and changed": {func(k *fakeDocker, client, outsider event.ID) {
			k.create(outsider, "db", first)
			k.post(outsider, "/containers/db/rename?name=old").reply(204)
			k.create(outsider, "db", second)
			x := k.askStart(client, "db")
			k.run(first, 0)
			k.run(second, 0)
			x.reply(204)
		}, []string{"b2:1"}},
		"by a very short ID": {func(k *fakeDocker, client, _ event.ID) {
			k.start(client, "a1", first, 0)
		}, []string{"a1:1"}},
		"beside an outsider's": {func(k *fakeDocker, client, outsider event.ID) {
			ours, theirs := k.askStart(client, first), k.askStart(outsider, second)
			k.run(second, 0)
			k.run(first, 0)
			ours.reply(204)
			theirs.reply(204)
		}, []string{"a1:1"}},
		"the loser of a race": {func(k *fakeDocker, client, outsider event.ID) {
			ours := k.askStart(client, first)
			k.start(outsider, first, first, 0)
			ours.reply(304)
		}, nil},
		"refused": {func(k *fakeDocker, client, _ event.ID) {
			x := k.askStart(client, first)
			k.exit(k.prepare(k.shim, "create --pid-file init.pid "+first))
			x.reply(400)
		}, nil},
		"born before the request": {func(k *fakeDocker, client, _ event.ID) {
			k.run(first, 0)
			k.askStart(client, first).reply(204)
		}, []string{unattributed(NotFound)}},
		"a member's own socket": {func(k *fakeDocker, client, _ event.ID) {
			x := k.askStart(client, first)
			k.run(first, 0)
			x.answerAs(k.spawn(client, "/usr/bin/socat"), 0, 204)
		}, nil},
		"an outsider's socket": {func(k *fakeDocker, client, outsider event.ID) {
			x := k.askStart(client, first)
			k.run(first, 0)
			x.answerAs(outsider, 0, 204)
		}, []string{unattributed(NoEngine)}},
		"another user's dockerd": {func(k *fakeDocker, client, _ event.ID) {
			x := k.askStart(client, first)
			k.run(first, 0)
			x.answerAs(k.spawn(client, "/tmp/dockerd"), 1000, 204)
		}, []string{unattributed(NotFound)}},
		"the dockerd of a container's root": {func(k *fakeDocker, client, _ event.ID) {
			x, impostor := k.askStart(client, first), k.newID()
			k.Fork(event.Fork{Process: impostor, Nesting: &event.Nesting{Init: impostor, PID: 1}})
			k.exec(impostor, "/tmp/dockerd")
			k.run(first, 0)
			x.answerAs(impostor, 0, 204)
		}, []string{unattributed(NotFound)}},
		"an engine in an outer PID namespace": {func(k *fakeDocker, client, _ event.ID) {
			k.askStart(client, first).answerAs(event.ID{}, 0, 204)
		}, []string{unattributed(EngineInOuterNamespace)}},
		"split": {func(k *fakeDocker, client, _ event.ID) {
			x := k.write(client, "POST /containers/"+first)
			k.run(first, 0)
			x.reply(204)
		}, []string{unattributed(Unreadable)}},
		"behind another request": {func(k *fakeDocker, client, _ event.ID) {
			x := k.write(client, "GET /_ping HTTP/1.1\r\n")
			x.reply(200)
			k.run(first, 0)
			x.reply(204)
		}, []string{unattributed(Unreadable)}},
		"never answered": {func(k *fakeDocker, client, _ event.ID) {
			k.askStart(client, first)
			k.run(first, 0)
		}, []string{unattributed(Unanswered)}},
		"pushed out by a flood": {func(k *fakeDocker, client, outsider event.ID) {
			k.askStart(client, first)
			for range maxRequests {
				k.askStart(outsider, second)
			}
		}, []string{unattributed(Unanswered)}},
		"a build": {func(k *fakeDocker, client, _ event.ID) {
			k.post(client, "/build").reply(200)
		}, []string{unattributed(Built)}},
		"a stream's data": {func(k *fakeDocker, client, _ event.ID) { k.write(client, "typed into a terminal") }, nil},
		"an exec that streams, beside another": {func(k *fakeDocker, client, outsider event.ID) {
			k.post(client, "/exec/"+execID+"/start").reply(101)
			k.post(outsider, "/exec/"+second+"/start").reply(101)
			k.fork(k.runExec(first, second, 0))
			k.runExec(first, execID, 0)
		}, []string{"a1:1"}},
		"an exec that two have started": {func(k *fakeDocker, client, outsider event.ID) {
			k.post(client, "/exec/"+execID+"/start").reply(101)
			k.post(outsider, "/exec/"+execID+"/start").reply(101)
			k.runExec(first, execID, 0)
		}, []string{unattributed(NotFound)}},
		"a health check, but not an outsider's exec": {func(k *fakeDocker, client, outsider event.ID) {
			k.start(client, first, first, 0)
			k.runExec(first, execID, 0)
			k.post(outsider, "/exec/"+second+"/start").reply(101)
			k.fork(k.runExec(first, second, 0))
		}, []string{"a1:2"}},
		"a restart by policy": {func(k *fakeDocker, client, _ event.ID) {
			k.exit(k.start(client, first, first, 0))
			k.run(first, 0)
		}, []string{"a1:2"}},
		"a restart by policy, as an outsider is refused": {func(k *fakeDocker, client, outsider event.ID) {
			k.exit(k.start(client, first, first, 0))
			x := k.askStart(outsider, first)
			k.run(first, 0)
			x.reply(304)
		}, []string{"a1:2"}},
		"a runtime that leaves no process": {func(k *fakeDocker, client, _ event.ID) {
			x := k.askStart(client, first)
			k.exit(k.prepare(k.shim, "create --pid-file init.pid "+first))
			x.reply(204)
		}, []string{"a1:0", unattributed(NotFound)}},
		"started again by an outsider": {func(k *fakeDocker, client, outsider event.ID) {
			k.exit(k.start(client, first, first, 0))
			k.exit(k.start(outsider, first, first, 0))
			k.run(first, 0)
		}, []string{"a1:1"}},
		"restarted by an outsider while it runs": {func(k *fakeDocker, client, outsider event.ID) {
			server := k.start(client, first, first, 0)
			x := k.post(outsider, "/containers/"+first+"/restart")
			k.exit(server)
			k.run(first, 0)
			x.reply(204)
		}, []string{"a1:2"}},
		"restarted by an outsider after its end, and then by the job": {func(k *fakeDocker, client, outsider event.ID) {
			k.exit(k.start(client, first, first, 0))
			k.exit(k.restart(outsider, first))
			k.restart(client, first)
		}, []string{"a1:1", unattributed(Restarted)}},
		"restarted by the job after its end": {func(k *fakeDocker, client, _ event.ID) {
			k.exit(k.start(client, first, first, 0))
			k.restart(client, first)
		}, []string{"a1:2"}},
		"a restart by policy, beside a start by a known name": {func(k *fakeDocker, client, outsider event.ID) {
			k.exit(k.start(client, first, first, 0))
			k.create(outsider, "other", second)
			k.askStart(outsider, "other")
			k.run(first, 0)
		}, []string{"a1:2"}},
		"started again by a name that may refer to it": {func(k *fakeDocker, client, outsider event.ID) {
			k.exit(k.start(client, first, first, 0))
			k.start(outsider, "tender_edison", first, 0)
		}, []string{"a1:1", unattributed(Contested)}},
	} {
		t.Run(name, func(t *testing.T) {
			k := newFakeDocker()
			job, client := k.job()
			c.run(k, client, k.spawn(event.ID{}, "/usr/bin/docker ps"))
			s := k.close(job)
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
			expect(t, "the requests that are left", len(k.docker.requests), 0)
		})
	}
}

func TestAContainerThatEndsBeforeTheAnswerCounts(t *testing.T) {
	k := newFakeDocker()
	job, client := k.job()
	k.resize(client, 10*mib)
	x := k.askStart(client, first)
	server := k.run(first, 30*mib)
	child := k.spawn(server, "/bin/worker")
	k.resize(child, 20*mib)
	k.die(child, syscall.SIGSEGV)
	k.exit(server)
	x.reply(204)
	s := k.close(job)

	expect(t, "the job's peak", s.Peak.Memory, 60*mib)
	expect(t, "the container's peak", s.ContainerList[0].Peak.Memory, 50*mib)
	expect(t, "the count of processes", s.Total, 4)
	expect(t, "the deaths", s.Deaths, []Death{{Process: child, Cause: Fault}})
	expect(t, "the count of deaths", s.TotalDeaths, 1)
	expect(t, "the child's parent", processIn(t, s, child).Parent, server)
	if p := processIn(t, s, server); p.Parent != client || !p.ParentInferred || s.ContainerList[0].Client != client {
		t.Errorf("the container's parent is %v, inferred: %v", p.Parent, p.ParentInferred)
	}
}

func TestWhatComesBeforeTheAnswerIsNotLost(t *testing.T) {
	k := newFakeDocker()
	job, client := k.launch(Spec{Containers: true, FullArgv: true}, event.ID{}, "/usr/bin/curl")
	x := k.askStart(client, first)
	server := k.run(first, 0)
	k.Loss(event.Loss{Cause: event.RingFull, Count: 3, Account: server})
	x.reply(204)
	s := k.close(job)
	expect(t, "the losses", s.Losses[event.RingFull], 3)
	expect(t, "the command line", processIn(t, s, server).Program.Argv, []string{"/bin/server"})
}

func TestAContainerJoinsEverySumAndLeavesItAgain(t *testing.T) {
	k := newFakeDocker()
	job, client := k.job()
	k.mark(client, "checkout")
	server := k.start(client, first, first, 30*mib)
	k.resize(server, 80*mib)
	expect(t, "the job's memory", job.Memory(), 80*mib)
	k.exit(server)
	expect(t, "the job's memory afterwards", job.Memory(), 0)
	s := k.close(job)
	expect(t, "the mark's peak", s.Marks[0].Peak.Memory, 80*mib)
	expect(t, "the container's peak", s.ContainerList[0].Peak.Memory, 80*mib)
}

func TestAMarkCountsWhatAContainerHeldBeforeTheAnswer(t *testing.T) {
	k := newFakeDocker()
	job, client := k.job()
	k.mark(client, "checkout")
	x := k.askStart(client, first)
	server := k.run(first, 80*mib)
	k.newFile().add(server, 40*mib)
	k.resize(server, 30*mib)
	x.reply(204)
	s := k.close(job)
	expect(t, "the container's peak", s.ContainerList[0].Peak.Memory, 120*mib)
	expect(t, "the mark's peak", s.Marks[0].Peak.Memory, 120*mib)
	expect(t, "the mark's shared peak", s.Marks[0].Peak.Shared, 40*mib)
}

func TestAContainerIsALeakBeforeItsCommandRuns(t *testing.T) {
	k := newFakeDocker()
	job, client := k.job()
	x := k.askStart(client, first)
	init := k.prepare(k.shim, "create --pid-file init.pid "+first)
	x.reply(204)
	if s := k.close(job); !s.ContainerList[0].Leaked || !processIn(t, s, init).Leaked {
		t.Errorf("got %+v", s.ContainerList)
	}
}

func TestWhichContainersLeak(t *testing.T) {
	start := func(k *fakeDocker, client event.ID) { k.start(client, "db", first, 0) }
	for name, c := range map[string]struct {
		run  func(k *fakeDocker, client event.ID)
		keep []string
		want bool
	}{
		"started":         {start, []string{"web"}, true},
		"kept by name":    {start, []string{"db"}, false},
		"kept by ID":      {start, []string{first[:12]}, false},
		"kept by program": {start, []string{"server"}, false},
		"kept by client":  {start, []string{"curl"}, false},
		"ended":           {func(k *fakeDocker, client event.ID) { k.exit(k.start(client, "db", first, 0)) }, nil, false},
		"exec'd into": {func(k *fakeDocker, client event.ID) {
			k.post(client, "/exec/"+execID+"/start").reply(101)
			k.runExec(first, execID, 0)
		}, nil, false},
		"with a health check under way": {func(k *fakeDocker, client event.ID) {
			k.start(client, "db", first, 0)
			k.runExec(first, execID, 0)
		}, nil, true},
	} {
		t.Run(name, func(t *testing.T) {
			k := newFakeDocker()
			job, client := k.job()
			k.create(client, "db", first)
			c.run(k, client)
			s := k.close(job, c.keep...)
			expect(t, "leaked", s.ContainerList[0].Leaked, c.want)
			expect(t, "kept", s.ContainerList[0].Kept, c.keep != nil && !c.want)
			if c.want {
				expect(t, "the leaks, the job's own and the container", len(LeaksAmong(s.Survivors)), 2)
			}
		})
	}
}

func TestAKillThatTheJobAskedForIsNotADeath(t *testing.T) {
	k := newFakeDocker()
	job, client := k.job()
	k.create(client, "db", second)
	asked, unasked := k.start(client, first, first, 0), k.start(client, second, second, 0)
	k.post(client, "/containers/"+second+"/kill?signal=HUP").reply(204)
	k.post(client, "/containers/"+first[:4]+"/kill")
	for _, p := range []event.ID{asked, unasked} {
		k.Kill(event.Kill{Signal: syscall.SIGKILL, Process: p, Sent: true, Sender: event.Sender{ID: k.shim}})
		k.die(p, syscall.SIGKILL)
	}
	if deaths := k.close(job).Deaths; len(deaths) != 1 || deaths[0].Process != unasked {
		t.Errorf("got %+v", deaths)
	}
}

func TestOnlyJobsThatAskedGetTheContainer(t *testing.T) {
	k := newFakeDocker()
	outer, root := k.newJob("/bin/sh")
	inner, client := k.launch(Spec{Containers: true}, root, "/usr/bin/docker run test")
	k.start(client, first, first, 50*mib)
	later := k.Adopt(Spec{Containers: true}, root, k.tick())
	k.exit(client)

	s := k.close(inner)
	expect(t, "the inner job's outcome", outcome(s), []string{"a1:1"})
	expect(t, "the inner job's daemons", s.DaemonClients, nil)
	s = k.close(outer)
	expect(t, "the outer job's outcome", outcome(s), []string{unattributed(NotFollowed)})
	expect(t, "the outer job's daemons", s.DaemonClients, []string{"docker"})
	expect(t, "the outer job's peak", s.Peak.Memory, 0)
	expect(t, "the peak of a job that began later", k.close(later).Peak.Memory, 0)
}

func TestADockerThatUsesNoSocketIsUncounted(t *testing.T) {
	k := newFakeDocker()
	job, client := k.job()
	k.exit(k.spawn(client, "/usr/bin/docker --version"))
	expect(t, "the daemons after a question", job.Snapshot(k.tick()).DaemonClients, nil)
	k.exit(k.spawn(client, "/usr/bin/docker --host tcp://far run test"))
	expect(t, "the daemons", k.close(job).DaemonClients, []string{"docker"})
}

func TestPodmansContainerAndItsMonitorAreOneLeak(t *testing.T) {
	k := newFakeDocker()
	job, root := k.launch(Spec{Containers: true}, event.ID{}, "/bin/sh")
	podman := k.spawn(root, "/usr/bin/podman run test")
	monitor := k.spawn(podman, "/usr/bin/conmon -c "+first+" -n web")
	server := k.enter(k.prepare(monitor, "create --pid-file pidfile "+first), 40*mib)
	k.exit(root)
	s := k.close(job)

	c := s.ContainerList[0]
	if c.Name != "web" || !c.Podman || c.Client != podman || c.Processes != 1 || !c.Leaked || c.Peak.Memory != 40*mib {
		t.Errorf("got %+v", c)
	}
	expect(t, "the job's peak", s.Peak.Memory, 40*mib)
	expect(t, "the leaks", LeaksAmong(s.Survivors), map[event.ID][]event.ID{podman: {podman}, monitor: {monitor, server}})
}

func TestKeepNamesAContainerBetweenTwoRuns(t *testing.T) {
	for name, want := range map[string]bool{
		"db": true, first[:12]: true, "server": true, "curl": true, "sh": true,
		"web": false, "runc": false, "make": false,
	} {
		k := newFakeDocker()
		job, client := k.job()
		k.exit(k.spawn(client, "/usr/bin/make"))
		k.create(client, "db", first)
		k.exit(k.start(client, "db", first, 0))
		k.exit(client)
		expect(t, "kept by "+name, k.close(job, name).ContainerList[0].Kept, want)
	}
}
