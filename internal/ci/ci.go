// Package ci finds a job's place in its pipeline, from the variables that CI systems document.
package ci

import (
	"cmp"
	"path"
	"strconv"
	"strings"

	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/report"
)

// Getenv reads a variable of brood's own environment, as os.Getenv does.
type Getenv func(name string) string

// Given is what the user has said of a job. Each field may be empty.
type Given struct {
	Name string
	// Matrix is the job's entry of a matrix, for which GitHub has no variable.
	Matrix string
	Shard  report.Shard
	// Command may have a --shard argument of its own.
	Command []string
}

// Identify returns the job's identity. What the user has given comes before the CI's variables.
func Identify(given Given, getenv Getenv) report.Identity {
	var id report.Identity
	for _, detect := range []func(Getenv) report.Identity{github, gitlab, jenkins, buildkite, circleCI} {
		if id = detect(getenv); id.CI != nil {
			// Most systems also give a tag as the branch.
			if id.CI.Tag != "" {
				id.CI.Branch = ""
			}
			break
		}
	}
	if given.Matrix != "" {
		id.NamePrefix = strings.TrimSpace(id.NamePrefix + " (" + given.Matrix + ")")
	}
	id.Name = given.Name
	if shell := shellOfList(given.Command); shell != "" && id.Name == "" {
		id.Name = report.JoinName(id.NamePrefix, shell)
	}
	id.Shard = cmp.Or(validShard(given.Shard), shardArgument(given.Command, getenv), id.Shard)
	return id
}

// shellOfList returns the shell's name if the command is a script of several commands, and otherwise "". A shell execs
// the last of those, so the job's label would depend on how far it got.
func shellOfList(command []string) string {
	if len(command) == 0 || !program.ShownNames(path.Base(command[0]), command[0], "", nil).IsShell() {
		return ""
	}
	for _, arg := range command[1:] {
		if strings.ContainsAny(strings.TrimSpace(strings.ReplaceAll(arg, "\\\n", " ")), "\n;&|") {
			return path.Base(command[0])
		}
	}
	return ""
}

func validShard(shard report.Shard) *report.Shard {
	if !shard.IsValid() {
		return nil
	}
	return &shard
}

// parallelShard takes a CI's index, which counts from first, and its total. A job that runs once is no shard.
func parallelShard(index, total string, first int) *report.Shard {
	i, err := strconv.Atoi(index)
	n, _ := strconv.Atoi(total)
	if err != nil || n < 2 {
		return nil
	}
	return validShard(report.Shard{Index: i - first + 1, Total: n})
}

// attempt takes a CI's count, which starts at first. It returns 0 if there is none.
func attempt(count string, first int) int {
	n, err := strconv.ParseUint(count, 10, 16)
	if err != nil {
		return 0
	}
	return int(n) - first + 1
}
