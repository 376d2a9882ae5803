// Package adapter holds the files that `brood init` writes into a project. Each is a plug-in
// for one test harness, and sets a mark for the test that is running. It also prints its process's stacks when
// brood asks for them.
package adapter

import (
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
)

//go:embed src/*.cjs src/*.mjs src/*.py
var sources embed.FS

// Adapter is the file for one harness.
type Adapter struct {
	Harness, File string
	// Line is the configuration or command that enables the adapter. Where tells the user where to put it.
	Where, Line string
}

// All lists the adapters.
var All = []Adapter{
	{
		Harness: "playwright", File: "brood-playwright.cjs", Line: `import "./brood-playwright.cjs";`,
		Where: "Add this line to the top of playwright.config.ts (with CommonJS, require the file)",
	}, {
		Harness: "jest", File: "brood-jest.cjs", Line: `"testRunner": "<rootDir>/brood-jest.cjs",`,
		Where: "Add this line to Jest's configuration, or to each of its projects " +
			"(adjust the path if rootDir is elsewhere)",
	}, {
		Harness: "vitest", File: "brood-vitest.mjs", Line: `setupFiles: ["./brood-vitest.mjs"],`,
		Where: `Add this line to "test" in Vitest's configuration, or in each of its projects that run in Node.js`,
	}, {
		Harness: "pytest", File: "brood_marks.py", Line: "python3 -m pytest -p brood_marks",
		Where: "Run pytest like this, from this directory",
	},
}

// sharedImport matches the import of a file that the JavaScript adapters share.
var sharedImport = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`const \{.*\} = require\("\./(\w+\.cjs)"\);\n`)
})

// source replaces each such import with the file's content, so that the user gets one file.
func source(name string) string {
	content, _ := sources.ReadFile("src/" + name) // The tests check that these files are embedded.
	return sharedImport().ReplaceAllStringFunc(string(content), func(line string) string {
		shared, _, _ := strings.Cut(source(sharedImport().FindStringSubmatch(line)[1]), "\nmodule.exports = ")
		return shared
	})
}

// Text returns the file's content. Its last line is a checksum of the rest.
func (a Adapter) Text() string {
	comment := "//"
	if strings.HasSuffix(a.File, ".py") {
		comment = "#"
	}
	text := fmt.Sprintf("%[1]s Tells brood which test is running. `brood init %[2]s` wrote this file, "+
		"and can update it.\n%[1]s To switch it on: %[3]s\n", comment, a.Harness, a.Line)
	text += source(a.File) + "\n"
	return fmt.Sprintf("%s%s brood checksum %s\n", text, comment, checksum(text))
}

func checksum(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))[:16] }

// Result is what Write did.
type Result string

// Each result is worded to start a message that ends with the file's name.
const (
	Wrote     Result = "Wrote"
	Updated   Result = "Updated"
	Unchanged Result = "Already have"
)

// Write puts the file into the current directory. It replaces an existing file
// only if the checksum shows that brood wrote it and nobody has edited it.
func (a Adapter) Write() (Result, error) {
	info, err := os.Lstat(a.File)
	if errors.Is(err, fs.ErrNotExist) {
		return Wrote, a.create()
	} else if err != nil {
		return "", err
	}
	const maxBytes = 1 << 20
	var old []byte
	if info.Mode().IsRegular() && info.Size() < maxBytes {
		if old, err = os.ReadFile(a.File); err != nil {
			return "", err
		}
	}
	// Git and editors may have changed the line ends or added a byte order mark.
	old, _ = unicode.UTF8BOM.NewDecoder().Bytes(old) // This cannot fail, since it replaces invalid bytes.
	text := strings.ReplaceAll(string(old), "\r\n", "\n")
	parts := regexp.MustCompile(`(?s)^(.*\n)(?://|#) brood checksum (\w+)(.*)$`).FindStringSubmatch(text)
	switch {
	case parts == nil:
		return "", fmt.Errorf("%s exists, and brood did not write it; move it away, and run this again", a.File)
	case checksum(parts[1]) != parts[2] || strings.TrimSpace(parts[3]) != "":
		return "", fmt.Errorf("%s was changed after brood wrote it; to replace it, delete it and run this again", a.File)
	case text == a.Text():
		return Unchanged, nil
	}
	if err := os.Remove(a.File); err != nil {
		return "", err
	}
	return Updated, a.create()
}

// create does not follow a symbolic link, and removes the file if writing fails.
func (a Adapter) create() error {
	file, err := os.OpenFile(a.File, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(a.Text())
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(a.File)
	}
	return err
}
