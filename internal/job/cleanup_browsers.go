package job

import (
	"context"
	"os"
	"path"
	"slices"
	"strings"

	chromium "github.com/brood/brood/internal/browser"
	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/reap"
	"github.com/brood/brood/internal/report"
)

// The reasons to spare a leaked process.
const (
	kept           = "--keep names it or an ancestor"
	ranBefore      = "it ran before the job began"
	olderBrowser   = "its browser ran before the job began"
	inOtherJob     = "it belongs to another open job"
	desktopBrowser = "it is a desktop browser: not headless, and with no test profile"
)

// nogroup stands in for the group of a browser that has ended.
const nogroup = 65534

// liveBrowsers looks at the browsers among the job's running members, and at no
// other process.
func (s *sweep) liveBrowsers(ctx context.Context) ([]leak.Tree, error) {
	only, lineage := []leak.ID{}, new(leak.Lineage)
	for i := range s.report.Processes {
		p := &s.report.Processes[i]
		if p.Exit != nil {
			continue
		}
		origin := leak.Origin{ID: idOf(p), Role: string(p.Role)}
		// Polling only guesses a handler's browser. Its socket and the flags know.
		guessed := s.report.Source == "procfs" && string(p.Role) == chromium.Crashpad.String()
		if browser := s.browserOf(p); browser != nil && !guessed {
			origin.Browser = new(idOf(browser))
		}
		only, lineage.Processes = append(only, origin.ID), append(lineage.Processes, origin)
	}
	found, err := leak.Browsers(ctx, leak.Options{
		Only:    only,
		Lineage: func(context.Context) (*leak.Lineage, error) { return lineage, nil },
	})
	return found.Trees, err
}

// spareBrowsers spares each desktop or adopted browser whole. What only remains
// of a browser is not spared: lineage proves that the job left it.
func (s *sweep) spareBrowsers(live []leak.Tree) {
	adopted := map[leak.ID]bool{}
	for _, p := range s.processes {
		adopted[idOf(p)] = p.Adopted
	}
	placed := map[leak.ID]string{} // members of live browsers, with a reason to spare them
	for _, tree := range live {
		why, hasBrowser := "", false
		for _, m := range tree.Members {
			if m.Role == nil || *m.Role != chromium.Browser.String() {
				continue
			}
			if hasBrowser = true; tree.Desktop {
				why = desktopBrowser
			} else if adopted[m.ID] {
				why = olderBrowser
			}
		}
		for _, m := range tree.Members {
			if hasBrowser {
				placed[m.ID] = why
			}
		}
	}
	for _, p := range s.processes {
		why, ok := placed[idOf(p)]
		if browser := s.browserOf(p); !ok && browser != nil {
			why = placed[idOf(browser)] // for want of better, the guess stands
		}
		if why != "" && p.Exit == nil && s.spared[idOf(p)] == "" {
			s.spared[idOf(p)] = why
		}
	}
}

func (s *sweep) browserOf(p *report.Process) *report.Process {
	if p.Browser == nil {
		return nil
	}
	return s.processes[*p.Browser]
}

func (s *sweep) removeProfiles(live []leak.Tree) {
	seen := map[leak.ID]leak.Profile{}
	for _, tree := range live {
		for _, profile := range tree.Profiles {
			seen[profile.Browser] = profile
		}
	}
	running := s.runningBrowsers()
	profiles := reap.Profiles{BornAfter: s.report.Job.StartedAt, TooOld: "it was made before the job began", Objection: s.blind}
	for _, browser := range s.report.Browsers {
		root := s.processes[browser.Root]
		if root == nil {
			continue
		}
		profile, ok := seen[idOf(root)]
		if !ok && browser.Profile == nil {
			continue
		}
		if !ok {
			profile = reportedProfile(*browser.Profile, root)
		}
		if running[browser.Root] {
			profile.Doubt = reap.StillRuns
		}
		profiles.List = append(profiles.List, profile)
	}
	for _, removal := range profiles.Remove() {
		// A harness that closes its browser has removed the profile itself.
		if removal.Reason != reap.ErrNoProfile.Error() {
			s.report.Profiles = append(s.report.Profiles, report.Profile(removal))
		}
	}
}

// runningBrowsers returns the roots of the browsers that have a live member.
func (s *sweep) runningBrowsers() map[string]bool {
	running := map[string]bool{}
	for _, p := range s.processes {
		if p.Exit == nil && p.Browser != nil && idOf(p).Runs() {
			running[*p.Browser] = true
		}
	}
	return running
}

// reportedProfile is the profile of a browser that has ended. Its path may come
// from a rewritten title, with further arguments clinging to it.
func reportedProfile(name string, browser *report.Process) leak.Profile {
	profile := leak.Profile{Browser: idOf(browser), Path: name, GID: nogroup}
	if _, err := os.Lstat(name); err != nil {
		profile.Path = chromium.TrimURLs(name)
	}
	if !slices.Contains(strings.Split(profile.Path, "/"), "..") {
		profile.Path = path.Clean(profile.Path)
	}
	switch {
	case browser.UID == nil:
		profile.Doubt = "its browser's user is unknown"
	case browser.ArgvTruncated:
		profile.Doubt = "its browser's command line was cut short"
	default:
		profile.UID = *browser.UID
	}
	return profile
}
