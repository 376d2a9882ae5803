// Package adapter holds the files that make a test harness set marks, and writes them for `brood init`.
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

	"golang.org/x/text/encoding/unicode"
)

//go:embed src/*.cjs src/*.mjs src/*.py
var sources embed.FS

// Adapter is the file for one harness.
type Adapter struct {
	Harness, File string
	// Line switches it on, and Where says where that goes.
	Where, Line string
}

// All lists the adapters.
var All = []Adapter{
	{"playwright", "brood-playwright.cjs", "Add this line to the top of playwright.config.ts (with CommonJS, require the file)", `import "./brood-playwright.cjs";`},
	{"jest", "brood-jest.cjs", "Add this line to Jest's configuration, or to each of its projects (adjust the path if rootDir is elsewhere)", `"testRunner": "<rootDir>/brood-jest.cjs",`},
	{"vitest", "brood-vitest.mjs", `Add this line to "test" in Vitest's configuration, or in each of its projects that run in Node.js`, `setupFiles: ["./brood-vitest.mjs"],`},
	{"pytest", "brood_marks.py", "Run pytest like this, from this directory", "python3 -m pytest -p brood_marks"},
}

// The JavaScript adapters share marks.cjs, which takes the place of this line, so that each is one file.
const (
	sharedImport = "const { Marks, attempt } = require(\"./marks.cjs\");\n"
	sharedExport = "\nmodule.exports = { Marks, attempt };\n"
)

// Text returns the file's content. Its last line is a checksum of the rest.
func (a Adapter) Text() string {
	own, _ := sources.ReadFile("src/" + a.File) // The tests read each of them.
	shared, _ := sources.ReadFile("src/marks.cjs")
	comment := "//"
	if strings.HasSuffix(a.File, ".py") {
		comment = "#"
	}
	text := fmt.Sprintf("%[1]s Tells brood which test is running. `brood init %[2]s` wrote this file, and can update it.\n%[1]s To switch it on: %[3]s\n",
		comment, a.Harness, a.Line)
	text += strings.Replace(string(own), sharedImport, strings.TrimSuffix(string(shared), sharedExport), 1) + "\n"
	return fmt.Sprintf("%s%s brood checksum %s\n", text, comment, checksum(text))
}

func checksum(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))[:16] }

// Result is what Write did.
type Result string

// The results, as verbs.
const (
	Wrote   Result = "Wrote"
	Updated Result = "Updated"
	Kept    Result = "Already have"
)

// Write puts the file into the current directory. It replaces only one that is as some brood wrote it.
func (a Adapter) Write() (Result, error) {
	info, err := os.Lstat(a.File)
	if errors.Is(err, fs.ErrNotExist) {
		return Wrote, a.create()
	} else if err != nil {
		return "", err
	}
	const mostBytes = 1 << 20
	var old []byte
	if info.Mode().IsRegular() && info.Size() < mostBytes {
		if old, err = os.ReadFile(a.File); err != nil {
			return "", err
		}
	}
	// Git and editors may have changed the line ends or added a byte order mark.
	old, _ = unicode.UTF8BOM.NewDecoder().Bytes(old) // It replaces what it cannot decode.
	text := strings.ReplaceAll(string(old), "\r\n", "\n")
	parts := regexp.MustCompile(`(?s)^(.*\n)(?://|#) brood checksum (\w+)(.*)$`).FindStringSubmatch(text)
	switch {
	case parts == nil:
		return "", fmt.Errorf("%s exists, and brood did not write it; move it away, and run this again", a.File)
	case checksum(parts[1]) != parts[2] || strings.TrimSpace(parts[3]) != "":
		return "", fmt.Errorf("%s was changed after brood wrote it; to replace it, delete it and run this again", a.File)
	case text == a.Text():
		return Kept, nil
	}
	if err := os.Remove(a.File); err != nil {
		return "", err
	}
	return Updated, a.create()
}

// create follows no link, and leaves no half of a file.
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
