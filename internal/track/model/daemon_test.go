package model

import (
	"testing"

	"github.com/brood/brood/internal/track/event"
)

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
		{[]string{"/usr/bin/bazel version", "/bin/sccache --show-stats", "/bin/tmux ls", "/bin/tmux -V"}, nil},
		{[]string{"/bin/grep tmux new"}, nil},
		{[]string{"/bin/sccache cc -c a.c"}, []string{"sccache"}},
		{[]string{"/bin/sccache cc -c a.c", "/bin/sccache"}, nil},
		{[]string{"/bin/tmux set -g status off ; new -d"}, []string{"tmux"}},
		{[]string{"/bin/bazel help build", "/bin/bazel-lint test", gradle + " --help"}, nil},
		{[]string{"/bin/tmux -f new.conf -Lci send-keys make"}, []string{"tmux"}},
	} {
		k := newFakeKernel()
		job, root := k.newJob("/bin/sh")
		for _, command := range c.commands {
			k.spawn(root, command)
		}
		expect(t, c.commands[0]+": the daemons", k.close(job).DaemonClients, c.want)
	}
}

func TestADaemonThatStartsLaterDidNotDoEarlierWork(t *testing.T) {
	k := newFakeKernel()
	job, root := k.newJob("/bin/sh")
	k.exit(k.spawn(root, "/bin/sccache cc -c a.c"))
	k.spawn(root, "/bin/sccache")
	expect(t, "the daemons", k.close(job).DaemonClients, []string{"sccache"})
}

// tmux starts its server by two forks. A poll can find the second while the first still runs.
func TestAPolledTmuxIsAServerOnlyIfItWasForked(t *testing.T) {
	const command = "/bin/tmux new -d"
	for name, c := range map[string]struct {
		isForked, isOrphan bool
		want               []string
	}{
		"a server below its parent": {isForked: true},
		"an orphaned server":        {isForked: true, isOrphan: true},
		"an orphaned client":        {isOrphan: true, want: []string{"tmux"}},
	} {
		k := newFakeKernel()
		job, root := k.newJob("/bin/sh")
		found := event.Found{Process: k.newID(), Ancestor: root, Forked: c.isForked, Image: new(imageOf(command))}
		if client := k.spawn(root, command); !c.isOrphan {
			found.Parent = client
		}
		found.At = k.tick()
		k.Found(found)
		expect(t, name+": the daemons", k.close(job).DaemonClients, c.want)
	}
}
