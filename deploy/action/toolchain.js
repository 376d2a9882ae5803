// Usage: node toolchain.js ARCHITECTURE DIRECTORY
//
// Fetches the Go that toolchain.sum names from the module proxy into the directory, and prints the path of its go
// command. toolchain.sum has the form of a go.sum, and `go mod download -json MODULE@VERSION` prints such a checksum.
"use strict";
const crypto = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");
const { unzip } = require("./zip.js");

const defaultProxy = "https://proxy.golang.org";
const timeoutMilliseconds = 5 * 60 * 1000;

/** @param {URL} url */
async function download(url) {
  if (url.protocol === "file:") return fs.readFileSync(url);
  // fetch takes a user and a password only as a header.
  const login = Buffer.from(decodeURIComponent(`${url.username}:${url.password}`)).toString("base64");
  const response = await fetch(url.origin + url.pathname, {
    headers: url.username ? { Authorization: `Basic ${login}` } : {}, signal: AbortSignal.timeout(timeoutMilliseconds),
  });
  if (!response.ok) throw new Error(`status ${response.status}`);
  return Buffer.from(await response.arrayBuffer());
}

/**
 * Returns a module's checksum as Go computes it. That covers the files, however a proxy has packed them.
 * @param {Map<string, Buffer>} files
 */
function checksum(files) {
  const sha256 = (/** @type {Buffer | string} */ data) => crypto.createHash("sha256").update(data);
  const sorted = [...files].sort(([a], [b]) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
  const lines = sorted.map(([name, data]) => `${sha256(data).digest("hex")}  ${name}\n`);
  return `h1:${sha256(lines.join("")).digest("base64")}`;
}

/**
 * Returns the verified files of a module, from the first proxy that has them.
 * @param {string} module
 * @param {string} version
 * @param {string} sum
 */
async function fetchModule(module, version, sum) {
  const proxies = (process.env.GOPROXY || defaultProxy).split(/[,|]/).map((proxy) => proxy.trim());
  // Only a proxy has a toolchain. A list that names one must not lead to a host that it does not name.
  const usable = proxies.join() === "direct" ? [defaultProxy] : proxies.filter((proxy) => proxy && proxy !== "direct");
  for (const [i, proxy] of usable.entries()) {
    if (proxy === "off") break;
    try {
      const base = proxy.includes("://") ? proxy : `https://${proxy}`;
      const files = unzip(await download(new URL(`${base.replace(/\/+$/, "")}/${module}/@v/${version}.zip`)));
      if (checksum(files) !== sum) throw new Error("its files do not have the pinned checksum");
      return files;
    } catch (error) {
      // A proxy's address may have a password, so it is not shown.
      const cause = error instanceof Error && error.cause instanceof Error ? error.cause : error;
      console.error(`brood: fetch ${module}@${version} from proxy ${i + 1} of GOPROXY: ${cause}`);
    }
  }
  throw new Error("GOPROXY has no proxy that serves the pinned Go");
}

async function main() {
  const [architecture, directory] = process.argv.slice(2);
  const pins = fs.readFileSync(path.join(__dirname, "toolchain.sum"), "utf8").split("\n");
  const pin = pins.find((line) => line.includes(`.linux-${architecture} `));
  if (!pin) throw new Error(`no Go is pinned for ${architecture}`);
  const [module, version, sum] = pin.trim().split(" ");
  const root = path.join(directory, version);
  if (!fs.existsSync(root)) {
    const files = await fetchModule(module, version, sum);
    fs.mkdirSync(directory, { recursive: true });
    // It gets its name once it is whole, since a job can be cancelled and several can share the directory.
    const partial = fs.mkdtempSync(`${root}.`);
    for (const [name, data] of files) {
      const relative = name.slice(`${module}@${version}/`.length);
      // A module cannot hold another's go.mod, so Go's own have been renamed.
      const file = path.join(partial, relative.replace(/\/_go\.mod$/, "/go.mod"));
      fs.mkdirSync(path.dirname(file), { recursive: true });
      fs.writeFileSync(file, data, { mode: /^(bin|pkg\/tool)\//.test(relative) ? 0o755 : 0o644 });
    }
    await fs.promises.rename(partial, root).catch((error) => {
      fs.rmSync(partial, { recursive: true });
      if (!fs.existsSync(root)) throw error;
    });
  }
  process.stdout.write(path.join(root, "bin/go"));
}

main().catch((error) => {
  console.error(`brood: ${error.message}`);
  process.exitCode = 1;
});
