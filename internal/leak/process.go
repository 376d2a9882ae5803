package leak

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/browser"
	"github.com/brood/brood/internal/event"
	"github.com/brood/brood/internal/proc"
	"github.com/brood/brood/internal/program"
	"github.com/brood/brood/internal/socket"
	"github.com/brood/brood/procfs"
)

// process is a row of the table, with what has been learned of it. What goes
// beyond stat is read once, on demand.
type process struct {
	*proc.Process
	parent   *process
	children []*process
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

func parentOf(p *process) *process     { return p.parent }
func childrenOf(p *process) []*process { return p.children }
func byAge(a, b *process) int          { return a.ID().Compare(b.ID()) }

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

func (p *process) readStatus() (procfs.Status, error) {
	return p.status.get(func() (procfs.Status, error) { return proc.Read(p.ID(), proc.Dir.Status) })
}

func (p *process) readDescriptors() (map[int]string, error) {
	return p.descriptors.get(func() (map[int]string, error) { return proc.Read(p.ID(), proc.Dir.Descriptors) })
}

func (p *process) readService() (string, error) {
	return p.service.get(func() (string, error) { return proc.Read(p.ID(), proc.Dir.Service) })
}

func (p *process) readLink(name string) (string, error) {
	return proc.Read(p.ID(), func(dir proc.Dir) (string, error) { return dir.Link(name) })
}

func (p *process) readPeer(fd int) (socket.Peer, error) {
	return proc.Read(p.ID(), func(dir proc.Dir) (socket.Peer, error) { return socket.PeerOf(dir, fd) })
}

// holds reports whether one of p's descriptors is known to have the target.
func (p *process) holds(target string) bool {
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
func (p *process) image() *image {
	if p.loaded == nil {
		i := new(image)
		read, err := proc.ReadPID(p.PID, func(dir proc.Dir) (read event.Image, _ error) {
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

func (p *process) command() program.Command { return p.image().Command }

// programName is the base name of the executable, where that can be read.
func (p *process) programName() string {
	if i := p.image(); i.exeErr != nil {
		return i.Name
	}
	return p.image().File()
}

// name is what people know the process by.
func (p *process) name() string { return cmp.Or(p.image().Script, p.programName()) }

func (p *process) String() string { return fmt.Sprintf("%s (%d)", p.name(), p.PID) }
