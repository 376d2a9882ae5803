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

// host is one snapshot of the process table, combined with the agent's lineage. All else is read on demand.
type host struct {
	opts      Options
	table     *process.Table
	all       []*proc
	byEntry   map[*process.Entry]*proc
	uptime    time.Duration
	tempRoots []string
	// readErrs block every tree.
	readErrs []error

	pressure *pressure.Reading
	browsers once[[]*proc]
	tcp      map[string][]socket.TCP // by network namespace
}

func readHost(ctx context.Context, opts Options) (*host, error) {
	table, err := process.ReadTable()
	if err != nil {
		return nil, err
	}
	h := newHost(table, opts)
	// The lineage is fetched second, so that it covers every process in the table.
	if opts.Lineage != nil {
		known, err := opts.Lineage(ctx)
		if err != nil {
			h.readErrs = append(h.readErrs, fmt.Errorf("cannot use the agent: %w", err))
		} else if known != nil {
			h.addOrigins(known.Processes)
		}
	}
	return h, ctx.Err()
}

func newHost(table *process.Table, opts Options) *host {
	h := &host{
		opts: opts, table: table, byEntry: make(map[*process.Entry]*proc, len(table.All)),
		uptime: process.Uptime(), tempRoots: TempRoots(), tcp: map[string][]socket.TCP{},
		readErrs: table.Errors, // A process that cannot be read may belong to any tree.
	}
	if opts.Uptime != nil {
		h.uptime = opts.Uptime()
	}
	for _, entry := range table.All {
		p := &proc{Entry: entry}
		h.all = append(h.all, p)
		h.byEntry[entry] = p
	}
	for _, p := range h.all {
		p.parent = h.byEntry[p.Parent]
		if p.parent != nil {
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

// find and byPID return nil for a process that is not in the table.
func (h *host) find(id process.ID) *proc { return h.byEntry[h.table.Find(id)] }
func (h *host) byPID(pid int) *proc      { return h.byEntry[h.table.ByPID(pid)] }

// comesFrom reports whether p is ancestor or descends from it, through current parents or live creators.
func (h *host) comesFrom(p, ancestor *proc) bool {
	above := func(p *proc) []*proc {
		both := []*proc{p.parent}
		if creator := p.creator(); creator != nil {
			both = append(both, h.find(creator.ID))
		}
		return slices.DeleteFunc(both, func(p *proc) bool { return p == nil })
	}
	for found := range lineage.Subtree(p, above) {
		if found == ancestor {
			return true
		}
	}
	return false
}

// allBrowsers reads the command line of every process, so it is a last resort.
func (h *host) allBrowsers() []*proc {
	browsers, _ := h.browsers.get(func() ([]*proc, error) {
		return slices.DeleteFunc(slices.Clone(h.all), func(p *proc) bool { return !p.isBrowser() }), nil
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
	warnings := distinctMessages(h.readErrs)
	unread := h.table.Denied
	for _, p := range h.all {
		if p.cachedImage != nil && p.cachedImage.commandErr != nil && !process.IsGone(p.cachedImage.commandErr) {
			unread++
		}
	}
	if unread > 0 {
		count := text.Processes(unread)
		warnings = append(warnings, count+" could not be read, so trees may be missing")
	}
	return warnings
}
