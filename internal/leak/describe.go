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

// treeReader collects the facts about one tree.
type treeReader struct {
	*host
	root    *proc
	members []*member
	// browserRoots are the members whose flags decide the verdict: the browsers, or the root of a remnant.
	browserRoots []*member
	profiles     map[*proc]findings.Profile
	facts        facts
}

// describe reads a tree, and judges it if asked to. It returns nil if the root has exited meanwhile, or if the tree
// is a held one whose only browsers are desktop browsers.
func (h *host) describe(ctx context.Context, g *group, judge bool) *findings.Tree {
	r := &treeReader{host: h, root: g.root, members: g.members(), profiles: map[*proc]findings.Profile{}}
	r.facts.readErrs = slices.Clone(h.readErrs)
	r.recordError(g.readErr)
	for _, m := range r.members {
		if m.role == browser.Browser || m.depth == 0 && isRemnant(m.proc) {
			r.browserRoots = append(r.browserRoots, m)
		}
	}
	r.classify()
	r.facts.owners = g.owners
	if g.owners != nil && r.facts.testBrowser == nil && r.facts.desktop != notDesktop {
		return nil
	}
	r.applyKeep()

	tree := &findings.Tree{
		RootPID: g.root.PID, RootStartTicks: g.root.StartTicks, Name: g.root.displayName(), Owner: r.owner(),
		AgeSeconds: h.ageOf(g.root).Seconds(), Desktop: r.facts.desktop != notDesktop, Orphaned: g.root.isOrphan(),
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
	for _, m := range r.browserRoots {
		if profile, ok := r.profiles[m.proc]; ok {
			tree.Profiles = append(tree.Profiles, profile)
			if tree.Profile == nil && profile.Path != "" {
				tree.Profile = &profile.Path
				tree.Harness = browser.Harness(profile.Path)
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

// recordError notes a failed read, which blocks the tree. It ignores nil, and errors from a member that has exited.
func (r *treeReader) recordError(err error) {
	if err == nil || process.IsGone(err) {
		return
	}
	// Permission errors come in large numbers and have the same fix, so they share one message.
	if errors.Is(err, fs.ErrPermission) && os.Geteuid() != 0 {
		err = errNeedsRoot
	}
	r.facts.readErrs = append(r.facts.readErrs, err)
}

// addMembers lists the members that are still alive, and sums the memory of those that are not kept.
func (r *treeReader) addMembers(tree *findings.Tree) {
	tree.FootprintBytes, tree.RSSBytes, tree.PrivateBytes = new(uint64), new(uint64), new(uint64)
	tree.Memory = findings.NewMemory(new(uint64), new(uint64))
	for _, m := range r.members {
		entry := m.entry()
		// No rule depends on PSS, so a failure to read it does not block the tree.
		if rollup, err := process.Read(m.ID(), process.Dir.Rollup); err == nil {
			entry.Memory = findings.NewMemory(rollup.PrivatePSSBytes, rollup.SharedPSSBytes)
		}
		// This read bypasses the cache and comes last, so it proves that the PID was not reused meanwhile.
		status, err := process.Read(m.ID(), process.Dir.Status)
		if err == nil && (status.RSSBytes == nil || status.SwapBytes == nil) {
			err = m.missingMemoryError()
		}
		if process.IsGone(err) {
			continue
		}
		r.recordError(err)
		r.recordError(m.image().commandErr)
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

// missingMemoryError is for a status file without memory figures. That is normal for a process that is exiting, for
// which it returns procfs.ErrGone.
func (p *proc) missingMemoryError() error {
	if _, err := process.Read(p.ID(), process.Dir.Executable); process.IsGone(err) {
		return procfs.ErrGone
	}
	return fmt.Errorf("process %d: status has no VmRSS or no VmSwap", p.PID)
}

func (r *treeReader) sum(a, b *uint64) *uint64 {
	total := findings.Sum(a, b)
	if total == nil && a != nil && b != nil {
		r.recordError(errors.New("the tree's memory overflows 64 bits"))
	}
	return total
}

func (m *member) entry() findings.Member {
	image := m.image()
	entry := findings.Member{
		ID: m.ID(), PPID: m.PPID, Depth: m.depth, Kept: m.kept,
		Name: m.programName(), Executable: image.Executable, Script: image.Script,
	}
	if m.role != browser.NoRole {
		entry.Role = new(m.role.String())
	}
	if m.role == browser.Browser || m.role == browser.Driver || m.depth == 0 && isRemnant(m.proc) {
		entry.Family = m.family().String()
	}
	if m.role == browser.Browser || m.role != browser.NoRole && m.isBrowserChild() {
		// The profile is shown separately, because in a rewritten title a URL may be joined to its path.
		entry.Flags = browser.WithoutProfile(m.family().PublicFlags(image.Flags))
	}
	return entry
}

// owner returns the process that started the root: the creator that the agent saw, or else its parent. It returns
// nil if that is unknown.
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
