package model

import (
	"testing"

	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/track/event"
)

func TestWhichSurvivorsAreHelpers(t *testing.T) {
	named := func(name string) func(*fakeDocker, event.ID) event.ID {
		return func(k *fakeDocker, client event.ID) event.ID {
			k.create(client, name, first)
			return k.start(client, first, first, 0)
		}
	}
	running := func(command string) func(*fakeDocker, event.ID) event.ID {
		return func(k *fakeDocker, client event.ID) event.ID { return k.spawn(client, command) }
	}
	for name, c := range map[string]struct {
		start func(k *fakeDocker, client event.ID) event.ID
		want  bool
	}{
		"Ryuk by its name":      {named("testcontainers-ryuk-8f21"), true},
		"Go's Ryuk by its name": {named("reaper_" + second), true},
		"another reaper":        {named("reaper_1"), false},
		"Ryuk by its program": {func(k *fakeDocker, client event.ID) event.ID {
			p := k.start(client, first, first, 0)
			k.execIn(2, p, "/bin/ryuk")
			return p
		}, true},
		"a ryuk outside a container": {running("/bin/ryuk"), false},
		"the pause process":          {running("/usr/bin/catatonit -P"), true},
		"catatonit as an init":       {running("/usr/bin/catatonit -- server"), false},
		"a pod's first container": {func(k *fakeDocker, client event.ID) event.ID {
			return k.spawn(k.spawn(client, "/usr/bin/conmon -n infra"), "/catatonit -P")
		}, false},
		"Podman": {running("/usr/bin/podman system service"), false},
		"Podman as the pause process": {func(k *fakeDocker, client event.ID) event.ID {
			p := k.spawn(client, "/usr/bin/podman")
			k.UpdateNames(p, &program.Names{Name: "podman pause"})
			return p
		}, true},
	} {
		k := newFakeDocker()
		job, client := k.job()
		survivor := c.start(k, client)
		s := k.close(job, "typo")
		if p := processIn(t, s, survivor); p.Kept != c.want || p.Leaked == c.want {
			t.Errorf("%s: kept %v, leaked %v", name, p.Kept, p.Leaked)
		}
		expect(t, name+": the unmatched names", s.UnmatchedKeep, []string{"typo"})
	}
}
