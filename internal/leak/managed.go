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

// findActivity reads the tree's age, terminal and CPU use. A driver or a shell only waits for its browsers, so the
// browsers' figures count as well as the root's.
func (r *treeReader) findActivity() {
	f := &r.facts
	f.age = r.uptime
	for _, m := range append(r.members[:1:1], r.browserRoots...) {
		f.age = min(f.age, r.ageOf(m.proc))
		f.running = f.running || m.State == 'R'
		f.cpu = max(f.cpu, process.FromTicks(m.CPUTicks))
	}
	if i := slices.IndexFunc(r.members, func(m *member) bool { return m.TTY != 0 && !m.kept }); i >= 0 {
		f.onTerminal = r.members[i].proc
	}
}

func (h *host) ageOf(p *proc) time.Duration {
	return max(0, h.uptime-process.FromTicks(p.StartTicks))
}

// manager is something other than an owner that is responsible for a tree, or that would end with it. Only the
// field that belongs to its kind is set.
type manager struct {
	kind    managerKind
	job     agentapi.Membership
	process *proc
	service string
}

type managerKind uint8

const (
	openJob managerKind = iota
	containsInit
	containsBrood
	containerCommand
	serviceMain
)

func (r *treeReader) findManager() {
	r.facts.manager = cmp.Or(r.findOpenJob(), r.findInit(), r.findBrood(), r.root.findContainerInit(), r.findService())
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
		if m.PID == 1 || !m.isBrowserChild() && m.isNamespaceInit() && !m.isSandbox() {
			return &manager{kind: containsInit, process: m.proc}
		}
	}
	return nil
}

func (r *treeReader) findBrood() *manager {
	pid, _ := procfs.Default().Self() // If this /proc does not show brood, brood is in no tree.
	if self := r.byPID(pid); self != nil && self.group == r.root.group {
		return &manager{kind: containsBrood}
	}
	return nil
}

// findContainerInit detects the command of a container's init, such as tini, which would otherwise look like an
// orphan. The command is the init's first child, and starts right after it.
func (p *proc) findContainerInit() *manager {
	init := p.parent
	if init == nil || !process.IsContainerInitName(init.Name) || !init.isNamespaceInit() ||
		slices.MinFunc(init.children, byAge) != p || process.FromTicks(p.StartTicks-init.StartTicks) > time.Second {
		return nil
	}
	return &manager{kind: containerCommand, process: init}
}

func (r *treeReader) findService() *manager {
	service, err := r.serviceLedBy(r.root)
	r.recordError(err)
	if service == "" {
		return nil
	}
	return &manager{kind: serviceMain, service: service}
}

// serviceLedBy returns the systemd service whose main process is root, or "". If the service has an older process
// that is neither part of a browser nor a driver, such as a CI runner, that one is the main process.
func (h *host) serviceLedBy(root *proc) (string, error) {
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
