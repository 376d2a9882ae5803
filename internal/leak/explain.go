package leak

import (
	"fmt"
	"path"
	"strings"

	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/report/findings"
	"github.com/brood/brood/internal/text"
)

// explain adds the human-readable reasons to a judgement. No decision depends on them.
func (r Rules) explain(j *findings.Judgement, f facts) {
	switch {
	case j.Verdict == findings.Held:
		j.Reason = f.whyHeld()
	case j.Verdict == findings.Desktop:
		j.Reason = desktopMessages[f.desktop]
	case j.Verdict == findings.InUse:
		j.Reason = f.client.String()
	case len(f.readErrs) > 0:
		j.Reason = f.subject() + ", with no client as far as could be read"
	default:
		j.Reason = f.subject() + " that nobody drives"
	}
	j.Why = map[findings.Blocker]string{}
	for _, blocker := range j.BlockedBy {
		j.Why[blocker] = r.why(blocker, f)
	}
}

var desktopMessages = [...]string{
	headed:          "not headless, and has no test profile",
	flagsUnreadable: "its flags could not be read, so it may be a person's browser",
	unknownRemnant:  "its browser has ended, and nothing shows that this was a test browser",
}

func (f facts) subject() string {
	var head string
	switch {
	case f.testBrowser == nil:
		return "a driver"
	case isRemnant(f.testBrowser.proc):
		head = fmt.Sprintf("an ended test browser's %s process", f.testBrowser.role)
	case f.testBrowser.family().Headless(&f.testBrowser.image().Invocation):
		head = "a headless browser"
	default:
		head = "a test browser"
	}
	if f.hasDriver {
		return "a driver with " + head
	}
	return head
}

func (r Rules) why(blocker findings.Blocker, f facts) string {
	switch blocker {
	case findings.Age:
		return fmt.Sprintf("has run for %s, and may have been detached on purpose; old enough in %s",
			text.Duration(f.age), text.Duration(MinAge-f.age))
	case findings.Weight:
		return fmt.Sprintf("holds %s, under the %s of --min-footprint",
			text.Bytes(*f.footprint), text.Bytes(r.minFootprint()))
	case findings.Pressure:
		return fmt.Sprintf("memory pressure is %s, and must reach %s; --pressure any lifts this",
			f.pressure.Level, r.Pressure)
	case findings.Terminal:
		return fmt.Sprintf("%s has a controlling terminal, so a person may have started it", f.onTerminal)
	case findings.Busy:
		return f.whyBusy()
	case findings.Managed:
		return f.manager.String()
	case findings.Exempt:
		return fmt.Sprintf("--keep names %s (%d)", f.exempt.name, f.exempt.process.PID)
	}
	const shown = 2
	messages := distinctMessages(f.readErrs)
	if len(messages) > shown {
		messages = append(messages[:shown], fmt.Sprintf("and %d more", len(messages)-shown))
	}
	return strings.Join(messages, "; ")
}

func (f facts) whyHeld() string {
	var owners []string
	for _, owner := range f.owners {
		owners = append(owners, owner.String())
	}
	return fmt.Sprintf("%s, held by the left-over %s", f.subject(), strings.Join(owners, " and "))
}

func (f facts) whyBusy() string {
	protocol := browser.Chromium.Protocol()
	if f.testBrowser != nil {
		protocol = f.testBrowser.family().Protocol()
	}
	switch {
	case f.recentPort != 0:
		return fmt.Sprintf("the driver's port %d had a client in the last minute, "+
			"and such clients reconnect for each command", f.recentPort)
	case f.running:
		return fmt.Sprintf("is running now, and has no %s endpoint to tell for whom", protocol)
	}
	return fmt.Sprintf("has used %s of CPU, and has no %s endpoint to tell for whom", text.Duration(f.cpu), protocol)
}

func (c *client) String() string {
	switch tcp := c.connection; {
	case tcp != nil && c.atDriver:
		return fmt.Sprintf("a client at %s is attached to the driver's port %d", tcp.Remote, tcp.Local.Port())
	case tcp != nil:
		return fmt.Sprintf("a client at %s is attached to %s port %d", tcp.Remote, c.family.Protocol(), tcp.Local.Port())
	case c.pipeHolder != nil:
		return fmt.Sprintf("%s is attached to the %s pipe", c.pipeHolder, c.family.Protocol())
	}
	return fmt.Sprintf("a client is attached to the %s pipe", c.family.Protocol())
}

func (m *manager) String() string {
	switch m.kind {
	case openJob:
		return fmt.Sprintf("is in the open job %q of user %d", m.job.ID, m.job.UID)
	case containsInit:
		return fmt.Sprintf("%s is the init of a PID namespace, which would end with it", m.process)
	case containsBrood:
		return "brood itself runs in this tree"
	case containerCommand:
		return fmt.Sprintf("is the command of the container init %s (%d), which would end with it",
			m.process.Name, m.process.PID)
	}
	return fmt.Sprintf("is the main process of %s; stop it with systemctl", path.Base(m.service))
}

// distinctMessages returns the errors' messages without duplicates. The result is never nil.
func distinctMessages(errs []error) []string {
	distinct := []string{}
	seen := map[string]bool{}
	for _, err := range errs {
		if message := err.Error(); !seen[message] {
			seen[message] = true
			distinct = append(distinct, message)
		}
	}
	return distinct
}
