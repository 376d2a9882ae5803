package leak

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	chromium "github.com/brood/brood/internal/browser"
	procdir "github.com/brood/brood/internal/proc"
	"github.com/brood/brood/procfs"
)

// inquiry gathers the evidence about one tree.
type inquiry struct {
	*table
	root    *process
	members []place
	// heads are the members whose flags the tree is judged by: its browsers, or
	// the root of what remains of one.
	heads    []*process
	profiles map[*process]Profile
	evidence evidence
}

// describe returns false if the root has ended meanwhile.
func (t *table) describe(ctx context.Context, b *brood, judge bool) (Tree, bool) {
	q := &inquiry{table: t, root: b.root, members: b.places(), profiles: map[*process]Profile{}}
	q.evidence.faults = slices.Clone(t.faults)
	for _, err := range b.faults {
		q.doubt(err)
	}
	for _, at := range q.members {
		if at.isBrowser() || at.depth == 0 && isRemnant(at.process) {
			q.heads = append(q.heads, at.process)
		}
	}
	q.classify()
	q.applyKeep()

	tree := Tree{
		RootPID: b.root.PID, RootStartTicks: b.root.StartTicks, Name: b.root.name(),
		Desktop: q.evidence.desktop != "", Orphaned: t.isOrphan(b.root),
		AgeSeconds: max(0, t.uptime-fromTicks(b.root.StartTicks)).Seconds(),
	}
	q.addMembers(&tree)
	if len(tree.Members) == 0 || tree.Members[0].ID != tree.Root() {
		return Tree{}, false
	}
	q.addOwner(&tree)
	for _, head := range q.heads {
		if profile, ok := q.profiles[head]; ok {
			tree.Profiles = append(tree.Profiles, profile)
			if tree.Profile == nil && profile.Path != "" {
				tree.Profile, tree.Harness = &profile.Path, chromium.Harness(profile.Path)
			}
		}
	}
	if judge {
		q.findClients()
		q.findActivity()
		q.findManager()
		q.evidence.footprint, q.evidence.rootFootprint = tree.FootprintBytes, tree.Members[0].FootprintBytes
		q.evidence.pressure = t.readPressure(ctx)
		tree.Judgement = t.opts.judge(q.evidence)
	}
	return tree, true
}

// doubt notes evidence that could not be read. A member that has ended needs none.
func (q *inquiry) doubt(err error) {
	if err == nil || procdir.IsGone(err) {
		return
	}
	fault := err.Error()
	// One refusal brings many, all with one cure.
	if errors.Is(err, fs.ErrPermission) && os.Geteuid() != 0 {
		fault = "its processes or files are closed to this user; run brood as root"
	}
	if !slices.Contains(q.evidence.faults, fault) {
		q.evidence.faults = append(q.evidence.faults, fault)
	}
}

func (q *inquiry) addMembers(tree *Tree) {
	tree.FootprintBytes, tree.RSSBytes, tree.PrivateBytes = new(uint64), new(uint64), new(uint64)
	for _, at := range q.members {
		member := at.member()
		// Read anew, and last, this confirms that all earlier reads were of this process.
		status, err := read(at.process, procdir.Dir.Status)
		if err == nil && (status.RSSBytes == nil || status.SwapBytes == nil) {
			err = at.explainNoMemory()
		}
		if procdir.IsGone(err) {
			continue
		}
		q.doubt(err)
		q.doubt(at.program().commandErr)
		if err == nil {
			member.RSSBytes, member.PrivateBytes = status.RSSBytes, status.PrivateBytes
			member.FootprintBytes = q.sum(status.RSSBytes, status.SwapBytes)
			if at.depth == 0 {
				tree.UID = &status.UID
			}
		}
		tree.Members = append(tree.Members, member)
		if !at.kept {
			tree.Processes++
			tree.FootprintBytes = q.sum(tree.FootprintBytes, member.FootprintBytes)
			tree.RSSBytes = q.sum(tree.RSSBytes, member.RSSBytes)
			tree.PrivateBytes = q.sum(tree.PrivateBytes, member.PrivateBytes)
		}
	}
}

// explainNoMemory tells a process on its way out from a status that lacks figures.
func (p *process) explainNoMemory() error {
	if _, err := read(p, procdir.Dir.Executable); procdir.IsGone(err) {
		return procfs.ErrGone
	}
	return fmt.Errorf("process %d: status has no VmRSS or no VmSwap", p.PID)
}

func (q *inquiry) sum(a, b *uint64) *uint64 {
	total := Sum(a, b)
	if total == nil && a != nil && b != nil {
		q.doubt(errors.New("the tree's memory overflows 64 bits"))
	}
	return total
}

func (at place) member() Member {
	m := Member{ID: at.id(), PPID: at.PPID, Depth: at.depth, Name: at.programName(), Script: at.script(), Kept: at.kept}
	if role := at.fullRole(); role != chromium.NoRole {
		m.Role = new(role.String())
	}
	if at.program().exeErr == nil {
		m.Executable = at.program().executable
	}
	if at.isBrowser() || at.isTyped() {
		// In a rewritten title a URL may cling to the profile, which is shown apart.
		m.Flags = slices.DeleteFunc(at.program().command.PublicFlags(), func(flag string) bool {
			return strings.HasPrefix(flag, "--user-data-dir")
		})
	}
	return m
}

func (q *inquiry) addOwner(tree *Tree) {
	if q.root.origin != nil {
		tree.Jobs = q.root.origin.Jobs
	}
	tree.Owner = q.root.creator()
	if parent := q.root.parent; tree.Owner == nil && parent != nil && !tree.Orphaned {
		tree.Owner = &Creator{ID: parent.id(), Name: parent.programName()}
		if script := parent.script(); script != "" {
			tree.Owner.Name += " " + script
		}
	}
}
