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

// proc is one process of a scan. Everything beyond its stat file is read on first use, and then cached.
type proc struct {
	*process.Entry
	parent   *proc
	children []*proc
	// origin is nil unless the process was tracked.
	origin *agentapi.Origin
	// group is the tree that the process has been assigned to, or nil.
	group *group

	cachedImage    *image
	status         once[procfs.Status]
	descriptors    once[map[int]string]
	service        once[string]
	browser        once[browser.Family]
	driver, reaper once[bool]
}

func parentOf(p *proc) *proc     { return p.parent }
func childrenOf(p *proc) []*proc { return p.children }
func byAge(a, b *proc) int       { return a.ID().Compare(b.ID()) }

// once caches a result. If compute asks for the same result again, it gets the zero value.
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

func (p *proc) readStatus() (procfs.Status, error) {
	return p.status.get(func() (procfs.Status, error) { return process.Read(p.ID(), process.Dir.Status) })
}

func (p *proc) readDescriptors() (map[int]string, error) {
	return p.descriptors.get(func() (map[int]string, error) { return process.Read(p.ID(), process.Dir.Descriptors) })
}

func (p *proc) readService() (string, error) {
	return p.service.get(func() (string, error) { return process.Read(p.ID(), process.Dir.Service) })
}

func (p *proc) readLink(name string) (string, error) {
	return process.Read(p.ID(), func(dir process.Dir) (string, error) { return dir.Link(name) })
}

func (p *proc) readPeer(fd int) (socket.Peer, error) {
	return process.Read(p.ID(), func(dir process.Dir) (socket.Peer, error) { return socket.PeerOf(dir, fd) })
}

// hasOpen reports whether one of p's descriptors links to target. It is false if they cannot be read.
func (p *proc) hasOpen(target string) bool {
	return p.hasOpenFunc(func(open string) bool { return open == target })
}

// hasOpenFunc is like hasOpen, for any target that matches.
func (p *proc) hasOpenFunc(matches func(target string) bool) bool {
	descriptors, _ := p.readDescriptors()
	return slices.ContainsFunc(slices.Collect(maps.Values(descriptors)), matches)
}

// image is the program that a process runs.
type image struct {
	program.Invocation
	// raw is the content of the cmdline file.
	raw []byte
	// claim is the role that the name and the flags suggest.
	claim              browser.Claim
	commandErr, exeErr error
}

// image reads by PID alone, because checking the start time would double the cost.
// [treeReader.addMembers] checks it afterwards for every member of a tree.
func (p *proc) image() *image {
	if p.cachedImage != nil {
		return p.cachedImage
	}
	i := new(image)
	read, err := process.ReadPID(p.PID, func(dir process.Dir) (read event.Image, _ error) {
		read, i.commandErr, i.exeErr = dir.Image(p.Name)
		return read, nil
	})
	if err != nil {
		read = event.Image{Name: p.Name, Retitled: true}
		i.commandErr, i.exeErr = err, err
	}
	i.raw = read.Args
	i.Invocation = browser.Parse(read)
	i.claim = browser.ClaimOf(&i.Invocation)
	p.cachedImage = i
	return i
}

func (p *proc) command() program.Command { return p.image().Command }

// programName returns the base name of the executable, or the process's name if that cannot be read.
func (p *proc) programName() string {
	if p.image().exeErr != nil {
		return p.image().Name
	}
	return p.image().File()
}

// displayName prefers a script's name to that of its interpreter.
func (p *proc) displayName() string { return cmp.Or(p.image().Script, p.programName()) }

func (p *proc) String() string { return fmt.Sprintf("%s (%d)", p.displayName(), p.PID) }
