package program

import (
	"path"
	"slices"
	"strings"
)

// A tool's name is either its script's or comes from the tables in this file,
// so it cannot reveal a secret in the arguments.

// The workers of the test harnesses.
const (
	playwrightWorker = "playwright worker"
	jestWorker       = "jest worker"
	vitestWorker     = "vitest worker"
	pytestWorker     = "pytest worker"
	gradleWorker     = "gradle worker"
	mavenWorker      = "maven worker"
)

// IsWorker reports whether the program is one that a harness starts several of, to run tests.
func (n *Names) IsWorker() bool {
	switch n.Tool {
	case playwrightWorker, jestWorker, vitestWorker, pytestWorker, gradleWorker, mavenWorker:
		return true
	}
	return false
}

// nodeTools is keyed by a script's path below node_modules.
var nodeTools = map[string]string{
	"npm/bin/npm-cli.js": "npm", "npm/bin/npx-cli.js": "npx", "yarn/bin/yarn.js": "yarn", "pnpm/bin/pnpm.cjs": "pnpm",
	"jest/bin/jest.js": "jest", "jest-cli/bin/jest.js": "jest", "vitest/vitest.mjs": "vitest",
	"mocha/bin/mocha.js": "mocha", "vite/bin/vite.js": "vite",
	"webpack/bin/webpack.js": "webpack", "eslint/bin/eslint.js": "eslint",
	"playwright/cli.js": "playwright", "playwright-core/cli.js": "playwright", "@playwright/test/cli.js": "playwright",

	"playwright/lib/common/process.js":            playwrightWorker,
	"playwright/lib/worker/workerProcessEntry.js": playwrightWorker,
	"jest-worker/build/processChild.js":           jestWorker,
	"jest-worker/build/workers/processChild.js":   jestWorker,
	"vitest/dist/workers/forks.js":                vitestWorker,
	"vitest/dist/workers/vmForks.js":              vitestWorker,
	"tinypool/dist/entry/process.js":              vitestWorker,
}

// jvmTools is keyed by a main class or a jar.
var jvmTools = map[string]string{
	"org.gradle.launcher.daemon.bootstrap.GradleDaemon":          "gradle daemon",
	"worker.org.gradle.process.internal.worker.GradleWorkerMain": gradleWorker,
	"org.gradle.wrapper.GradleWrapperMain":                       "gradle",
	"org.gradle.launcher.GradleMain":                             "gradle",
	"gradle-wrapper.jar":                                         "gradle",
	"org.jetbrains.kotlin.daemon.KotlinCompileDaemon":            "kotlin daemon",
	"org.codehaus.plexus.classworlds.launcher.Launcher":          "maven",
	"org.apache.maven.surefire.booter.ForkedBooter":              mavenWorker,
	"A-server.jar": "bazel server",
}

// compilerParts are the programs that a compiler runs, whose names mean little alone.
var compilerParts = map[string]string{
	"cc1": "cc1 (gcc)", "cc1plus": "cc1plus (g++)", "f951": "f951 (gfortran)",
	"lto1": "lto1 (gcc)", "collect2": "collect2 (gcc)",
}

var goTools = map[string]string{
	"compile": "compile (go)", "link": "link (go)", "asm": "asm (go)",
	"cgo": "cgo (go)", "vet": "vet (go)", "cover": "cover (go)",
}

// pythonTools are modules that people run with -m.
var pythonTools = []string{"pytest", "unittest", "pip", "tox", "nox", "mypy", "coverage", "venv"}

// xdistBootstrap is the code with which pytest-xdist starts a worker.
const xdistBootstrap = "import sys;exec(eval(sys.stdin.readline()))"

// findTool returns the name of the well-known tool that the process runs, or "".
func (i *Invocation) findTool(script string) string {
	switch file := i.File(); {
	case i.interpreter() == node:
		return i.installedCommand(nodeTools[belowNodeModules(script)], script)
	case i.interpreter() == python:
		return i.installedCommand(pythonTool(i.Command), script)
	case file == "java" && strings.HasPrefix(i.Script, "surefirebooter"):
		return mavenWorker
	case file == "java":
		return jvmTools[i.Script]
	case strings.Contains(i.Executable, "/pkg/tool/"):
		return goTools[file]
	}
	return compilerParts[path.Base(i.Executable)]
}

// installedCommand returns known, if that is set. Otherwise it names a script in a
// bin directory as the user typed it: "npx", and not "node npx".
func (i *Invocation) installedCommand(known, script string) string {
	if known != "" || i.Script == "" || path.Ext(script) != "" {
		return known
	}
	if dir := path.Base(path.Dir(script)); dir == "bin" || dir == ".bin" {
		return i.Script
	}
	return ""
}

func belowNodeModules(script string) string {
	const dir = "node_modules/"
	script = path.Clean(script) // pnpm's commands go through .bin/..
	if at := strings.LastIndex(script, dir); at >= 0 {
		return script[at+len(dir):]
	}
	return ""
}

// pythonTool checks only Python's own options, which end at the first argument without a dash.
func pythonTool(command Command) string {
	for at := 1; at+1 < len(command) && strings.HasPrefix(command[at], "-"); at++ {
		switch option, value := command[at], command[at+1]; {
		case option == "-c" && value == xdistBootstrap:
			return pytestWorker
		case option == "-m" && slices.Contains(pythonTools, value):
			// Returning value itself would keep the whole command line in memory.
			return pythonTools[slices.Index(pythonTools, value)]
		}
	}
	return ""
}
