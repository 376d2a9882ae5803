package docs_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/brood/brood/internal/testkit"
)

// TestBlocks runs or checks every code block. A new kind of block fails until it gets a case here.
func TestBlocks(t *testing.T) {
	t.Parallel()
	if !testkit.InPIDNamespace(t, "--net") {
		return
	}
	m := newMachine(t)
	all := readCommands(t)
	for _, p := range readPages(t) {
		for _, b := range p.blocks {
			t.Run(fmt.Sprintf("%s:%d", p.name, b.line), func(t *testing.T) {
				switch {
				case isRecipe(p.name, b):
				case b.language == "sh":
					m.run(t, b.text)
				case b.language == "console":
					runSession(t, m, b.text)
				case b.language == "toml", b.language == "yaml" && strings.HasPrefix(b.text, "template:"):
					checkRunnerMount(t, p.name, b.text)
				case b.language == "sql":
					if p.name != "docs/pipelines.md" {
						t.Error("test/pipeline runs only the query of docs/pipelines.md")
					}
				case b.language == "go":
					if p.name != libraryPage {
						t.Errorf("only the programs of %s are built", libraryPage)
					}
				case b.language == "text":
					if line := commandLine.FindString(b.text); line != "" {
						t.Errorf("a text block is for output and pictures, but has the command %q", line)
					}
				case b.language == "" && strings.HasPrefix(b.text, "brood "):
					checkSynopsis(t, all, b.text)
				case b.language == "" && strings.Contains(b.text, "NOPASSWD:"):
					checkSudoers(t, b.text)
				default:
					t.Errorf("no test knows this block of language %q; give it a case in TestBlocks:\n%s", b.language, b.text)
				}
			})
		}
	}
}

var commandLine = regexp.MustCompile(`(?m)^\s*(\$|sudo|brood) .*`)

// runSession runs each command of a console block. It compares the output only for
// commands that read a fixture, since all other output varies from run to run.
func runSession(t *testing.T, m *machine, session string) {
	t.Helper()
	parts := strings.Split("\n"+session, "\n$ ")
	if parts[0] != "" {
		t.Fatal("a console block must start with a prompt")
	}
	for _, part := range parts[1:] {
		command, shown, _ := strings.Cut(part, "\n")
		printed := m.run(t, command)
		diff := cmp.Diff(strings.TrimSpace(shown), strings.TrimSpace(printed))
		if diff != "" && strings.Contains(command, "/testdata/") {
			t.Errorf("%s (-shown +printed):\n%s", command, diff)
		}
	}
}

// checkSynopsis checks the commands and flags in lines of usage. A placeholder such as
// "[RULES]" stands for the flags on the line "RULES: ...".
func checkSynopsis(t *testing.T, all commands, synopsis string) {
	t.Helper()
	for _, group := range regexp.MustCompile(`(?m)^([A-Z]+): (.*)`).FindAllStringSubmatch(synopsis, -1) {
		synopsis = strings.NewReplacer(group[0], "", "["+group[1]+"]", group[2]).Replace(synopsis)
	}
	for line := range strings.Lines(synopsis) {
		if strings.HasPrefix(line, "brood ") {
			all.check(t, "synopsis", line)
		} else if strings.TrimSpace(line) != "" {
			t.Errorf("%q is no line of a synopsis", line)
		}
	}
}

func checkSudoers(t *testing.T, policy string) {
	t.Helper()
	visudo := testkit.Command(t, testkit.NeedProgram(t, "visudo"), "--check", "--file", "-")
	visudo.Stdin = strings.NewReader(policy)
	if output, err := visudo.CombinedOutput(); err != nil {
		t.Errorf("visudo: %v\n%s", err, output)
	}
}
