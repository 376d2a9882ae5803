package leak

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/findings"
	"github.com/brood/brood/procfs"
)

// LineageFunc fetches the agent's current lineage. It returns nil and no error if there is no agent. A process that
// is missing from the lineage is judged as if there were no agent. An error blocks every tree, because any of them
// might belong to an open job.
type LineageFunc func(context.Context) (*agentapi.Lineage, error)

// Options says what to scan and how to judge it. The zero value scans the whole host, with the default rules and
// without the agent.
type Options struct {
	Rules
	// Lineage may be nil.
	Lineage LineageFunc
	// Under, unless 0, selects the trees whose root is that process or descends from it.
	Under int
	// Uptime replaces the clock that ages are measured by, for tests.
	Uptime func() time.Duration
}

// Scan judges every orphaned tree.
func Scan(ctx context.Context, opts Options) (findings.Scan, error) {
	h, err := readHost(ctx, opts)
	if err != nil {
		return findings.Scan{}, err
	}
	return h.list(ctx, h.groups((*proc).isOrphan, true), true)
}

// Rescan judges one tree again. It returns nil if root is no longer the root of an orphaned tree.
func Rescan(ctx context.Context, opts Options, root process.ID) (*findings.Tree, error) {
	h, err := readHost(ctx, opts)
	if err != nil {
		return nil, err
	}
	for _, g := range h.groups((*proc).isOrphan, true) {
		if g.root.ID() == root {
			return h.describe(ctx, g, true), nil
		}
	}
	return nil, nil
}

// Browsers lists every tree, orphaned or not, and judges none.
func Browsers(ctx context.Context, opts Options) (findings.Scan, error) {
	h, err := readHost(ctx, opts)
	if err != nil {
		return findings.Scan{}, err
	}
	return h.list(ctx, h.groups(anyProcess, false), false)
}

func anyProcess(*proc) bool { return true }

func (h *host) list(ctx context.Context, groups []*group, judge bool) (findings.Scan, error) {
	under := h.byPID(h.opts.Under)
	if h.opts.Under != 0 && under == nil {
		return findings.Scan{}, fmt.Errorf("look under process %d: %w", h.opts.Under, procfs.ErrGone)
	}
	found := findings.Scan{Trees: []findings.Tree{}}
	for _, g := range groups {
		if err := ctx.Err(); err != nil {
			return findings.Scan{}, err
		}
		if under != nil && !h.comesFrom(g.root, under) {
			continue
		}
		if tree := h.describe(ctx, g, judge); tree != nil {
			found.Trees = append(found.Trees, *tree)
		}
	}
	slices.SortFunc(found.Trees, func(a, b findings.Tree) int {
		return cmp.Or(report.HeavierFirst(a.FootprintBytes, b.FootprintBytes), cmp.Compare(a.RootPID, b.RootPID))
	})
	found.Pressure = h.pressure
	found.Warnings = h.warnings()
	return found, nil
}

// TempRoots returns the directories under which profiles are temporary, according to brood's own environment. A
// directory that is reached through a symbolic link is listed under both paths.
func TempRoots() []string {
	roots := browser.TempRoots(os.Getenv)
	for _, root := range slices.Clone(roots) {
		resolved, err := filepath.EvalSymlinks(root)
		if err == nil && resolved != "/" && !slices.Contains(roots, resolved) {
			roots = append(roots, resolved)
		}
	}
	return roots
}
