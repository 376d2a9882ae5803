package leak

import (
	"fmt"
	"math"
	"net/netip"
	"testing"
	"time"

	"github.com/brood/brood/internal/pressure"
	"github.com/brood/brood/internal/socket"
)

func TestJudge(t *testing.T) {
	size := func(n uint64) *uint64 { return &n }
	for name, c := range map[string]struct {
		change func(*evidence, *Rules)
		want   string
	}{
		"at every limit":      {func(*evidence, *Rules) {}, "leaked []"},
		"client":              {func(e *evidence, _ *Rules) { e.client = "x" }, "in_use []"},
		"desktop with client": {func(e *evidence, _ *Rules) { e.desktop, e.client = "x", "x" }, "desktop []"},
		"young":               {func(e *evidence, _ *Rules) { e.age-- }, "leaked [age]"},
		"light":               {func(e *evidence, _ *Rules) { *e.footprint-- }, "leaked [weight]"},
		"light by flag":       {func(_ *evidence, r *Rules) { r.MinFootprint = size(1 << 40) }, "leaked [weight]"},
		"heavy root":          {func(e *evidence, r *Rules) { r.MinFootprint, e.rootFootprint = size(1<<40), size(2<<30) }, "leaked []"},
		"heavy root by flag":  {func(_ *evidence, r *Rules) { r.MinFootprint, r.MinRootFootprint = size(1<<40), size(1) }, "leaked []"},
		"not critical":        {func(_ *evidence, r *Rules) { r.Pressure = pressure.AtCritical }, "leaked [pressure]"},
		"unknown pressure":    {func(e *evidence, _ *Rules) { e.pressure = pressure.Reading{} }, "leaked [pressure]"},
		"any pressure":        {func(e *evidence, r *Rules) { e.pressure, r.Pressure = pressure.Reading{}, pressure.Any }, "leaked []"},
		"undriven, spinning":  {func(e *evidence, _ *Rules) { e.running, e.cpu = true, time.Hour }, "leaked []"},
		"mute":                {func(e *evidence, _ *Rules) { e.mute = true }, "leaked []"},
		"mute, running":       {func(e *evidence, _ *Rules) { e.mute, e.running = true, true }, "leaked [busy]"},
		"mute, much CPU":      {func(e *evidence, _ *Rules) { e.mute, e.cpu = true, e.cpu+1 }, "leaked [busy]"},
		"everything": {func(e *evidence, _ *Rules) {
			*e = evidence{use: use{recentClient: "x"}, footprint: size(0), rootFootprint: size(0), terminal: "x", managed: "x", exempt: "x", faults: []string{"x"}}
		}, "leaked [age weight pressure terminal busy managed exempt unreadable]"},
	} {
		e := evidence{age: 300 * time.Second, cpu: time.Minute, footprint: size(256 << 20), rootFootprint: size(1), pressure: pressure.Reading{Level: pressure.Warn}}
		var rules Rules
		c.change(&e, &rules)
		if j := rules.judge(e); fmt.Sprint(j.Verdict, " ", j.BlockedBy) != c.want || j.Reason == "" || len(j.Why) != len(j.BlockedBy) {
			t.Errorf("%s: got %+v, want %s", name, j, c.want)
		}
	}
}

func TestVisitors(t *testing.T) {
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
		v := visitors(c.sockets, []netip.AddrPort{netip.MustParseAddrPort(server)}, func(inode uint64) bool { return inode == own })
		if (v.attached != nil) != c.attached || (v.recentPort != 0) != c.recent {
			t.Errorf("%s: got %+v", name, v)
		}
	}
}

func TestSum(t *testing.T) {
	most, one := new(uint64(math.MaxUint64)), new(uint64(1))
	if Sum(most, one) != nil || Sum(nil, one) != nil || Sum(one, nil) != nil || *Sum(one, one) != 2 {
		t.Error("want a sum that is right or unknown")
	}
}

func FuzzParseUptime(f *testing.F) {
	if got := parseUptime("350735.47 234388.90\n"); got != 350735470*time.Millisecond {
		f.Fatalf("got %v", got)
	}
	for _, seed := range []string{"350735.47 234388.90\n", "-1 0", "1h1 0", "99999999999999999999 0", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		if got := parseUptime(content); got < 0 {
			t.Errorf("got %v", got)
		}
	})
}
