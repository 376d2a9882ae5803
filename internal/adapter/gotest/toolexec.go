// Package gotest gives Go's tests their marks. `go test -toolexec` runs each tool of a build through brood, which adds
// hooks to package testing as that is compiled. They tell brood when each test begins, pauses and ends.
//
// The other ways in are worse. -exec would have to read the output of a verbose run, which tests can detect, learns
// of each test late, and turns off the cache of results. -overlay is refused for a toolchain that Go has downloaded.
package gotest

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
)

// Flag is the argument of `go test` that enables the hooks.
const Flag = `-toolexec="brood toolexec"`

// RunTool runs a command of a build. The command may begin with another program for -toolexec. If the command is to
// run unchanged, it replaces this process.
func RunTool(command []string, stdout, stderr io.Writer) error {
	at := slices.IndexFunc(command, func(arg string) bool { return filepath.Base(arg) == "compile" })
	if at < 0 {
		return replaceProcess(command)
	}
	tool, args := command[:at+1], command[at+1:]
	if slices.Equal(args, []string{"-V=full"}) {
		return printCompilerID(command, stdout, stderr)
	}
	if valueOf("-p", args) != "testing" || !isForBroodsPlatform() {
		return replaceProcess(command)
	}
	if err := compileWithHooks(tool, args); err != nil {
		_, _ = fmt.Fprintf(stderr, "brood: tests will count for their package, as this Go is not understood: %v\n", err)
		return replaceProcess(command)
	}
	return nil
}

// printCompilerID adds to the line by which Go tells its compilers apart. Its cache would otherwise mix up the builds
// with and without the hooks. The addition has no space, since only the last word counts in a development version.
func printCompilerID(command []string, stdout, stderr io.Writer) error {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stderr = stderr
	line, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("ask for the compiler's version: %w", err)
	}
	_, err = fmt.Fprintf(stdout, "%s+brood.%s\n", bytes.TrimSpace(line), patchID())
	return err
}

// isForBroodsPlatform reads the variables that Go sets for its tools. The hooks make Linux's system calls by number.
func isForBroodsPlatform() bool {
	return os.Getenv("GOOS") == "linux" && slices.Contains([]string{"amd64", "arm64"}, os.Getenv("GOARCH"))
}

func compileWithHooks(tool, args []string) error {
	// The output's directory is a temporary one, which Go removes.
	args, err := patchArguments(args, filepath.Dir(valueOf("-o", args)))
	if err != nil {
		return err
	}
	if output, err := exec.Command(tool[0], slices.Concat(tool[1:], args)...).CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, bytes.TrimSpace(output))
	}
	return nil
}

func valueOf(flag string, args []string) string {
	if at := slices.Index(args, flag); at >= 0 && at+1 < len(args) {
		return args[at+1]
	}
	return ""
}

func replaceProcess(command []string) error {
	path, err := exec.LookPath(command[0])
	if err != nil {
		return err
	}
	return fmt.Errorf("run %s: %w", path, syscall.Exec(path, command, os.Environ()))
}
