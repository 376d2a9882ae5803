// The job of history-steps: three steps that each make, sort and compress random records. Its noise is V8's own, from
// the timing of its collector and its compiler. Usage: node records.js BROOD EXTRA_BYTES EXTRA_CPU_MS
const { execFileSync } = require("node:child_process");
const { randomUUID } = require("node:crypto");
const { openSync, unlinkSync, writeSync } = require("node:fs");
const { gzipSync } = require("node:zlib");

const [brood, extraBytes, extraMillis] = process.argv.slice(2);

// The extra memory is a file in tmpfs. A buffer of that size would also change when V8 collects, and so add more.
const path = `/dev/shm/brood-bench-${randomUUID()}`;
const file = openSync(path, "wx");
unlinkSync(path);
const block = Buffer.alloc(1 << 14, 1);
for (let written = 0; written < Number(extraBytes); ) written += writeSync(file, block);

function cpuMillis() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

let extra = Number(extraMillis);
for (const [name, count] of Object.entries({ large: 50000, small: 15000, medium: 25000 })) {
  execFileSync(brood, ["mark", name]);
  // The extra work comes first, when no other thread runs whose time would count towards it.
  for (const until = cpuMillis() + extra; cpuMillis() < until; ) for (let i = 0; i < 1000; i++) block.fill(i);
  extra = 0;
  const records = Array.from({ length: count }, (_, id) => ({
    id, key: Math.random().toString(36), tags: [Math.random(), Math.random()],
  }));
  const sorted = JSON.parse(JSON.stringify(records)).sort((a, b) => (a.key < b.key ? -1 : 1));
  gzipSync(JSON.stringify(sorted), { level: 1 });
}
