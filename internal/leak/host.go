package leak

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/linux/pressure"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/linux/socket"
	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/track/lineage"
	"github.com/brood/brood/procfs"
)

// host is one look at the processes: the table from /proc, with the agent's
// lineage. All else is read on demand.
type host struct {
	opts      Options
	table     *process.Table
	all       []*node
	byRow     map[*process.Process]*node
	uptime    time.Duration
	tempRoots []string
	// faults concern every tree.
	faults []error

	pressure *pressure.Reading
	browsers once[[]*node]
	tcp      map[string][]socket.TCP // by network namespace
}

func readHost(ctx context.Context, opts Options) (*host, error) {
	table, err := process.ReadTable()
	if err != nil {
		return nil, err
	}
	h := newHost(table, opts)
	// Fetched after the table, the lineage has every process in it.
	if opts.Lineage != nil {
		if known, err := opts.Lineage(ctx); err != nil {
			h.faults = append(h.faults, fmt.Errorf("ask the agent: %w", err))
		} else if known != nil {
			h.addOrigins(known.Processes)
		}
	}
	return h, ctx.Err()
}

func newHost(table *process.Table, opts Options) *host {
	h := &host{
		opts: opts, table: table, byRow: make(map[*process.Process]*node, len(table.All)),
		uptime: process.Uptime(), tempRoots: TempRoots(), tcp: map[string][]socket.TCP{},
		faults: table.Faults, // A process that cannot be read may belong to any tree.
	}
	if opts.Uptime != nil {
		h.uptime = opts.Uptime()
	}
	for _, row := range table.All {
		p := &node{Process: row}
		h.all, h.byRow[row] = append(h.all, p), p
	}
	for _, p := range h.all {
		if p.parent = h.byRow[p.Parent]; p.parent != nil {
			p.parent.children = append(p.parent.children, p)
		}
	}
	return h
}

func (h *host) addOrigins(origins []agentapi.Origin) {
	for i := range origins {
		if p := h.find(origins[i].ID); p != nil {
			p.origin = &origins[i]
		}
	}
}

// find and byPID return nil for a process that the table lacks.
func (h *host) find(id process.ID) *node { return h.byRow[h.table.Find(id)] }
func (h *host) byPID(pid int) *node      { return h.byRow[h.table.ByPID(pid)] }

// comesFrom reports whether p is ancestor or descends from it, by current
// parents or through a live creator.
func (h *host) comesFrom(p, ancestor *node) bool {
	above := func(p *node) []*node {
		both := []*node{p.parent}
		if creator := p.creator(); creator != nil {
			both = append(both, h.find(creator.ID))
		}
		return slices.DeleteFunc(both, func(p *node) bool { return p == nil })
	}
	for found := range lineage.Subtree(p, above) {
		if found == ancestor {
			return true
		}
	}
	return false
}

// allBrowsers reads the command line of every process, so it is a last resort.
func (h *host) allBrowsers() []*node {
	browsers, _ := h.browsers.get(func() ([]*node, error) {
		return slices.DeleteFunc(slices.Clone(h.all), func(p *node) bool { return !p.isBrowser() }), nil
	})
	return browsers
}

func (h *host) readPressure(ctx context.Context) pressure.Reading {
	if h.pressure == nil {
		h.pressure = new(pressure.Read(ctx, procfs.Default().Root()))
	}
	return *h.pressure
}

func (h *host) warnings() []string {
	warnings := sentences(h.faults)
	unread := h.table.Denied
	for _, p := range h.all {
		if p.loaded != nil && p.loaded.commandErr != nil && !process.IsGone(p.loaded.commandErr) {
			unread++
		}
	}
	if unread > 0 {
		warnings = append(warnings, text.Count(unread, "process", "processes")+" could not be read, so trees may be missing")
	}
	return warnings
}
