package model

import (
	"fmt"
	"strings"

	"github.com/brood/brood/internal/track/event"
)

// fakeDocker adds Docker's daemon, a shim and the runtime to a fakeKernel.
type fakeDocker struct {
	*fakeKernel
	daemon, shim event.ID
	connections  uint64
}

// first and second are the IDs of two containers.
var first, second, execID = strings.Repeat("a1", 32), strings.Repeat("b2", 32), strings.Repeat("e3", 32)

func newFakeDocker() *fakeDocker {
	k := &fakeDocker{fakeKernel: newFakeKernel()}
	k.daemon = k.spawn(event.ID{}, "/usr/bin/dockerd")
	k.shim = k.spawn(event.ID{}, "/usr/bin/containerd-shim-runc-v2")
	return k
}

// job opens a job that follows its containers, and returns it with a client.
func (k *fakeDocker) job() (*Job, event.ID) {
	job, root := k.launch(Spec{Containers: true}, event.ID{}, "/bin/sh")
	return job, k.spawn(root, "/usr/bin/curl")
}

// exchange is a request that waits for its answer.
type exchange struct {
	*fakeDocker
	client     event.ID
	connection uint64
}

func (k *fakeDocker) write(client event.ID, head string) exchange {
	k.connections++
	x := exchange{fakeDocker: k, client: client, connection: k.connections}
	k.Traffic(event.Traffic{
		At: k.tick(), Step: event.Request, Process: client, Connection: x.connection, Head: []byte(head),
	})
	return x
}

func (k *fakeDocker) post(client event.ID, path string) exchange {
	return k.write(client, "POST "+path+" HTTP/1.1\r\n")
}

func (k *fakeDocker) askStart(client event.ID, target string) exchange {
	return k.post(client, "/containers/"+target+"/start")
}

func (x exchange) answerAs(server event.ID, uid uint32, status any) {
	var namespace event.ID
	if p := x.find(server); p != nil {
		namespace = p.nesting.Namespace()
	}
	x.Traffic(event.Traffic{
		At: x.tick(), Step: event.Answer, Process: server, UID: uid, Namespace: namespace,
		Peer: x.client.PID, Connection: x.connection, Head: fmt.Append(nil, "HTTP/1.1 ", status),
	})
}

func (x exchange) reply(status any) { x.answerAs(x.daemon, 0, status) }

// prepare runs a runtime, and returns the process that it leaves to exec the container's command.
func (k *fakeDocker) prepare(parent event.ID, args string) event.ID {
	runtime := k.spawn(parent, "/usr/sbin/runc "+args)
	k.exit(k.spawn(runtime, "/usr/bin/hook"))
	stage := k.spawn(runtime, "/proc/self/exe init")
	init := k.fork(stage)
	k.exit(stage)
	k.exit(runtime)
	return init
}

// enter makes a process exec the container's command, in another mount namespace.
func (k *fakeDocker) enter(init event.ID, bytes uint64) event.ID {
	k.execIn(2, init, "/bin/server")
	k.resize(init, bytes)
	return init
}

func (k *fakeDocker) run(id string, bytes uint64) event.ID {
	return k.enter(k.prepare(k.shim, "create --pid-file init.pid "+id), bytes)
}

func (k *fakeDocker) runExec(id, exec string, bytes uint64) event.ID {
	return k.enter(k.prepare(k.shim, "exec --pid-file "+exec+".pid "+id), bytes)
}

// start starts a container successfully, and returns its first process.
func (k *fakeDocker) start(client event.ID, target, id string, bytes uint64) event.ID {
	x := k.askStart(client, target)
	defer x.reply(204)
	return k.run(id, bytes)
}

func (k *fakeDocker) restart(client event.ID, id string) event.ID {
	x := k.post(client, "/containers/"+id+"/restart")
	defer x.reply(204)
	return k.run(id, 0)
}

func (k *fakeDocker) create(client event.ID, name, id string) {
	k.post(client, "/containers/create?name="+name).reply("201 Created\r\n\r\n" + `{"Id":"` + id + `"}`)
}

// outcome describes each container by the start of its ID and its number of processes, as in
// "a1:2". The reasons for any unattributed work follow.
func outcome(s Snapshot) (words []string) {
	for _, c := range s.ContainerList {
		words = append(words, fmt.Sprintf("%s:%d", c.ID[:2], c.Processes))
	}
	for _, work := range s.Unattributed {
		words = append(words, unattributed(work.Why))
	}
	return words
}

func unattributed(why Reason) string { return fmt.Sprint("unattributed ", why) }
