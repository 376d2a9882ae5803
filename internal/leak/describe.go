package leak

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report/findings"
	"github.com/brood/brood/procfs"
)

// treeReader gathers the facts about one tree.
type treeReader struct {
	*host
	root    *node
	members []*member
	// deciders are the members whose flags the tree is judged by: its browsers, or
	// the root of what remains of one.
	deciders []*member
	profiles map[*node]findings.Profile
	facts    facts
}

// describe returns nil if the root has ended meanwhile, or holds only a person's browser.
func (h *host) describe(ctx context.Context, g *group, judge bool) *findings.Tree {
	r := &treeReader{host: h, root: g.root, members: g.members(), profiles: map[*node]findings.Profile{}}
	r.facts.faults = slices.Clone(h.faults)
	r.doubt(g.doubt)
	for _, m := range r.members {
		if m.role == browser.Browser || m.depth == 0 && isRemnant(m.node) {
			r.deciders = append(r.deciders, m)
		}
	}
	r.classify()
	if r.facts.owners = g.owners; g.owners != nil && r.facts.testBrowser == nil && r.facts.desktop != notDesktop {
		return nil
	}
	r.applyKeep()

	tree := &findings.Tree{
		RootPID: g.root.PID, RootStartTicks: g.root.StartTicks, Name: g.root.name(), AgeSeconds: h.ageOf(g.root).Seconds(),
		Desktop: r.facts.desktop != notDesktop, Orphaned: g.root.isOrphan(), Owner: r.owner(),
	}
	if g.root.origin != nil {
		tree.Jobs = g.root.origin.Jobs
	}
	for _, owner := range g.owners {
		tree.HeldBy = append(tree.HeldBy, owner.ID())
	}
	r.addMembers(tree)
	if len(tree.Members) == 0 || tree.Members[0].ID != tree.Root() {
		return nil
	}
	for _, decider := range r.deciders {
		if profile, ok := r.profiles[decider.node]; ok {
			tree.Profiles = append(tree.Profiles, profile)
			if tree.Profile == nil && profile.Path != "" {
				tree.Profile, tree.Harness = &profile.Path, browser.Harness(profile.Path)
			}
		}
	}
	if judge {
		r.findClients()
		r.findActivity()
		r.findManager()
		r.facts.footprint, r.facts.rootFootprint = tree.FootprintBytes, tree.Members[0].FootprintBytes
		r.facts.pressure = h.readPressure(ctx)
		tree.Judgement = h.opts.judge(r.facts)
		h.opts.explain(tree.Judgement, r.facts)
	}
	return tree
}

var errNeedsRoot = errors.New("its processes or files are closed to this user; run brood as root")

// doubt notes a fact that could not be read. A member that has ended needs none.
func (r *treeReader) doubt(err error) {
	if err == nil || process.IsGone(err) {
		return
	}
	// One refusal brings many, all with one cure.
	if errors.Is(err, fs.ErrPermission) && os.Geteuid() != 0 {
		err = errNeedsRoot
	}
	r.facts.faults = append(r.facts.faults, err)
}

func (r *treeReader) addMembers(tree *findings.Tree) {
	tree.FootprintBytes, tree.RSSBytes, tree.PrivateBytes = new(uint64), new(uint64), new(uint64)
	tree.Memory = findings.NewMemory(new(uint64), new(uint64))
	for _, m := range r.members {
		entry := m.entry()
		// No rule depends on PSS, so a failure to read it raises no doubt.
		if rollup, err := process.Read(m.ID(), process.Dir.Rollup); err == nil {
			entry.Memory = findings.NewMemory(rollup.PrivatePSSBytes, rollup.SharedPSSBytes)
		}
		// Read anew, and last, this confirms that all earlier reads were of this process.
		status, err := process.Read(m.ID(), process.Dir.Status)
		if err == nil && (status.RSSBytes == nil || status.SwapBytes == nil) {
			err = m.explainNoMemory()
		}
		if process.IsGone(err) {
			continue
		}
		r.doubt(err)
		r.doubt(m.image().commandErr)
		if err == nil {
			entry.RSSBytes, entry.PrivateBytes = status.RSSBytes, status.PrivateBytes
			entry.FootprintBytes = r.sum(status.RSSBytes, status.SwapBytes)
			if m.depth == 0 {
				tree.UID = &status.UID
			}
		}
		tree.Members = append(tree.Members, entry)
		if !m.kept {
			tree.Processes++
			tree.FootprintBytes = r.sum(tree.FootprintBytes, entry.FootprintBytes)
			tree.RSSBytes = r.sum(tree.RSSBytes, entry.RSSBytes)
			tree.PrivateBytes = r.sum(tree.PrivateBytes, entry.PrivateBytes)
			tree.Memory = tree.Plus(entry.Memory)
		}
	}
}

// explainNoMemory tells a process on its way out from a status that lacks figures.
func (p *node) explainNoMemory() error {
	if _, err := process.Read(p.ID(), process.Dir.Executable); process.IsGone(err) {
		return procfs.ErrGone
	}
	return fmt.Errorf("process %d: status has no VmRSS or no VmSwap", p.PID)
}

func (r *treeReader) sum(a, b *uint64) *uint64 {
	total := findings.Sum(a, b)
	if total == nil && a != nil && b != nil {
		r.doubt(errors.New("the tree's memory overflows 64 bits"))
	}
	return total
}

func (m *member) entry() findings.Member {
	image := m.image()
	entry := findings.Member{
		ID: m.ID(), PPID: m.PPID, Depth: m.depth, Name: m.programName(), Executable: image.Executable, Script: image.Script, Kept: m.kept,
	}
	if m.role != browser.NoRole {
		entry.Role = new(m.role.String())
	}
	if m.role == browser.Browser || m.role == browser.Driver || m.depth == 0 && isRemnant(m.node) {
		entry.Family = m.family().String()
	}
	if m.role == browser.Browser || m.role != browser.NoRole && m.isTyped() {
		// In a rewritten title a URL may cling to the profile, which is shown apart.
		entry.Flags = browser.WithoutProfile(m.family().Shown(image.Flags))
	}
	return entry
}

// owner returns who started the root: as the agent saw it, or else its parent.
func (r *treeReader) owner() *agentapi.Creator {
	var owner agentapi.Creator
	switch creator, parent := r.root.creator(), r.root.parent; {
	case creator != nil:
		owner = *creator
	case parent != nil && !r.root.isOrphan():
		owner = agentapi.Creator{ID: parent.ID(), Name: parent.programName()}
	default:
		return nil
	}
	if live := r.find(owner.ID); live != nil && owner.Script == "" {
		owner.Script = live.image().Script
	}
	owner.Name = (&program.Names{Name: owner.Name, Script: owner.Script}).Label()
	return &owner
}
