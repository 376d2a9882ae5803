// Finds or builds brood. It has no published binaries.
"use strict";
const { spawnSync } = require("node:child_process");
const crypto = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");
const { badInput, input } = require("./inputs.js");
const { variable } = require("./runner.js");

const source = path.resolve(__dirname, "../..");
const architecture = new Map([["x64", "amd64"], ["arm64", "arm64"]]).get(process.arch);
const otherwise = "To use a brood that is installed, set the input 'brood'.";

/**
 * @param {string} file
 * @param {number} mode
 */
function isAllowed(file, mode) {
  try {
    fs.accessSync(file, mode);
    return true;
  } catch {
    return false;
  }
}

/**
 * Returns the executables that a shell would try for a name.
 * @param {string} name
 */
function findPrograms(name) {
  const directories = name.includes("/") ? ["."] : (process.env.PATH ?? "").split(":");
  const files = directories.map((directory) => path.resolve(directory, name));
  return files.filter((file) => isAllowed(file, fs.constants.X_OK) && fs.statSync(file).isFile());
}

/** Returns the environment of the build. The job's own Go settings are meant for the job's own code. */
function goEnvironment() {
  const settings = { GOOS: "linux", GOARCH: architecture, GOFLAGS: "-mod=readonly", CGO_ENABLED: "0" };
  const cleared = { GOROOT: undefined, GOEXPERIMENT: undefined, GOAMD64: undefined, GOARM64: undefined };
  return { ...process.env, ...settings, ...cleared, GO111MODULE: "on", GOWORK: "off", GOTOOLCHAIN: "local" };
}

/** @param {string} go */
function canBuildBrood(go) {
  const needed = /^go (\S+)$/m.exec(fs.readFileSync(path.join(source, "go.mod"), "utf8"))?.[1] ?? "";
  const answer = spawnSync(go, ["version"], { cwd: "/", env: goEnvironment(), encoding: "utf8" });
  const version = /^go version go([\d.]+) /.exec(answer.stdout ?? "")?.[1];
  return version !== undefined && version.localeCompare(needed, "en", { numeric: true }) >= 0;
}

/**
 * Returns a Go that can build brood: one of the runner's, or else the pinned one.
 * @param {string} cache is where a fetched one is kept
 */
function findGo(cache) {
  const versions = path.join(process.env.RUNNER_TOOL_CACHE ?? cache, "go");
  const cached = fs.existsSync(versions) ? fs.readdirSync(versions).sort().reverse() : [];
  const inCache = cached.map((name) => path.join(versions, name, process.arch, "bin/go"));
  const found = [...findPrograms("go"), ...inCache].find(canBuildBrood);
  if (found) return found;

  // Node.js reads the variables for an HTTP proxy only if it is told so at its start.
  const fetched = spawnSync(process.execPath, [path.join(__dirname, "toolchain.js"), `${architecture}`, cache], {
    env: { ...process.env, NODE_USE_ENV_PROXY: "1" }, stdio: ["ignore", "pipe", "inherit"], encoding: "utf8",
  });
  if (fetched.status !== 0) {
    throw new Error(`No Go here can build brood, and none could be fetched; the cause is above. ${otherwise}`);
  }
  return fetched.stdout;
}

/** @param {string} brood */
function build(brood) {
  if (!architecture) throw new Error("brood needs an x64 or ARM64 runner.");
  const tools = process.env.RUNNER_TOOL_CACHE ?? "";
  const cache = path.join(isAllowed(tools, fs.constants.W_OK) ? tools : variable("RUNNER_TEMP"), "brood");
  // A later step may restore Go's default caches, and fails on files that are there already.
  const caches = { GOCACHE: path.join(cache, "build"), GOMODCACHE: path.join(cache, "modules") };
  const args = ["build", "-modcacherw", "-trimpath", "-buildvcs=false", "-o", brood, "./cmd/brood"];
  const env = { ...caches, ...goEnvironment() };
  const built = spawnSync(findGo(cache), args, { cwd: source, env, stdio: "inherit" });
  if (built.status !== 0) throw new Error(`Could not build brood; the cause is above. ${otherwise}`);
}

/** Returns the path of brood, which is alone in its directory. The steps of one job build it only once. */
function install() {
  const given = input("brood") && findPrograms(input("brood"))[0];
  if (given === undefined) throw badInput("brood", "names no executable. Leave it out to have brood built");
  const origin = given ? fs.realpathSync(given) : source;
  const key = crypto.createHash("sha256").update(origin).digest("hex").slice(0, 12);
  const brood = path.join(variable("RUNNER_TEMP"), `brood-${key}`, "brood");
  if (!fs.existsSync(brood)) {
    fs.mkdirSync(path.dirname(brood), { recursive: true });
    if (given) fs.symlinkSync(origin, brood);
    else build(brood);
  }
  const help = spawnSync(brood, ["job", "watch", "--help"], { encoding: "utf8" });
  if (!help.stdout?.includes("--runner")) {
    throw badInput("brood", "names a program that is no brood, is older than this Action, or cannot run here");
  }
  return brood;
}

module.exports = { install };
