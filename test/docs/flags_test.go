package docs_test

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/brood/brood/internal/testkit"
)

var (
	flagName      = regexp.MustCompile(`--[a-z][a-z0-9-]*`)
	flagInHelp    = regexp.MustCompile(`(?m)^  (?:-\w,|   ) (--[a-z0-9-]+)`)
	commandInHelp = regexp.MustCompile(`(?m)^  ([a-z]+) `)
)

// removedFlags may appear only in the changelog, which says what replaces them.
var removedFlags = []string{"--max-peak", "--max-growth", "--fail-on-any-crash"}

const changelog = "CHANGELOG.md"

// commands maps a command, such as "brood job stop", to its flags.
type commands map[string][]string

// readCommands collects all commands from brood's help texts.
func readCommands(t *testing.T) commands {
	t.Helper()
	all := commands{}
	for queue := []string{"brood"}; len(queue) > 0; queue = queue[1:] {
		name := queue[0]
		help, err := testkit.Command(t, testkit.Brood(t), append(strings.Fields(name)[1:], "--help")...).Output()
		must(t, err)
		all[name] = captures(flagInHelp, string(help))
		if len(all[name]) == 0 {
			t.Fatalf("found no flag in the help of %s:\n%s", name, help)
		}
		_, list, _ := strings.Cut(string(help), "Available Commands:\n")
		list, _, _ = strings.Cut(list, "\n\n")
		for _, child := range captures(commandInHelp, list) {
			if name != "brood completion" && child != "help" { // Cobra generates these.
				queue = append(queue, name+" "+child)
			}
		}
	}
	return all
}

func captures(pattern *regexp.Regexp, text string) (all []string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		all = append(all, match[1])
	}
	return all
}

// check verifies that the command and the flags in a mention such as "brood job stop --id ID" exist.
func (c commands) check(t *testing.T, where, mention string) {
	t.Helper()
	mention, _, _ = strings.Cut(mention, " -- ")
	words := strings.Fields(mention)
	name := words[0]
	for _, word := range words[1:] {
		if c[name+" "+word] == nil {
			break
		}
		name += " " + word
	}
	if name == "brood" && commandInHelp.MatchString("  "+strings.Join(words[1:], " ")+" ") {
		t.Errorf("%s: %q names no command", where, mention)
	}
	for _, flag := range flagName.FindAllString(mention, -1) {
		if !slices.Contains(c[name], flag) {
			t.Errorf("%s: %s has no flag %s", where, name, flag)
		}
	}
}

func TestInlineCodeNamesWhatExists(t *testing.T) {
	t.Parallel()
	all := readCommands(t)
	ours := slices.Concat(slices.Collect(maps.Values(all))...)
	browserSource := read(t, "internal/classify/browser/*.go")
	for _, p := range readPages(t) {
		for _, span := range p.spans {
			switch {
			case strings.HasPrefix(span, "brood "):
				all.check(t, p.name, span)
			case strings.HasPrefix(span, "make "):
				checkMake(t, strings.Fields(span)[1:])
			case strings.HasPrefix(span, "--"):
				for _, flag := range flagName.FindAllString(span, -1) {
					removed := p.name == changelog && slices.Contains(removedFlags, flag)
					ofBrowser := regexp.MustCompile(`"(--)?` + flag[2:] + `["=]`).MatchString(browserSource)
					if !slices.Contains(ours, flag) && !removed && !ofBrowser {
						t.Errorf("%s names %s, which is neither brood's flag nor a browser's", p.name, flag)
					}
				}
			}
		}
	}
}

func TestEveryCommandAndFlagIsDocumented(t *testing.T) {
	t.Parallel()
	manual := read(t, "README.md", "docs/*.md")
	named := append(flagName.FindAllString(manual, -1), "--help")
	for name, flags := range readCommands(t) {
		if !strings.Contains(manual, name) {
			t.Errorf("no page names %s", name)
		}
		for _, flag := range flags {
			if !slices.Contains(named, flag) {
				t.Errorf("no page names %s of %s", flag, name)
			}
		}
	}
}
