package model

import (
	"fmt"
	"strings"

	"github.com/brood/brood/internal/track/event"
)

// dockerWorld also plays Docker: its daemon, a shim and the runtime.
type dockerWorld struct {
	*world
	daemon, shim event.ID
	connections  uint64
}

var first, second, execID = strings.Repeat("a1", 32), strings.Repeat("b2", 32), strings.Repeat("e3", 32)

func newDockerWorld() *dockerWorld {
	w := &dockerWorld{world: newWorld()}
	w.daemon, w.shim = w.spawn(event.ID{}, "/usr/bin/dockerd"), w.spawn(event.ID{}, "/usr/bin/containerd-shim-runc-v2")
	return w
}

// job opens one that follows its containers, and returns it with a client.
func (w *dockerWorld) job() (*Job, event.ID) {
	job, root := w.launch(Spec{Containers: true}, event.ID{}, "/bin/sh")
	return job, w.spawn(root, "/usr/bin/curl")
}

// exchange is a request that waits for its answer.
type exchange struct {
	*dockerWorld
	client     event.ID
	connection uint64
}

func (w *dockerWorld) write(client event.ID, head string) exchange {
	w.connections++
	w.Traffic(event.Traffic{At: w.tick(), Step: event.Request, Process: client, Connection: w.connections, Head: []byte(head)})
	return exchange{w, client, w.connections}
}

func (w *dockerWorld) post(client event.ID, path string) exchange {
	return w.write(client, "POST "+path+" HTTP/1.1\r\n")
}

func (w *dockerWorld) askStart(client event.ID, target string) exchange {
	return w.post(client, "/containers/"+target+"/start")
}

func (x exchange) answerAs(server event.ID, uid uint32, status any) {
	head := fmt.Append(nil, "HTTP/1.1 ", status)
	x.Traffic(event.Traffic{At: x.tick(), Step: event.Answer, Process: server, UID: uid, Peer: x.client.PID, Connection: x.connection, Head: head})
}

func (x exchange) reply(status any) { x.answerAs(x.daemon, 0, status) }

// prepare runs a runtime, and returns the process that it leaves to exec the container's command.
func (w *dockerWorld) prepare(parent event.ID, args string) event.ID {
	runtime := w.spawn(parent, "/usr/sbin/runc "+args)
	w.exit(w.spawn(runtime, "/usr/bin/hook"))
	stage := w.spawn(runtime, "/proc/self/exe init")
	init := w.fork(stage)
	w.exit(stage)
	w.exit(runtime)
	return init
}

func (w *dockerWorld) enter(init event.ID, bytes uint64) event.ID {
	w.execIn(2, init, "/bin/server")
	w.hold(init, bytes)
	return init
}

func (w *dockerWorld) run(id string, bytes uint64) event.ID {
	return w.enter(w.prepare(w.shim, "create --pid-file init.pid "+id), bytes)
}

func (w *dockerWorld) runExec(id, exec string, bytes uint64) event.ID {
	return w.enter(w.prepare(w.shim, "exec --pid-file "+exec+".pid "+id), bytes)
}

// start is a start that goes well.
func (w *dockerWorld) start(client event.ID, target, id string, bytes uint64) event.ID {
	x := w.askStart(client, target)
	defer x.reply(204)
	return w.run(id, bytes)
}

func (w *dockerWorld) restart(client event.ID, id string) event.ID {
	x := w.post(client, "/containers/"+id+"/restart")
	defer x.reply(204)
	return w.run(id, 0)
}

func (w *dockerWorld) create(client event.ID, name, id string) {
	w.post(client, "/containers/create?name="+name).reply("201 Created\r\n\r\n" + `{"Id":"` + id + `"}`)
}

// outcome tells of each container as "a1:2", by the start of its ID and its processes, and then of each doubt.
func outcome(s Snapshot) (words []string) {
	for _, c := range s.ContainerList {
		words = append(words, fmt.Sprintf("%s:%d", c.ID[:2], c.Processes))
	}
	for _, work := range s.Unattributed {
		words = append(words, doubted(work.Why))
	}
	return words
}

func doubted(why Doubt) string { return fmt.Sprint("doubt ", why) }
