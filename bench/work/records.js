// The job of history-steps: three steps that each make, sort and compress random records. Its noise is V8's own, from
// the timing of its collector and its compiler. Usage: node records.js BROOD EXTRA_BYTES EXTRA_CPU_MS
//
// Other processes add the extra memory and CPU time. Any allocation here would change when V8 collects, and so move the
// peak by as much again.
const { execFileSync } = require("node:child_process");
const { randomUUID } = require("node:crypto");
const { openSync, unlinkSync } = require("node:fs");
const { gzipSync } = require("node:zlib");

const [brood, extraBytes, extraMillis] = process.argv.slice(2);

const path = `/dev/shm/brood-bench-${randomUUID()}`;
const held = openSync(path, "wx");
unlinkSync(path);
execFileSync("head", ["-c", extraBytes, "/dev/zero"], { stdio: ["ignore", held, "inherit"] });

const spin = "my $until = (times)[0] + $ARGV[0] / 1000; while ((times)[0] < $until) { for (1 .. 1e4) {} }";
for (const [name, count] of Object.entries({ small: 15000, large: 50000, medium: 25000 })) {
  execFileSync(brood, ["mark", name]);
  if (name === "large") execFileSync("perl", ["-e", spin, extraMillis]);
  const records = Array.from({ length: count }, (_, id) => ({
    id, key: Math.random().toString(36), tags: [Math.random(), Math.random()],
  }));
  const sorted = JSON.parse(JSON.stringify(records)).sort((a, b) => (a.key < b.key ? -1 : 1));
  gzipSync(JSON.stringify(sorted), { level: 1 });
}
