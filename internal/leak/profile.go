package leak

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	chromium "github.com/brood/brood/internal/browser"
	procdir "github.com/brood/brood/internal/proc"
)

// classify tells a test browser from a person's.
func (q *inquiry) classify() {
	e := &q.evidence
	for _, head := range q.heads {
		kind := q.testKind(head)
		switch {
		case kind != "" && e.subject == "":
			e.subject = kind
		case kind == "" && e.desktop == "":
			e.desktop = "not headless, and has no test profile"
			if head.program().commandErr != nil {
				e.desktop = "its flags could not be read, so it may be a person's browser"
			} else if isRemnant(head) {
				e.desktop = "its browser has ended, and nothing shows that this was a test browser"
			}
		}
	}
	for _, at := range q.members {
		if at.role() == chromium.Driver || at.depth == 0 {
			q.doubt(at.program().exeErr)
		}
		if at.role() == chromium.Driver && !at.inBrowser && !strings.HasPrefix(e.subject, "a driver") {
			e.subject = strings.TrimSuffix("a driver with "+e.subject, " with ")
		}
	}
}

// testKind says what head is, or "" unless it is surely for tests.
func (q *inquiry) testKind(head *process) string {
	prog := head.program()
	q.doubt(prog.exeErr)
	profile, named := q.findProfile(head)
	if named {
		q.profiles[head] = profile
	}
	headless := chromium.Headless(prog.executable, prog.command)
	if prog.role == chromium.Crashpad && !named {
		profile = q.locate(head, prog.command.CrashDatabase())
	}
	// A link in /tmp may lead to a person's profile.
	testProfile := chromium.IsTestProfile(profile.Path, q.tempRoots) && chromium.IsTestProfile(profile.resolved, q.tempRoots)
	switch {
	case !headless && !testProfile:
		return ""
	case isRemnant(head):
		return fmt.Sprintf("an ended test browser's %s process", place{process: head}.fullRole())
	case headless:
		return "a headless browser"
	}
	return "a test browser"
}

// findProfile returns false if head names no profile.
func (q *inquiry) findProfile(head *process) (Profile, bool) {
	readings := chromium.ProfileReadings(head.program().raw)
	var ofChildren []string
	for _, child := range head.children {
		if more := chromium.ProfileReadings(child.program().raw); child.isTyped() && len(more) > 0 {
			ofChildren = more
			break
		}
	}
	if len(readings) == 0 {
		// A headless browser makes up a profile, and tells only its children.
		readings, ofChildren = ofChildren, nil
	}
	if len(readings) == 0 {
		return Profile{}, false
	}
	var existing []Profile
	for _, reading := range readings {
		if profile := q.locate(head, reading); profile.File != nil || len(readings) == 1 {
			existing = append(existing, profile)
		}
	}
	plain, _, _ := strings.Cut(readings[len(readings)-1], " --")
	plain = chromium.TrimURLs(plain)
	if len(existing) == 0 && !strings.Contains(plain, " ") || len(readings) == 1 {
		return q.locate(head, readings[0]), true
	}
	if chosen, ok := q.choose(head, existing, plain, ofChildren); ok {
		return chosen, true
	}
	return Profile{Browser: head.id(), Doubt: fmt.Sprintf("the title of process %d does not show where its profile's path ends", head.PID)}, true
}

// choose picks among the readings of a rewritten title that exist. plain is the
// reading that ends at the first flag or URL.
func (q *inquiry) choose(head *process, existing []Profile, plain string, ofChildren []string) (Profile, bool) {
	descriptors, _ := head.readDescriptors() // without them, other evidence or none decides
	isOpen := func(p Profile) bool {
		for _, target := range descriptors {
			if chromium.Within(target, p.resolved) {
				return true
			}
		}
		return false
	}
	// In a child's title a flag follows the path, never a URL.
	childSays := func(p Profile) bool {
		return len(ofChildren) > 0 && strings.HasPrefix(ofChildren[len(ofChildren)-1]+" --", p.Path+" --")
	}
	plainPath := q.locate(head, plain).Path
	isPlain := func(p Profile) bool { return p.Path == plainPath && len(existing) == 1 }
	for _, supports := range []func(Profile) bool{isOpen, childSays, isPlain} {
		supported := slices.DeleteFunc(slices.Clone(existing), func(p Profile) bool { return !supports(p) })
		if len(supported) == 1 {
			return supported[0], true
		}
	}
	return Profile{}, false
}

// locate follows a path as the process would.
func (q *inquiry) locate(p *process, name string) Profile {
	profile := Profile{Browser: p.id()}
	if name == "" {
		return profile
	}
	if path.IsAbs(name) {
		profile.Path, profile.resolved = path.Clean(name), path.Clean(name)
	}
	_, err := read(p, func(dir procdir.Dir) (_ struct{}, err error) { return struct{}{}, profile.locate(dir, name) })
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, unix.ENOTDIR), errors.Is(err, unix.ENAMETOOLONG):
		profile.Doubt = "it does not exist"
	case err != nil:
		q.doubt(fmt.Errorf("find the profile: %w", err))
		profile.Doubt = err.Error()
	}
	return profile
}

func (p *Profile) locate(dir procdir.Dir, name string) error {
	status, err := dir.Status()
	if err != nil {
		return err
	}
	p.UID, p.GID = status.UID, status.GID
	if !path.IsAbs(name) {
		cwd, err := dir.WorkingDir()
		if err != nil {
			return err
		}
		name = cwd + "/" + name
		p.Path, p.resolved = path.Clean(name), path.Clean(name)
	}
	resolved, id, err := dir.Resolve(name)
	if err != nil {
		return err
	}
	p.resolved, p.File = resolved, &id
	theirs, err := dir.Link("ns/mnt")
	if ours, _ := os.Readlink("/proc/self/ns/mnt"); err == nil && theirs != ours {
		p.Doubt = "its browser runs in another mount namespace"
	}
	return err
}
