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
	"github.com/brood/brood/internal/report/findings"
	"github.com/brood/brood/internal/track/engine"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/evidence"
	"github.com/brood/brood/internal/track/model"
)

// Job is what is known of a job that has closed.
type Job struct {
	StartedAt time.Time
	// Complete says that no evidence is missing.
	Complete bool
	// Polled says that /proc was the source, which only guesses a crashpad handler's browser.
	Polled bool
	// Survivors are the members that began in the job and still ran. An
	// agent's report gives only the leaked ones, and Running tells which are kept.
	Survivors []model.Survivor
	// Running holds all members that still ran, also those that are older than the job.
	Running  []model.Process
	Browsers []JobBrowser
	// LeakedContainers is for the caller to add, who has asked their engine too.
	LeakedContainers []JobContainer
}

// JobBrowser is a browser of a job, which may have ended long before the job did.
type JobBrowser struct {
	Root       event.ID
	Family     browser.Family
	Executable string
	// Profile is from its command line, and Truncated says that this was cut short.
	Profile   string
	Truncated bool
	// UID is nil if it is unknown.
	UID *uint32
	// InContainer says that it ran in another container than brood does.
	InContainer bool
}

// JobOf takes what clean-up needs from a job's last snapshot.
func JobOf(s *engine.Snapshot) Job {
	gaps, _ := evidence.Gaps(s)
	job := Job{StartedAt: s.StartedAt, Complete: len(gaps) == 0, Polled: s.Source == engine.Procfs, Survivors: s.Survivors}
	for i := range s.Processes {
		if p := &s.Processes[i]; !p.Ended {
			job.Running = append(job.Running, *p)
		}
	}
	for _, b := range s.Browsers {
		process := &s.Processes[s.Index(b.Root)]
		root := process.Program
		job.Browsers = append(job.Browsers, JobBrowser{
			Root: b.Root, Family: b.Family, Executable: root.Executable, Profile: b.Profile, Truncated: root.Truncated, UID: &root.UID,
			InContainer: process.Container != nil,
		})
	}
	return job
}

// Leaks returns the members of each leak, by its root.
func (j Job) Leaks() map[event.ID][]event.ID { return model.LeaksAmong(j.Survivors) }

// liveBrowsers looks at the browsers among the job's running members, and at no
// other process.
func (j Job) liveBrowsers(ctx context.Context) ([]findings.Tree, error) {
	var ids []process.ID
	var origins []agentapi.Origin
	families := map[event.ID]browser.Family{}
	for _, b := range j.Browsers {
		families[b.Root] = b.Family
	}
	for _, p := range j.Running {
		origin := agentapi.Origin{ID: process.IDOf(p.ID), Role: p.Role.String(), Family: families[p.Browser].String()}
		// A handler's socket and the browser's flags know better than a poll's guess.
		if isGuess := j.Polled && p.Role == browser.Crashpad; p.Browser != (event.ID{}) && !isGuess {
			origin.Browser = new(process.IDOf(p.Browser))
		}
		ids, origins = append(ids, origin.ID), append(origins, origin)
	}
	h := newHost(process.ReadTableOf(ids), Options{})
	h.addOrigins(origins)
	found, err := h.list(ctx, h.groups(anyProcess, false), false)
	return found.Trees, err
}

// ErrStillRuns is the reason to leave a profile whose browser has a member left.
var ErrStillRuns = errors.New("some of its browser's processes still run")

var errInContainer = errors.New("its browser ran in a container, where the path means another directory")

// Profiles returns the profiles of the job's browsers. It is for after the
// leaks have been ended, as one whose browser still has a member must stay.
func (p *Plan) Profiles() (profiles []findings.Profile) {
	seen := map[process.ID]findings.Profile{}
	for _, tree := range p.browsers {
		for _, profile := range tree.Profiles {
			seen[profile.Browser] = profile
		}
	}
	stillRuns := map[event.ID]bool{}
	for _, m := range p.job.Running {
		if m.Browser != (event.ID{}) && process.IDOf(m.ID).MayRun() {
			stillRuns[m.Browser] = true
		}
	}
	for _, b := range p.job.Browsers {
		profile, wasLive := seen[process.IDOf(b.Root)]
		if !wasLive && b.Profile == "" {
			continue
		}
		if !wasLive {
			profile = b.recordedProfile()
		}
		if b.InContainer {
			profile.Doubt = errInContainer
		} else if stillRuns[b.Root] {
			profile.Doubt = ErrStillRuns
		}
		profiles = append(profiles, profile)
	}
	return profiles
}

// nogroup stands in for the group of a browser that has ended.
const nogroup = 65534

// recordedProfile is the profile of a browser that has ended. Its path may come
// from a rewritten title, with further arguments clinging to it.
func (b JobBrowser) recordedProfile() findings.Profile {
	profile := findings.Profile{Browser: process.IDOf(b.Root), Path: b.Profile, GID: nogroup}
	if _, err := os.Lstat(b.Profile); err != nil {
		profile.Path = browser.TrimURLs(b.Profile)
	}
	if !slices.Contains(strings.Split(profile.Path, "/"), "..") {
		profile.Path = path.Clean(profile.Path)
	}
	switch {
	case b.UID == nil:
		profile.Doubt = errors.New("its browser's user is unknown")
	case b.Truncated:
		profile.Doubt = errors.New("its browser's command line was cut short")
	case browser.HasPrivateTemp(b.Executable, profile.Path):
		profile.Doubt = errors.New("its browser was a snap, which has a /tmp of its own")
	default:
		profile.UID = *b.UID
	}
	return profile
}
