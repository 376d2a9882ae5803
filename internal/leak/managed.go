package leak

import (
	"cmp"
	"slices"
	"time"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/procfs"
)

// findActivity reads age, terminal and CPU. A driver or a shell only waits for
// its browsers, so theirs count beside the root's.
func (r *treeReader) findActivity() {
	f := &r.facts
	f.age = r.uptime
	for _, m := range append(r.members[:1:1], r.deciders...) {
		f.age = min(f.age, r.ageOf(m.node))
		f.running = f.running || m.State == 'R'
		f.cpu = max(f.cpu, process.FromTicks(m.CPUTicks))
	}
	if i := slices.IndexFunc(r.members, func(m *member) bool { return m.TTY != 0 && !m.kept }); i >= 0 {
		f.onTerminal = r.members[i].node
	}
}

func (h *host) ageOf(p *node) time.Duration {
	return max(0, h.uptime-process.FromTicks(p.StartTicks))
}

// manager is something other than an owner that answers for a tree, or that
// would end with it. Of its other fields, the one that the kind needs is set.
type manager struct {
	kind    managerKind
	job     agentapi.Membership
	process *node
	service string
}

type managerKind uint8

const (
	openJob managerKind = iota
	holdsInit
	holdsBrood
	containerCommand
	serviceMain
)

func (r *treeReader) findManager() {
	r.facts.manager = cmp.Or(r.findOpenJob(), r.findInit(), r.findBrood(), r.root.findContainer(), r.findService())
}

func (r *treeReader) findOpenJob() *manager {
	for _, m := range r.members {
		if m.origin == nil {
			continue
		}
		for _, job := range m.origin.Jobs {
			if job.Open {
				return &manager{kind: openJob, job: job}
			}
		}
	}
	return nil
}

func (r *treeReader) findInit() *manager {
	for _, m := range r.members {
		// A browser's sandbox gives zygotes and renderers namespaces of their own.
		if m.PID == 1 || !m.isTyped() && m.isNamespaceInit() && !m.isSandbox() {
			return &manager{kind: holdsInit, process: m.node}
		}
	}
	return nil
}

func (r *treeReader) findBrood() *manager {
	pid, _ := procfs.Default().Self() // Without a PID here, brood is in no tree.
	if self := r.byPID(pid); self != nil && self.group == r.root.group {
		return &manager{kind: holdsBrood}
	}
	return nil
}

// findContainer knows the command of an init such as tini, which hangs from it
// like an orphan. It is the first child, started at once.
func (p *node) findContainer() *manager {
	init := p.parent
	if init == nil || !slices.Contains(containerInits, init.Name) || !init.isNamespaceInit() ||
		slices.MinFunc(init.children, byAge) != p || process.FromTicks(p.StartTicks-init.StartTicks) > time.Second {
		return nil
	}
	return &manager{kind: containerCommand, process: init}
}

func (r *treeReader) findService() *manager {
	service, err := r.serviceLedBy(r.root)
	r.doubt(err)
	if service == "" {
		return nil
	}
	return &manager{kind: serviceMain, service: service}
}

// serviceLedBy takes root for the main process of its systemd service, unless that
// has an older process which is neither a browser's nor a driver. Such a one, like
// a CI runner, is what the service is for, and the result is then empty.
func (h *host) serviceLedBy(root *node) (string, error) {
	service, err := root.readService()
	if service == "" {
		return "", err
	}
	for _, p := range h.all {
		if byAge(p, root) >= 0 || p.group != nil && p.group.owners == nil {
			continue
		}
		if theirs, _ := p.readService(); theirs == service && p.image().claim.Role == browser.NoRole && !p.isBrowser() {
			return "", nil
		}
	}
	return service, nil
}
