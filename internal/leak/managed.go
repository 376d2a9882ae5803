package leak

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"time"

	chromium "github.com/brood/brood/internal/browser"
)

// findActivity reads age, terminal and CPU. A driver or a shell only waits for
// its browsers, so theirs count beside the root's.
func (q *inquiry) findActivity() {
	e := &q.evidence
	e.age = q.uptime
	for _, p := range append([]*process{q.root}, q.heads...) {
		e.age = max(0, min(e.age, q.uptime-fromTicks(p.StartTicks)))
		e.running = e.running || p.State == 'R'
		e.cpu = max(e.cpu, fromTicks(p.CPUTicks))
	}
	for _, at := range q.members {
		if at.TTY != 0 && !at.kept {
			e.terminal = fmt.Sprintf("%s (%d) has a controlling terminal, so a person may have started it", at.name(), at.PID)
			break
		}
	}
}

// findManager looks for something other than an owner that answers for the tree.
func (q *inquiry) findManager() {
	q.evidence.managed = cmp.Or(q.openJob(), q.heldInit(), q.heldSelf(), q.containerCommand(), q.mainOfService())
}

func (q *inquiry) openJob() string {
	for _, at := range q.members {
		if at.origin == nil {
			continue
		}
		for _, job := range at.origin.Jobs {
			if job.Open {
				return fmt.Sprintf("is in the open job %q of user %d", job.ID, job.UID)
			}
		}
	}
	return ""
}

func (q *inquiry) heldInit() string {
	for _, at := range q.members {
		// Chromium's sandbox gives zygotes and renderers namespaces of their own.
		if at.PID == 1 || !at.isTyped() && at.isNamespaceInit() {
			return fmt.Sprintf("%s (%d) is the init of a PID namespace, which would end with it", at.name(), at.PID)
		}
	}
	return ""
}

func (q *inquiry) heldSelf() string {
	pid, _ := q.opts.FS.Self() // without a PID here, brood is in no tree
	if self := q.byPID[pid]; self != nil && self.brood == q.root.brood {
		return "brood itself runs in this tree"
	}
	return ""
}

// containerCommand knows the command of an init such as tini, which hangs from
// it like an orphan. It is the first child, started at once.
func (q *inquiry) containerCommand() string {
	init := q.root.parent
	if init == nil || !slices.Contains(containerInits, init.Name) || !init.isNamespaceInit() ||
		slices.MinFunc(init.children, byStart) != q.root || fromTicks(q.root.StartTicks-init.StartTicks) > time.Second {
		return ""
	}
	return fmt.Sprintf("is the command of the container init %s (%d), which would end with it", init.Name, init.PID)
}

// mainOfService takes the root for the main process of its systemd service,
// unless that has an older process which is neither Chromium's nor a driver.
// Such a one, like a CI runner, is what the service is for.
func (q *inquiry) mainOfService() string {
	service, err := q.root.readService()
	q.doubt(err)
	if service == "" {
		return ""
	}
	for _, p := range q.all {
		if byStart(p, q.root) >= 0 || p.brood != nil {
			continue
		}
		if theirs, _ := p.readService(); theirs == service && p.role() == chromium.NoRole && !p.isBrowser() {
			return ""
		}
	}
	return fmt.Sprintf("is the main process of %s; stop it with systemctl", path.Base(service))
}
