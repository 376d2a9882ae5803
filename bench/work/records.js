// The job of history-steps: three steps that each make, sort and compress random records. Its noise is V8's own, from
// the timing of its collector and its compiler. Usage: node records.js BROOD EXTRA_BYTES EXTRA_CPU_SHARE
const { execFileSync } = require("node:child_process");
const { createHash } = require("node:crypto");
const { gzipSync } = require("node:zlib");

const [brood, extraBytes, extraShare] = process.argv.slice(2);
const held = Buffer.alloc(Number(extraBytes), 1);

for (const [name, count] of Object.entries({ small: 15000, large: 50000, medium: 25000 })) {
  execFileSync(brood, ["mark", name]);
  const records = Array.from({ length: count }, (_, id) => ({
    id, key: Math.random().toString(36), tags: [Math.random(), Math.random()],
  }));
  const sorted = JSON.parse(JSON.stringify(records)).sort((a, b) => (a.key < b.key ? -1 : 1));
  gzipSync(JSON.stringify(sorted), { level: 1 });
}

// The extra work is a share of this run's own CPU time, so that it is as noisy as the rest.
const cpuTime = () => process.cpuUsage().user + process.cpuUsage().system;
const block = Buffer.alloc(1 << 16, held.length % 256);
const hash = createHash("sha256");
for (const until = cpuTime() * (1 + Number(extraShare)); cpuTime() < until; ) hash.update(block);
