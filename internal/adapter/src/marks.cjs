// These are taken now, so that a test which spies on fs sees none of our calls.
const { closeSync, constants, existsSync, openSync, readdirSync, readlinkSync, readSync, writeSync } = require("node:fs");
const { setFlagsFromString } = require("node:v8");
const { runInNewContext } = require("node:vm");
const { rss } = process.memoryUsage;
const { uptime } = process;

/**
 * Runs an action whose failure must not reach a test.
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
 * Looks for brood among the ancestors. It has a thread named "brood:run", and if it polls /proc,
 * also a descriptor whose name gives its pipe.
 * @returns {{ tracked: boolean, signs: string[] }}
 */
function findBrood() {
  const found = { tracked: existsSync(process.env.BROOD_SOCKET || "/run/brood/brood.sock"), signs: /** @type {string[]} */ ([]) };
  for (let pid = "self"; pid !== "0"; ) {
    const [, parent = "0"] = /\(.*\) \S (\d+)/s.exec(readShort(`/proc/${pid}/stat`)?.toString() ?? "") ?? [];
    const links = attempt(() => readdirSync(`/proc/${pid}/fd`).map((fd) => `/proc/${pid}/fd/${fd}`)) ?? [];
    found.signs.push(...links.filter(pipeBehind));
    const threads = attempt(() => readdirSync(`/proc/${pid}/task`)) ?? [];
    found.tracked ||= threads.some((tid) => readShort(`/proc/${pid}/task/${tid}/comm`)?.toString() === "brood:run\n");
    pid = parent;
  }
  return found;
}

/**
 * @param {string} sign
 * @returns {string | undefined}
 */
function pipeBehind(sign) {
  const fd = /^\/memfd:brood:marks:(\d+)/.exec(attempt(() => readlinkSync(sign)) ?? "")?.[1];
  return fd && sign.replace(/\d+$/, fd);
}

/** The first byte of a message that begins a mark says what the mark is for. */
const verbs = { test: "t", file: "f", load: "l", fixture: "x" };

/** Sets the marks of this process. Its methods never throw, and never wait for brood. */
class Marks {
  /** @type {string | undefined} */
  #name;
  #rssAtStart = 0;
  #secondsCollecting = 0;
  #missed = false;
  #brood = findBrood();

  /**
   * Makes a name the current mark, unless it is already. Without a name there is no mark.
   * @param {string} [name]
   * @param {keyof typeof verbs} [kind]
   */
  set(name, kind = "test") {
    if (name === this.#name) return;
    if (this.#brood.tracked && this.#name !== undefined) attempt(() => this.#collectGarbage());
    this.#name = name;
    this.#rssAtStart = name === undefined ? 0 : (attempt(rss) ?? 0);
    this.#send(name === undefined ? "-" : verbs[kind] + name);
  }

  /**
   * Ends the current mark as if it had not been set, if it has this name.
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

  /** Garbage would count as memory that a test has kept. A little of it may cost a twentieth of the time. */
  #collectGarbage() {
    const began = uptime();
    const mebibytes = this.#secondsCollecting < began / 20 ? 4 : 16;
    if (rss() < this.#rssAtStart + mebibytes * 2 ** 20) return;
    setFlagsFromString("--expose-gc");
    const gc = runInNewContext("gc");
    if (!("gc" in globalThis)) setFlagsFromString("--no-expose-gc");
    gc();
    gc(); // The first leaves buffers to another thread, and the second waits for that.
    this.#secondsCollecting += uptime() - began;
  }

  /** @param {string} words */
  #send(words) {
    const message = Buffer.concat([Buffer.from(words.replaceAll("\0", " ")).subarray(0, 2048), Buffer.alloc(1)]);
    // The kernel takes only the name, which stays as it is. brood's BPF program reads what follows.
    const name = readShort("/proc/self/comm")?.subarray(0, -1);
    const buffer = name && Buffer.concat([Buffer.concat([name], 16), Buffer.from("brood:mark\0"), message]);
    const sent = buffer && withFile("/proc/self/comm", constants.O_WRONLY, (fd) => writeSync(fd, buffer));
    for (const pipe of this.#brood.signs.flatMap((sign) => pipeBehind(sign) ?? [])) {
      withFile(pipe, constants.O_RDWR | constants.O_NONBLOCK, (fd) => writeSync(fd, Buffer.concat([Buffer.from(`${readlinkSync("/proc/self")} `), message])));
    }
    const missed = this.#missed;
    this.#missed = !sent;
    if (missed && sent) this.warn("some tests have no mark, as /proc could not be reached; a mock of the file system does that");
  }
}

module.exports = { Marks, attempt };
