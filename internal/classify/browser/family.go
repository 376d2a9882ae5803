package browser

import (
	"slices"

	"github.com/brood/brood/internal/classify/program"
)

// Family is a browser engine. Each has a file, which describes it in a call of
// register. The zero value is no family, and recognises nothing.
type Family uint8

// traits is all that tells one family from another. Only name, claim and
// isBrowser are required.
type traits struct {
	name string
	// browsers are the names that people start one by, and drivers those of its WebDriver servers.
	browsers, drivers []string
	// harnesses maps a part of a profile's path to the tool that names its profiles so.
	harnesses map[string]string

	// arguments rewrites a command line so that each flag is --name or --name=value.
	arguments func(*program.Invocation) program.Command
	// publicFlags are those that hold no secret.
	publicFlags map[string]valueKind
	// profileFlag names the profile, and handlerFlag the PID of the crash handler.
	profileFlag, handlerFlag string
	// profileReadings is for a family whose titles leave it open where a path ends.
	profileReadings func(raw []byte) []string

	// claim needs to set no Family, and to know no driver.
	claim func(*program.Invocation) Claim
	// isBrowser is asked only about a child of this family whose role proves a browser.
	isBrowser func(parent *program.Program, child Child) bool
	// ownFiles are files of which a browser with no typed child keeps one open.
	ownFiles []string
	// handlers is how many crash handlers a browser starts.
	handlers int
	handler  func(program.Command) Handler

	// headless knows the signs beside --headless.
	headless func(*program.Invocation) bool
	// isForTests knows the signs beside a test profile and the lack of a window.
	isForTests func(Launch) bool

	// protocol is what messages call the way to drive it. A client can attach to a
	// port under any of portFlags, and to [CommandFD] under pipeFlag.
	protocol, pipeFlag string
	portFlags          []string
	// portFile is the file in a profile that names a port which the browser chose.
	portFile string
}

var families = []traits{{}}

func register(t traits) Family {
	families = append(families, t)
	return Family(len(families) - 1)
}

// eachFamily yields every family but the zero value.
func eachFamily(yield func(Family) bool) {
	for f := 1; f < len(families) && yield(Family(f)); f++ {
	}
}

func (f Family) traits() *traits { return &families[f] }

// String returns the family's name in reports, which is empty for none.
func (f Family) String() string { return f.traits().name }

// ParseFamily is the reverse of String. A name that it does not know is no family.
func ParseFamily(name string) Family {
	return Family(max(slices.IndexFunc(families, func(t traits) bool { return t.name == name }), 0))
}

// IsCommonName reports whether people start a browser of the family by this name.
func (f Family) IsCommonName(name string) bool { return slices.Contains(f.traits().browsers, name) }

// IsOwnFile reports whether a file's base name is one that the family's browsers keep open.
func (f Family) IsOwnFile(name string) bool { return slices.Contains(f.traits().ownFiles, name) }

func (f Family) arguments(i *program.Invocation) program.Command {
	if rewrite := f.traits().arguments; rewrite != nil {
		return rewrite(i)
	}
	return i.Command
}
