package leak

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/linux/socket"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/procfs"
)

// node is a row of the table, with what has been learned of it. What goes
// beyond stat is read once, on demand.
type node struct {
	*process.Process
	parent   *node
	children []*node
	// origin is nil unless the agent knows the process.
	origin *agentapi.Origin
	// group is the tree that it has been put into.
	group *group

	loaded      *image
	status      once[procfs.Status]
	descriptors once[map[int]string]
	service     once[string]
	// browser is the family that it is a browser of, if any.
	browser        once[browser.Family]
	driver, reaper once[bool]
}

func parentOf(p *node) *node     { return p.parent }
func childrenOf(p *node) []*node { return p.children }
func byAge(a, b *node) int       { return a.ID().Compare(b.ID()) }

type once[T any] struct {
	done  bool
	value T
	err   error
}

func (o *once[T]) get(compute func() (T, error)) (T, error) {
	if !o.done {
		o.done = true
		o.value, o.err = compute()
	}
	return o.value, o.err
}

func (p *node) readStatus() (procfs.Status, error) {
	return p.status.get(func() (procfs.Status, error) { return process.Read(p.ID(), process.Dir.Status) })
}

func (p *node) readDescriptors() (map[int]string, error) {
	return p.descriptors.get(func() (map[int]string, error) { return process.Read(p.ID(), process.Dir.Descriptors) })
}

func (p *node) readService() (string, error) {
	return p.service.get(func() (string, error) { return process.Read(p.ID(), process.Dir.Service) })
}

func (p *node) readLink(name string) (string, error) {
	return process.Read(p.ID(), func(dir process.Dir) (string, error) { return dir.Link(name) })
}

func (p *node) readPeer(fd int) (socket.Peer, error) {
	return process.Read(p.ID(), func(dir process.Dir) (socket.Peer, error) { return socket.PeerOf(dir, fd) })
}

// holds reports whether one of p's descriptors is known to have the target.
func (p *node) holds(target string) bool {
	descriptors, _ := p.readDescriptors()
	return slices.Contains(slices.Collect(maps.Values(descriptors)), target)
}

// image is what a process runs.
type image struct {
	program.Invocation
	// raw is the command line as the kernel holds it.
	raw                []byte
	claim              browser.Claim
	commandErr, exeErr error
}

// image does not confirm the start time, which would double its cost. That is
// done for each member of a tree afterwards.
func (p *node) image() *image {
	if p.loaded == nil {
		i := new(image)
		read, err := process.ReadPID(p.PID, func(dir process.Dir) (read event.Image, _ error) {
			read, i.commandErr, i.exeErr = dir.Image(p.Name)
			return read, nil
		})
		if err != nil {
			read, i.commandErr, i.exeErr = event.Image{Name: p.Name, Retitled: true}, err, err
		}
		i.Invocation, i.raw = browser.Parse(read), read.Args
		p.loaded, i.claim = i, browser.ClaimOf(&i.Invocation)
	}
	return p.loaded
}

func (p *node) command() program.Command { return p.image().Command }

// programName is the base name of the executable, where that can be read.
func (p *node) programName() string {
	if i := p.image(); i.exeErr != nil {
		return i.Name
	}
	return p.image().File()
}

// name is what people know the process by.
func (p *node) name() string { return cmp.Or(p.image().Script, p.programName()) }

func (p *node) String() string { return fmt.Sprintf("%s (%d)", p.name(), p.PID) }
