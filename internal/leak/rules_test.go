package leak

import (
	"errors"
	"fmt"
	"net/netip"
	"testing"
	"time"

	"github.com/brood/brood/internal/linux/pressure"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/linux/socket"
)

func TestJudge(t *testing.T) {
	size := func(n uint64) *uint64 { return &n }
	some := &node{Process: &process.Process{}, loaded: &image{}}
	for name, c := range map[string]struct {
		change func(*facts, *Rules)
		want   string
	}{
		"at every limit":        {func(*facts, *Rules) {}, "leaked []"},
		"client":                {func(e *facts, _ *Rules) { e.client = &client{} }, "in_use []"},
		"desktop with client":   {func(e *facts, _ *Rules) { e.desktop, e.client = headed, &client{} }, "desktop []"},
		"young":                 {func(e *facts, _ *Rules) { e.age-- }, "leaked [age]"},
		"light":                 {func(e *facts, _ *Rules) { *e.footprint-- }, "leaked [weight]"},
		"light by flag":         {func(_ *facts, r *Rules) { r.MinFootprint = size(1 << 40) }, "leaked [weight]"},
		"heavy root":            {func(e *facts, r *Rules) { r.MinFootprint, e.rootFootprint = size(1<<40), size(2<<30) }, "leaked []"},
		"heavy root by flag":    {func(_ *facts, r *Rules) { r.MinFootprint, r.MinRootFootprint = size(1<<40), size(1) }, "leaked []"},
		"not critical":          {func(_ *facts, r *Rules) { r.Pressure = pressure.AtCritical }, "leaked [pressure]"},
		"unknown pressure":      {func(e *facts, _ *Rules) { e.pressure = pressure.Reading{} }, "leaked [pressure]"},
		"any pressure":          {func(e *facts, r *Rules) { e.pressure, r.Pressure = pressure.Reading{}, pressure.Any }, "leaked []"},
		"undriven, spinning":    {func(e *facts, _ *Rules) { e.running, e.cpu = true, time.Hour }, "leaked []"},
		"no endpoint":           {func(e *facts, _ *Rules) { e.noEndpoint = true }, "leaked []"},
		"no endpoint, running":  {func(e *facts, _ *Rules) { e.noEndpoint, e.running = true, true }, "leaked [busy]"},
		"no endpoint, much CPU": {func(e *facts, _ *Rules) { e.noEndpoint, e.cpu = true, e.cpu+1 }, "leaked [busy]"},
		"everything": {func(e *facts, _ *Rules) {
			*e = facts{
				recentPort: 1, footprint: size(0), rootFootprint: size(0), onTerminal: some, manager: &manager{},
				exempt: &exemption{"x", some}, faults: []error{errors.New("x")},
			}
		}, "leaked [age weight pressure terminal busy managed exempt unreadable]"},
	} {
		e := facts{age: 300 * time.Second, cpu: time.Minute, footprint: size(256 << 20), rootFootprint: size(1), pressure: pressure.Reading{Level: pressure.Warn}}
		var rules Rules
		c.change(&e, &rules)
		j := rules.judge(e)
		if rules.explain(j, e); fmt.Sprint(j.Verdict, " ", j.BlockedBy) != c.want || j.Reason == "" || len(j.Why) != len(j.BlockedBy) {
			t.Errorf("%s: got %+v, want %s", name, j, c.want)
		}
	}
}

func TestFindConnections(t *testing.T) {
	const server, client, own = "127.0.0.1:9222", "127.0.0.1:40000", 7
	end := func(local, remote string, state socket.State, inode uint64) socket.TCP {
		return socket.TCP{Local: netip.MustParseAddrPort(local), Remote: netip.MustParseAddrPort(remote), State: state, Inode: inode}
	}
	accepted := end(server, client, socket.Established, own)
	for name, c := range map[string]struct {
		sockets          []socket.TCP
		attached, recent bool
	}{
		"a stranger":            {[]socket.TCP{accepted, end(client, server, socket.Established, 8)}, true, false},
		"from another host":     {[]socket.TCP{end(server, "192.0.2.1:5", socket.Established, own)}, true, false},
		"not yet accepted":      {[]socket.TCP{end(server, client, socket.Established, 0)}, true, false},
		"the tree's own driver": {[]socket.TCP{accepted, end(client, server, socket.Established, own)}, false, false},
		"the client has left":   {[]socket.TCP{end(server, client, socket.CloseWait, own)}, false, false},
		"another listener's":    {[]socket.TCP{end("[::1]:9222", "[::1]:40000", socket.Established, 8)}, false, false},
		"the server closed":     {[]socket.TCP{end(server, client, socket.TimeWait, 0)}, false, true},
		"the client closed":     {[]socket.TCP{end(client, server, socket.TimeWait, 0)}, false, true},
	} {
		attached, recentPort := findConnections(c.sockets, []netip.AddrPort{netip.MustParseAddrPort(server)}, map[uint64]bool{own: true})
		if (attached != nil) != c.attached || (recentPort != 0) != c.recent {
			t.Errorf("%s: got %+v and the recent port %d", name, attached, recentPort)
		}
	}
}
