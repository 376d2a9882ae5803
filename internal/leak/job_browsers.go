package leak

import (
	"context"
	"errors"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/findings"
)

// readLiveBrowsers groups the job's running members into browser trees. It reads no other process.
func (p *Plan) readLiveBrowsers(ctx context.Context) ([]findings.Tree, error) {
	families := map[string]string{}
	for _, b := range p.report.Browsers {
		families[b.Root] = b.Family
	}
	polled := p.report.IsPolled()
	var ids []process.ID
	var origins []agentapi.Origin
	for _, m := range p.running {
		origin := agentapi.Origin{ID: idOf(m), Role: string(m.Role)}
		// Polling only guesses a crashpad handler's browser. The handler's socket and the flags are better evidence.
		isGuess := polled && browser.ParseRole(origin.Role) == browser.Crashpad
		if m.Browser != nil && !isGuess {
			origin.Browser = new(idOf(p.index.Process(*m.Browser)))
			origin.Family = families[*m.Browser]
		}
		ids = append(ids, origin.ID)
		origins = append(origins, origin)
	}
	h := newHost(process.ReadTableOf(ids), Options{})
	h.addOrigins(origins)
	h.presumeStartingBrowsers()
	found, err := h.list(ctx, h.groups(anyProcess, false), false)
	return found.Trees, err
}

// browserStart is longer than a browser takes to start its first children, even on a busy machine.
const browserStart = 30 * time.Second

// presumeStartingBrowsers takes a young process for a browser if it is named like one. Only children can prove that,
// and a desktop browser must be spared before it has any.
func (h *host) presumeStartingBrowsers() {
	for _, p := range h.all {
		if p.origin == nil || p.origin.Role != "" || h.ageOf(p) > browserStart {
			continue
		}
		if family := browser.FamilyNamed(p.programName()); family != 0 {
			p.origin.Role = browser.Browser.String()
			p.origin.Family = family.String()
		}
	}
}

// spareBrowsers spares every member of a desktop browser or an adopted browser. It does not spare a remnant,
// because the lineage proves that the job left it behind.
func (p *Plan) spareBrowsers() {
	adopted := map[process.ID]bool{}
	for _, m := range p.running {
		adopted[idOf(m)] = m.Adopted
	}
	isBrowser := func(m findings.Member) bool { return browser.ParseRole(m.RoleName()) == browser.Browser }
	// Every member of a live browser's tree gets an entry, which is NoReason if it may be terminated.
	reasons := map[process.ID]Reason{}
	for _, tree := range p.browsers {
		why := NoReason
		switch {
		case !slices.ContainsFunc(tree.Members, isBrowser):
			continue
		case tree.Desktop:
			why = DesktopBrowser
		case slices.ContainsFunc(tree.Members, func(m findings.Member) bool { return isBrowser(m) && adopted[m.ID] }):
			why = OlderBrowser
		}
		for _, m := range tree.Members {
			reasons[m.ID] = why
		}
	}
	for _, m := range p.running {
		why, isInTree := reasons[idOf(m)]
		if !isInTree && m.Browser != nil {
			why = reasons[idOf(p.index.Process(*m.Browser))] // Without better evidence, the report decides.
		}
		p.spare(idOf(m), why)
	}
}

// ErrStillRuns is the reason to leave a profile whose browser still has a running member.
var ErrStillRuns = errors.New("some of its browser's processes still run")

var errInContainer = errors.New("its browser ran in a container, where the path means another directory")

// Profiles returns the profiles of the job's browsers, including browsers that exited long ago. It is called after
// the leaks have been terminated, because a profile must stay while its browser has a running member.
func (p *Plan) Profiles() (profiles []findings.Profile) {
	live := map[process.ID]findings.Profile{}
	for _, tree := range p.browsers {
		for _, profile := range tree.Profiles {
			live[profile.Browser] = profile
		}
	}
	stillRuns := map[string]bool{}
	for _, m := range p.running {
		if m.Browser != nil && idOf(m).MayBeAlive() {
			stillRuns[*m.Browser] = true
		}
	}
	for _, b := range p.report.Browsers {
		root := p.index.Process(b.Root)
		profile, wasLive := live[idOf(root)]
		if !wasLive {
			if b.Profile == nil || *b.Profile == "" {
				continue
			}
			profile = recordedProfile(root, *b.Profile)
		}
		// NamespacePID is set if the job ran in a container, and this process is on the host.
		if root.Container != "" || root.NamespacePID != 0 {
			profile.Err = errInContainer
		} else if stillRuns[b.Root] {
			profile.Err = ErrStillRuns
		}
		profiles = append(profiles, profile)
	}
	return profiles
}

// nogroup stands in for the group of a browser that has exited, which the report does not record.
const nogroup = 65534

// recordedProfile returns the profile of a browser that has exited. The recorded path may come from a rewritten
// title, and then have further arguments joined to it.
func recordedProfile(root *report.Process, recorded string) findings.Profile {
	profile := findings.Profile{Browser: idOf(root), Path: recorded, GID: nogroup}
	if _, err := os.Lstat(recorded); err != nil {
		profile.Path = browser.TrimURLs(recorded)
	}
	if !slices.Contains(strings.Split(profile.Path, "/"), "..") {
		profile.Path = path.Clean(profile.Path)
	}
	switch {
	case root.UID == nil:
		profile.Err = errors.New("its browser's user is unknown")
	case root.ArgvTruncated:
		profile.Err = errors.New("its browser's command line was cut short")
	case browser.HasPrivateTemp(root.Executable, profile.Path):
		profile.Err = errors.New("its browser was a snap, which has a /tmp of its own")
	default:
		profile.UID = *root.UID
	}
	return profile
}
