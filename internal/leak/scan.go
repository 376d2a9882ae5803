// Package leak finds browser trees on a host, and decides which are leaked and
// what forbids ending them. It only reads.
//
// Trees are built from a table of every process's stat. All else is read on
// demand, and what cannot be read blocks the tree that it concerns.
package leak

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	chromium "github.com/brood/brood/internal/browser"
	"github.com/brood/brood/internal/pressure"
	"github.com/brood/brood/procfs"
)

// Options says where to look and how to judge. The zero value looks at the
// whole host, with the default rules and without the agent.
type Options struct {
	Rules
	FS procfs.FS
	// Lineage may be nil.
	Lineage LineageFunc
	// Under, unless 0, selects the trees whose root is that process or descends from it.
	Under int
	// Only, unless nil, hides every other process.
	Only []ID
	// Uptime replaces the clock that ages are measured by, for tests.
	Uptime func() time.Duration
}

// Scan judges every orphaned tree.
func Scan(ctx context.Context, opts Options) (Findings, error) {
	t, err := readTable(ctx, opts)
	if err != nil {
		return Findings{}, err
	}
	return t.findings(ctx, t.isOrphan, true)
}

// Rescan judges one tree anew. It returns nil if root is no longer the root of
// an orphaned tree.
func Rescan(ctx context.Context, opts Options, root ID) (*Tree, error) {
	t, err := readTable(ctx, opts)
	if err != nil {
		return nil, err
	}
	for _, b := range t.broods(t.isOrphan) {
		if b.root.id() == root {
			if tree, ok := t.describe(ctx, b, true); ok {
				return &tree, nil
			}
		}
	}
	return nil, nil
}

// Browsers lists every tree, orphaned or not, and judges none.
func Browsers(ctx context.Context, opts Options) (Findings, error) {
	t, err := readTable(ctx, opts)
	if err != nil {
		return Findings{}, err
	}
	return t.findings(ctx, func(*process) bool { return true }, false)
}

func (t *table) findings(ctx context.Context, eligible func(*process) bool, judge bool) (Findings, error) {
	under := t.byPID[t.opts.Under]
	if t.opts.Under != 0 && under == nil {
		return Findings{}, fmt.Errorf("look under process %d: %w", t.opts.Under, procfs.ErrGone)
	}
	found := Findings{Trees: []Tree{}}
	for _, b := range t.broods(eligible) {
		if err := ctx.Err(); err != nil {
			return Findings{}, err
		}
		if under != nil && !t.comesFrom(b.root, under) {
			continue
		}
		if tree, ok := t.describe(ctx, b, judge); ok {
			found.Trees = append(found.Trees, tree)
		}
	}
	slices.SortFunc(found.Trees, func(a, b Tree) int {
		return cmp.Or(cmp.Compare(valueOr(b.FootprintBytes, 0), valueOr(a.FootprintBytes, 0)), cmp.Compare(a.RootPID, b.RootPID))
	})
	found.Pressure, found.Warnings = t.pressure, t.warnings()
	return found, nil
}

func (t *table) readPressure(ctx context.Context) pressure.Reading {
	if t.pressure == nil {
		t.pressure = new(pressure.Read(ctx, t.opts.FS.Root()))
	}
	return *t.pressure
}

// TempRoots returns the directories under which profiles are temporary, by
// brood's own environment: each as it is named, and without links.
func TempRoots() []string {
	roots := chromium.TempRoots(os.Getenv)
	for _, root := range slices.Clone(roots) {
		resolved, err := filepath.EvalSymlinks(root)
		if err == nil && resolved != "/" && !slices.Contains(roots, resolved) {
			roots = append(roots, resolved)
		}
	}
	return roots
}
