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
	tib := size(1 << 40)
	var unknown pressure.Reading
	some := &proc{Entry: &process.Entry{}, cachedImage: &image{}}
	for name, c := range map[string]struct {
		change func(*facts, *Rules)
		want   string
	}{
		"at every limit":   {func(*facts, *Rules) {}, "leaked []"},
		"client":           {func(f *facts, _ *Rules) { f.client = &client{} }, "in_use []"},
		"desktop, client":  {func(f *facts, _ *Rules) { f.desktop, f.client = headed, &client{} }, "desktop []"},
		"young":            {func(f *facts, _ *Rules) { f.age-- }, "leaked [age]"},
		"light":            {func(f *facts, _ *Rules) { *f.footprint-- }, "leaked [weight]"},
		"light by flag":    {func(_ *facts, r *Rules) { r.MinFootprint = tib }, "leaked [weight]"},
		"heavy root":       {func(f *facts, r *Rules) { r.MinFootprint, f.rootFootprint = tib, size(2<<30) }, "leaked []"},
		"root by flag":     {func(_ *facts, r *Rules) { r.MinFootprint, r.MinRootFootprint = tib, size(1) }, "leaked []"},
		"not critical":     {func(_ *facts, r *Rules) { r.Pressure = pressure.AtCritical }, "leaked [pressure]"},
		"unknown pressure": {func(f *facts, _ *Rules) { f.pressure = unknown }, "leaked [pressure]"},
		"any pressure":     {func(f *facts, r *Rules) { f.pressure, r.Pressure = unknown, pressure.Any }, "leaked []"},
		"spinning":         {func(f *facts, _ *Rules) { f.running, f.cpu = true, time.Hour }, "leaked []"},
		"no endpoint":      {func(f *facts, _ *Rules) { f.noEndpoint = true }, "leaked []"},
		"same, running":    {func(f *facts, _ *Rules) { f.noEndpoint, f.running = true, true }, "leaked [busy]"},
		"same, much CPU":   {func(f *facts, _ *Rules) { f.noEndpoint, f.cpu = true, f.cpu+1 }, "leaked [busy]"},
		"everything": {func(f *facts, _ *Rules) {
			*f = facts{
				recentPort: 1, footprint: size(0), rootFootprint: size(0), onTerminal: some, manager: &manager{},
				exempt: &exemption{"x", some}, readErrs: []error{errors.New("x")},
			}
		}, "leaked [age weight pressure terminal busy managed exempt unreadable]"},
	} {
		f := facts{age: 300 * time.Second, cpu: time.Minute, footprint: size(256 << 20), rootFootprint: size(1)}
		f.pressure.Level = pressure.Warn
		var rules Rules
		c.change(&f, &rules)
		j := rules.judge(f)
		rules.explain(j, f)
		if fmt.Sprint(j.Verdict, " ", j.BlockedBy) != c.want || j.Reason == "" || len(j.Why) != len(j.BlockedBy) {
			t.Errorf("%s: got %+v, want %s", name, j, c.want)
		}
	}
}

func TestFindConnections(t *testing.T) {
	const server, client, own = "127.0.0.1:9222", "127.0.0.1:40000", 7
	parse := netip.MustParseAddrPort
	end := func(local, remote string, state socket.State, inode uint64) socket.TCP {
		return socket.TCP{Local: parse(local), Remote: parse(remote), State: state, Inode: inode}
	}
	accepted := end(server, client, socket.Established, own)
	for name, c := range map[string]struct {
		sockets          []socket.TCP
		attached, recent bool
	}{
		"an outsider":           {[]socket.TCP{accepted, end(client, server, socket.Established, 8)}, true, false},
		"from another host":     {[]socket.TCP{end(server, "192.0.2.1:5", socket.Established, own)}, true, false},
		"not yet accepted":      {[]socket.TCP{end(server, client, socket.Established, 0)}, true, false},
		"the tree's own driver": {[]socket.TCP{accepted, end(client, server, socket.Established, own)}, false, false},
		"the client has left":   {[]socket.TCP{end(server, client, socket.CloseWait, own)}, false, false},
		"another listener's":    {[]socket.TCP{end("[::1]:9222", "[::1]:40000", socket.Established, 8)}, false, false},
		"the server closed":     {[]socket.TCP{end(server, client, socket.TimeWait, 0)}, false, true},
		"the client closed":     {[]socket.TCP{end(client, server, socket.TimeWait, 0)}, false, true},
	} {
		attached, recentPort := findConnections(c.sockets, []netip.AddrPort{parse(server)}, map[uint64]bool{own: true})
		if (attached != nil) != c.attached || (recentPort != 0) != c.recent {
			t.Errorf("%s: got %+v and the recent port %d", name, attached, recentPort)
		}
	}
}
