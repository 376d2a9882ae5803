// These functions are captured now, so that a test that spies on fs sees none of this file's calls.
const { closeSync, constants, openSync, readdirSync, readlinkSync, readSync, writeSync } = require("node:fs");
const { getHeapSpaceStatistics } = require("node:v8");
const { cpuUsage, memoryUsage } = process;

const { offerStacks } = require("./stacks.cjs");

// All reads and writes use this buffer. Allocating one could set off a garbage collection.
const buffer = Buffer.allocUnsafeSlow(4096);

/**
 * Runs an action and ignores any exception, which must never fail a test.
 * @template T
 * @param {() => T} action
 * @returns {T | undefined}
 */
function attempt(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/**
 * @template T
 * @param {string} path
 * @param {number} flags
 * @param {(fd: number) => T} action
 * @returns {T | undefined}
 */
function withFile(path, flags, action) {
  const fd = attempt(() => openSync(path, flags));
  if (fd === undefined) return undefined;
  const result = attempt(() => action(fd));
  attempt(() => closeSync(fd));
  return result;
}

/**
 * Reads the start of a file into the buffer.
 * @param {string} path
 * @returns {number} How many bytes it has read.
 */
function readStart(path) {
  return withFile(path, constants.O_RDONLY, (fd) => readSync(fd, buffer, 0, buffer.length, null)) ?? 0;
}

/**
 * @param {string} path
 * @returns {string}
 */
function readText(path) {
  return buffer.toString("latin1", 0, readStart(path));
}

/**
 * Collects the links to brood's memfds in this process and its ancestors, the nearest first.
 * @returns {string[]}
 */
function findMemfds() {
  const memfds = [];
  for (let pid = "self"; pid !== "0"; ) {
    const links = attempt(() => readdirSync(`/proc/${pid}/fd`).map((fd) => `/proc/${pid}/fd/${fd}`)) ?? [];
    memfds.push(...links.filter((link) => leadsTo(link, "/memfd:brood:")));
    pid = /\(.*\) \S (\d+)/s.exec(readText(`/proc/${pid}/stat`))?.[1] ?? "0";
  }
  return memfds;
}

/**
 * @param {string} link
 * @param {string} prefix
 * @returns {boolean}
 */
function leadsTo(link, prefix) {
  return attempt(() => readlinkSync(link).startsWith(prefix)) ?? false;
}

/**
 * A brood without BPF reads marks from a pipe, and holds a memfd whose name has the pipe's descriptor number.
 * @param {string} link A path of the form /proc/PID/fd/N.
 * @returns {string | undefined} The path of the pipe, if the link is such a memfd.
 */
function pipeNamedBy(link) {
  const fd = /^\/memfd:brood:marks:(\d+)/.exec(attempt(() => readlinkSync(link)) ?? "")?.[1];
  return fd && link.replace(/\d+$/, fd);
}

/**
 * Ends a message in the buffer, and writes all of it to a file.
 * @param {string} path
 * @param {number} flags
 * @param {number} offset Where the text goes.
 * @param {string} text
 * @returns {boolean} Whether it was written.
 */
function writeMessage(path, flags, offset, text) {
  const end = offset + buffer.write(text.replaceAll("\0", " "), offset, 2048);
  buffer[end] = 0;
  return withFile(path, flags, (fd) => writeSync(fd, buffer, 0, end + 1)) !== undefined;
}

/**
 * Writes the process's own name back to comm, followed by the message. The kernel uses only the name, so nothing
 * changes, but brood's BPF program sees the whole write.
 * @param {string} text
 * @returns {boolean} Whether it was written.
 */
function sendByComm(text) {
  const length = readStart("/proc/self/comm");
  if (length === 0) return false;
  buffer.fill(0, length - 1, 16);
  return writeMessage("/proc/self/comm", constants.O_WRONLY, 16 + buffer.write("brood:mark\0", 16), text);
}

/**
 * A brood without BPF learns of a mark a little later, so the message says what the process holds now.
 * @param {string} pipe
 * @param {string} text
 */
function sendByPipe(pipe, text) {
  const sizes = readText("/proc/self/status").matchAll(/^(?:RssAnon|VmSwap):\s*(\d+)/gm);
  const kibibytes = [...sizes].reduce((sum, match) => sum + Number(match[1]), 0);
  const offset = buffer.write(`${readlinkSync("/proc/self")},${kibibytes} `);
  writeMessage(pipe, constants.O_RDWR | constants.O_NONBLOCK, offset, text);
}

/** The first character of a message says what it means. */
const verbs = {
  test: "T", file: "F", load: "L", end: "-", discard: "~", conclude: "=", retry: "R",
  objects: "O", collected: "C", warn: "!",
};

/** Sets the marks of this process. Its methods never throw, and never wait for brood. */
class Marks {
  /** @type {string | undefined} */
  #name;
  /** @type {string | undefined} The test that has had a mark, but no outcome yet. */
  #test;
  #begun = 0;
  #reported = { heapUsed: 0, arrayBuffers: 0 };
  #lastSendFailed = false;
  /** @type {string[]} */
  #memfds;

  // brood cannot tell kept memory from garbage until V8 has collected of its own accord. To learn when it has, each
  // mark leaves an empty object behind, and this registry reports its end.
  #sentinels = new FinalizationRegistry((/** @type {number} */ begun) => this.#reportCollection(begun));
  #collectedUpTo = 0;
  /** @type {Set<object>} */
  #holder = new Set();

  constructor() {
    const memfds = findMemfds();
    this.#memfds = memfds.filter(pipeNamedBy);
    const stackFile = memfds.find((link) => leadsTo(link, "/memfd:brood:stacks"));
    // A process that has the file open has made its offer already.
    if (stackFile && !stackFile.startsWith("/proc/self/")) attempt(() => offerStacks(stackFile));
  }

  /**
   * Ends the current mark and begins one with this name, if one is given. Does nothing if the name is unchanged.
   * @param {string} [name]
   * @param {"test" | "file" | "load"} [kind]
   */
  set(name, kind = "test") {
    if (name === this.#name) return;
    attempt(() => this.#reportObjects());
    if (this.#name !== undefined) attempt(() => this.#leaveSentinel());
    this.#name = name;
    // The kernel adds a running thread's CPU time only at a tick, or when it is asked for it.
    attempt(cpuUsage);
    if (name === undefined) return this.#send(verbs.end);
    if (kind === "test") this.#test = name;
    this.#send(verbs[kind] + name);
    this.#begun++;
  }

  /**
   * Says how a test has ended. A test that never ran gets its mark now.
   * @param {string} name
   * @param {"passed" | "failed" | "skipped"} outcome
   */
  conclude(name, outcome) {
    if (name !== this.#test) this.set(name);
    this.#test = undefined;
    this.#send(verbs.conclude + outcome);
  }

  /**
   * Says that the harness is about to run a test again because of a failure.
   * @param {string} name
   */
  retry(name) {
    this.#send(verbs.retry + name);
  }

  /**
   * If the current mark has this name, drops it as if it had never been set.
   * @param {string} name
   */
  discard(name) {
    if (name !== this.#name) return;
    this.#name = this.#test = undefined;
    attempt(cpuUsage);
    this.#send(verbs.discard);
  }

  /**
   * Adds a sentence to the warnings of the report.
   * @param {string} sentence
   */
  warn(sentence) {
    this.#send(verbs.warn + sentence);
  }

  /** Ends the current mark, and sends no more. It must be called before the process makes another Marks. */
  close() {
    this.set();
    this.#collectedUpTo = Infinity;
  }

  /** V8 and malloc keep the pages of freed objects, so brood needs the size of the objects too. */
  #reportObjects() {
    const { heapUsed, heapTotal, arrayBuffers } = memoryUsage();
    const last = this.#reported;
    if (Math.abs(heapUsed - last.heapUsed) + Math.abs(arrayBuffers - last.arrayBuffers) < 2 ** 19) return;
    this.#reported = { heapUsed, arrayBuffers };
    const young = getHeapSpaceStatistics().find((space) => space.space_name === "new_space");
    this.#send(verbs.objects + [arrayBuffers, heapUsed, young?.space_used_size ?? 0, heapTotal].join(" "));
  }

  #leaveSentinel() {
    const sentinel = {};
    this.#sentinels.register(sentinel, this.#begun);
    // A collection that is under way may spare the mark's garbage. Storing the sentinel makes it spare that too.
    this.#holder.add(sentinel).delete(sentinel);
  }

  /** @param {number} begun How many marks had begun when the collected sentinel was left. */
  #reportCollection(begun) {
    if (begun <= this.#collectedUpTo) return;
    this.#collectedUpTo = begun;
    attempt(() => this.#reportObjects());
    this.#send(`${verbs.collected}${this.#begun - begun} 0`);
  }

  /** @param {string} text */
  #send(text) {
    const sent = attempt(() => sendByComm(text));
    for (const link of this.#memfds) {
      const pipe = pipeNamedBy(link);
      if (pipe) attempt(() => sendByPipe(pipe, text));
    }
    const recovered = this.#lastSendFailed && sent;
    this.#lastSendFailed = !sent;
    if (recovered) {
      this.warn("some tests have no mark, as /proc could not be reached; a mock of the file system does that");
    }
  }
}

module.exports = { Marks, attempt };
