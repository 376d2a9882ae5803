package browser

import (
	"slices"

	"github.com/brood/brood/internal/classify/program"
)

// Family is a browser engine. Each is defined in a file of its own, by a call
// of register. The zero value means no family, and recognises nothing.
type Family uint8

// traits holds everything that differs between families. Only name, claim and isBrowser are required.
type traits struct {
	name string
	// browsers and drivers are the usual command names of its browsers and of its WebDriver servers.
	browsers, drivers []string
	// harnesses maps a substring of a profile's path to the tool that creates such profiles.
	harnesses map[string]string

	// arguments rewrites a command line so that each flag is --name or --name=value.
	arguments func(*program.Invocation) program.Command
	// publicFlags are the flags that hold no secret, and so may be stored and shown.
	publicFlags map[string]valueKind
	// profileFlag names the profile, and handlerFlag the PID of the crash handler.
	profileFlag, handlerFlag string
	// profilesInTitle is for a family whose titles do not show where the profile's path ends.
	profilesInTitle func(title string) []string

	// claim returns the role that a process claims. [ClaimOf] adds the family, and handles drivers.
	claim func(*program.Invocation) Claim
	// isBrowser is called only for a child of this family whose role proves a browser.
	isBrowser func(parent *program.Program, child Child) bool
	// ownFiles identify a browser that has no typed child: it keeps at least one of them open.
	ownFiles []string
	// handlers is how many crash handlers a browser starts, and handler parses the command line of one.
	handlers int
	handler  func(program.Command) Handler

	// headless recognises a headless browser that has no --headless flag.
	headless func(*program.Invocation) bool
	// isForTests recognises a test browser that is not headless and has no test profile.
	isForTests func(Launch) bool

	// protocol names the remote control protocol in messages. A client can attach to a
	// port if any of portFlags is given, and to [CommandFD] if pipeFlag is.
	protocol, pipeFlag string
	portFlags          []string
	// portFile is the file in the profile to which the browser writes the port that it chose.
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

// ParseFamily is the reverse of String. An unknown name gives the zero value.
func ParseFamily(name string) Family {
	return Family(max(slices.IndexFunc(families, func(t traits) bool { return t.name == name }), 0))
}

// IsCommonName reports whether name is a usual command name of the family's browsers.
func (f Family) IsCommonName(name string) bool { return slices.Contains(f.traits().browsers, name) }

// FamilyNamed returns the family of which name is a usual command name, or the zero value.
func FamilyNamed(name string) Family {
	for f := range eachFamily {
		if f.IsCommonName(name) {
			return f
		}
	}
	return 0
}

// IsOwnFile reports whether a file's base name is one that the family's browsers keep open.
func (f Family) IsOwnFile(name string) bool { return slices.Contains(f.traits().ownFiles, name) }

func (f Family) arguments(i *program.Invocation) program.Command {
	if rewrite := f.traits().arguments; rewrite != nil {
		return rewrite(i)
	}
	return i.Command
}
