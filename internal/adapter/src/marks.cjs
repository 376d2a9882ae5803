// These functions are captured now, so that a test that spies on fs sees none of this file's calls.
const { closeSync, constants, existsSync, openSync, readdirSync, readlinkSync, readSync, writeSync } =
  require("node:fs");
const { setFlagsFromString } = require("node:v8");
const { runInNewContext } = require("node:vm");
const { rss } = process.memoryUsage;
const { uptime } = process;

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
 * @param {string} path
 * @returns {Buffer | undefined}
 */
function readShort(path) {
  const data = Buffer.alloc(256);
  return withFile(path, constants.O_RDONLY, (fd) => data.subarray(0, readSync(fd, data)));
}

/**
 * Finds out whether brood may be tracking this process: either the socket of its agent exists, or an
 * ancestor has a thread named "brood:run". Also collects the ancestors' memfds that `pipeNamedBy` accepts.
 * @returns {{ tracked: boolean, memfds: string[] }}
 */
function findBrood() {
  let tracked = existsSync(process.env.BROOD_SOCKET || "/run/brood/brood.sock");
  const memfds = [];
  for (let pid = "self"; pid !== "0"; ) {
    const [, parent = "0"] = /\(.*\) \S (\d+)/s.exec(readShort(`/proc/${pid}/stat`)?.toString() ?? "") ?? [];
    const links = attempt(() => readdirSync(`/proc/${pid}/fd`).map((fd) => `/proc/${pid}/fd/${fd}`)) ?? [];
    memfds.push(...links.filter(pipeNamedBy));
    const threads = attempt(() => readdirSync(`/proc/${pid}/task`)) ?? [];
    tracked ||= threads.some((tid) => readShort(`/proc/${pid}/task/${tid}/comm`)?.toString() === "brood:run\n");
    pid = parent;
  }
  return { tracked, memfds };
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

/** A message that begins a mark starts with one of these. "-" ends a mark, "~" discards it, and "!" is a warning. */
const kindCodes = { test: "t", file: "f", load: "l", fixture: "x" };

/** Sets the marks of this process. Its methods never throw, and never wait for brood. */
class Marks {
  /** @type {string | undefined} */
  #name;
  #rssAtStart = 0;
  #secondsCollecting = 0;
  #lastSendFailed = false;
  #brood = findBrood();

  /**
   * Ends the current mark and begins one with this name, if one is given. Does nothing if the name is unchanged.
   * @param {string} [name]
   * @param {keyof typeof kindCodes} [kind]
   */
  set(name, kind = "test") {
    if (name === this.#name) return;
    if (this.#brood.tracked && this.#name !== undefined) attempt(() => this.#collectGarbage());
    this.#name = name;
    this.#rssAtStart = name === undefined ? 0 : (attempt(rss) ?? 0);
    this.#send(name === undefined ? "-" : kindCodes[kind] + name);
  }

  /**
   * If the current mark has this name, drops it as if it had never been set.
   * @param {string} name
   */
  discard(name) {
    if (name !== this.#name) return;
    this.#name = undefined;
    this.#send("~");
  }

  /**
   * Adds a sentence to the warnings of the report.
   * @param {string} sentence
   */
  warn(sentence) {
    this.#send(`!${sentence}`);
  }

  /**
   * Uncollected garbage would count as memory that the test has kept. This collects it if the process has
   * grown by 4 MiB during the mark, or by 16 MiB once collecting has taken a twentieth of the run time.
   */
  #collectGarbage() {
    const began = uptime();
    const mebibytes = this.#secondsCollecting < began / 20 ? 4 : 16;
    if (rss() < this.#rssAtStart + mebibytes * 2 ** 20) return;
    setFlagsFromString("--expose-gc");
    const gc = runInNewContext("gc");
    if (!("gc" in globalThis)) setFlagsFromString("--no-expose-gc");
    gc();
    gc(); // The first call leaves buffers for another thread to free. The second waits for that thread.
    this.#secondsCollecting += uptime() - began;
  }

  /** @param {string} text */
  #send(text) {
    const message = Buffer.concat([Buffer.from(text.replaceAll("\0", " ")).subarray(0, 2048), Buffer.alloc(1)]);
    // This writes the process's own name back to comm, followed by the message. The kernel uses only
    // the name, so nothing changes, but brood's BPF program sees the whole write.
    const name = readShort("/proc/self/comm")?.subarray(0, -1);
    const buffer = name && Buffer.concat([Buffer.concat([name], 16), Buffer.from("brood:mark\0"), message]);
    const sent = buffer && withFile("/proc/self/comm", constants.O_WRONLY, (fd) => writeSync(fd, buffer));
    for (const pipe of this.#brood.memfds.flatMap((link) => pipeNamedBy(link) ?? [])) {
      withFile(pipe, constants.O_RDWR | constants.O_NONBLOCK, (fd) => {
        writeSync(fd, Buffer.concat([Buffer.from(`${readlinkSync("/proc/self")} `), message]));
      });
    }
    const recovered = this.#lastSendFailed && sent;
    this.#lastSendFailed = !sent;
    if (recovered) {
      this.warn("some tests have no mark, as /proc could not be reached; a mock of the file system does that");
    }
  }
}

module.exports = { Marks, attempt };
