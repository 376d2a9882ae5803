package model

import (
	"strings"
	"testing"

	"github.com/brood/brood/internal/track/event"
)

func TestWhoGetsAContainerOfAnUnknownName(t *testing.T) {
	third := strings.Repeat("c4", 32)
	// overlap starts "db" while two containers begin.
	overlap := func(k *fakeDocker, client event.ID) {
		x := k.askStart(client, "db")
		k.run(first, 0)
		k.run(second, 0)
		x.reply(204)
	}
	for name, c := range map[string]struct {
		run  func(k *fakeDocker, client, outsider event.ID)
		want []string
	}{
		"the only one that began": {func(k *fakeDocker, client, _ event.ID) {
			k.start(client, "db", first, 0)
		}, []string{"a1:1"}},
		"none began": {func(k *fakeDocker, client, _ event.ID) {
			k.askStart(client, "db").reply(204)
		}, []string{unattributed(NotFound)}},
		"refused, as another began": {func(k *fakeDocker, client, _ event.ID) {
			x := k.askStart(client, "db")
			k.run(second, 0)
			x.reply(304)
		}, nil},
		"one of two is not guessed": {func(k *fakeDocker, client, _ event.ID) {
			overlap(k, client)
		}, []string{unattributed(NotFound)}},
		"the other has a known name": {func(k *fakeDocker, client, outsider event.ID) {
			k.create(outsider, "web", first)
			overlap(k, client)
		}, []string{"b2:1"}},
		"the other is claimed later": {func(k *fakeDocker, client, outsider event.ID) {
			theirs := k.askStart(outsider, first)
			overlap(k, client)
			theirs.reply(204)
		}, []string{"b2:1"}},
		"Docker has the ID": {func(k *fakeDocker, client, _ event.ID) {
			overlap(k, client)
			k.IdentifyTarget(k.TakeTargetsToLookUp()[0], second)
		}, []string{"b2:1"}},
		"Docker has an ID that did not begin": {func(k *fakeDocker, client, _ event.ID) {
			overlap(k, client)
			k.IdentifyTarget("db", third)
		}, []string{unattributed(NotFound)}},
		"one answer settles two requests": {func(k *fakeDocker, client, _ event.ID) {
			other := k.askStart(client, "web")
			overlap(k, client)
			other.reply(204)
			k.IdentifyTarget("web", first)
		}, []string{"a1:1", "b2:1"}},
		"the job's own, started again": {func(k *fakeDocker, client, _ event.ID) {
			k.exit(k.start(client, first, first, 0))
			k.start(client, "tender_edison", first, 0)
		}, []string{"a1:2"}},
		"a restart by policy in the meantime": {func(k *fakeDocker, client, _ event.ID) {
			k.exit(k.start(client, first, first, 0))
			overlap(k, client)
			k.IdentifyTarget("db", second)
		}, []string{"a1:2", "b2:1"}},
	} {
		t.Run(name, func(t *testing.T) {
			k := newFakeDocker()
			job, client := k.job()
			c.run(k, client, k.spawn(event.ID{}, "/usr/bin/docker ps"))
			expect(t, "the outcome", outcome(k.close(job)), c.want)
			expect(t, "the requests that are left", len(k.docker.unidentified), 0)
		})
	}
}

func TestAContainerThatIsIdentifiedLateKeepsItsPeakAndGetsItsName(t *testing.T) {
	k := newFakeDocker()
	job, client := k.job()
	x := k.askStart(client, "db")
	server := k.run(first, 80*mib)
	k.run(second, 500*mib)
	x.reply(204)
	k.exit(server)
	k.exit(client)
	expect(t, "what the job lacks", job.UnidentifiedTargets(), []string{"db"})
	expect(t, "the names to look up", k.TakeTargetsToLookUp(), []string{"db"})
	expect(t, "whether any is left", k.HasTargetsToLookUp(), false)
	k.IdentifyTarget("db", first)
	s := k.close(job)
	expect(t, "the job's peak", s.Peak.Memory, 80*mib)
	expect(t, "the name", s.ContainerList[0].Name, "db")
}

func TestAnEngineNeedNotBeTracked(t *testing.T) {
	for name, want := range map[string]string{"dockerd": "a1:1", "socat": unattributed(NoEngine)} {
		k := newFakeDocker()
		job, client := k.job()
		x := k.askStart(client, first)
		k.enter(k.prepare(event.ID{}, "create --pid-file init.pid "+first), 0)
		k.Traffic(event.Traffic{
			Step: event.Answer, Process: k.newID(), Name: name, Connection: x.connection, Head: []byte("HTTP/1.1 204"),
		})
		expect(t, "the outcome with "+name, outcome(k.close(job)), []string{want})
	}
}
