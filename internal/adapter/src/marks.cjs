const { closeSync, constants, existsSync, openSync, readdirSync, readFileSync, readlinkSync, writeSync } = require("node:fs");
const { setFlagsFromString } = require("node:v8");
const { runInNewContext } = require("node:vm");
const { rss } = process.memoryUsage;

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
 * @param {string} path
 * @param {number} flags
 * @param {Buffer} data
 */
function writeOnce(path, flags, data) {
  const fd = openSync(path, flags);
  attempt(() => writeSync(fd, data));
  closeSync(fd);
}

/**
 * Looks for brood among the ancestors. One that polls /proc has a descriptor whose name gives its pipe.
 * @returns {{ tracked: boolean, signs: string[] }}
 */
function findBrood() {
  const found = { tracked: existsSync(process.env.BROOD_SOCKET || "/run/brood/brood.sock"), signs: /** @type {string[]} */ ([]) };
  for (let pid = "self"; pid !== "0"; ) {
    const [, name, parent = "0"] = /\((.*)\) \S (\d+)/s.exec(attempt(() => readFileSync(`/proc/${pid}/stat`, "latin1")) ?? "") ?? [];
    const links = attempt(() => readdirSync(`/proc/${pid}/fd`).map((fd) => `/proc/${pid}/fd/${fd}`)) ?? [];
    found.signs.push(...links.filter(pipeBehind));
    found.tracked ||= found.signs.length > 0 || Boolean(name?.startsWith("brood"));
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

/** Frees garbage, which would otherwise count as memory that a test has kept. */
function collectGarbage() {
  setFlagsFromString("--expose-gc");
  const gc = runInNewContext("gc");
  if (!("gc" in globalThis)) setFlagsFromString("--no-expose-gc");
  gc();
  gc(); // The first leaves buffers to another thread, and the second waits for that.
}

/** Sets the marks of this process. Its methods never throw, and never wait for brood. */
class Marks {
  /** @type {string | undefined} */
  #name;
  #rssAtStart = 0;
  #brood = findBrood();

  /**
   * Makes a name the current mark, unless it is already. Without a name there is no mark.
   * @param {string} [name]
   */
  set(name) {
    if (name === this.#name) return;
    attempt(() => {
      if (this.#brood.tracked && this.#name !== undefined && rss() > this.#rssAtStart + 16 * 2 ** 20) collectGarbage();
      this.#rssAtStart = name === undefined ? 0 : rss();
    });
    this.#name = name;
    this.#send(name === undefined ? "-" : `+${name}`);
  }

  /**
   * Adds a sentence to the warnings of the report.
   * @param {string} sentence
   */
  warn(sentence) {
    this.#send(`!${sentence}`);
  }

  /** @param {string} words */
  #send(words) {
    const message = Buffer.concat([Buffer.from(words.replaceAll("\0", " ")).subarray(0, 2048), Buffer.alloc(1)]);
    // The kernel takes only the name, which stays as it is. brood's BPF program reads what follows.
    attempt(() => {
      const name = Buffer.concat([readFileSync("/proc/self/comm").subarray(0, -1)], 16);
      writeOnce("/proc/self/comm", constants.O_WRONLY, Buffer.concat([name, Buffer.from("brood:mark\0"), message]));
    });
    for (const pipe of this.#brood.signs.flatMap((sign) => pipeBehind(sign) ?? [])) {
      attempt(() => writeOnce(pipe, constants.O_RDWR | constants.O_NONBLOCK, Buffer.concat([Buffer.from(`${readlinkSync("/proc/self")} `), message])));
    }
  }
}

module.exports = { Marks, attempt };
