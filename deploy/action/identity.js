// GitHub has no variable for a job's matrix entry, so the Action tells brood the entry and the shard.
//
// The shards of a job must have one name, and two jobs of a matrix must never have the same name and shard. So the
// keys for the shard leave the entry only if the shard is certain.
"use strict";
const crypto = require("node:crypto");
const { badInput, input } = require("./inputs.js");
const { warn } = require("./runner.js");

/** @typedef {{index: number, total: number}} Shard */
/** @typedef {Record<string, unknown>} Entry */

const indexKey = /^(shard|shard(index|number|id)|(ci)?nodeindex)$/;
const totalKey = /^(shards|shard(total|count)|(total|num)shards|(ci)?nodetotal|total)$/;
const maxEntryLength = 200;

/** @param {string} name */
function objectInput(name) {
  try {
    const value = JSON.parse(input(name) || "null") ?? {};
    if (typeof value === "object" && !Array.isArray(value)) return /** @type {Entry} */ (value);
  } catch {
    // JSON's own message would quote the input.
  }
  throw badInput(name, "must be a JSON object, or empty");
}

/**
 * @param {string} text
 * @returns {Shard | undefined}
 */
function parseShard(text) {
  const [, index, total] = (/^\s*(\d+)\s*\/\s*(\d+)\s*$/.exec(text) ?? []).map(Number);
  return index >= 1 && index <= total ? { index, total } : undefined;
}

/**
 * Returns the key of an entry that matches a pattern in any spelling, unless there are several.
 * @param {Entry} entry
 * @param {RegExp} pattern
 */
function findKey(entry, pattern) {
  const keys = Object.keys(entry).filter((key) => pattern.test(key.toLowerCase().replace(/[-_]/g, "")));
  return keys.length === 1 ? keys[0] : undefined;
}

/**
 * Returns the shard that an entry's keys for its index and its total stand for, if that is certain.
 * @param {unknown} value
 * @param {unknown} total
 * @param {boolean} isWholeEntry says that the entry has no other keys
 * @returns {Shard | undefined}
 */
function shardOfEntry(value, total, isWholeEntry) {
  const { "job-index": position, "job-total": jobs } = objectInput("strategy");
  const inCommand = new Set([...input("run").matchAll(/--shard[= ]+["']?(\d+\/\d+)/g)].map((match) => match[1]));
  const ofCommand = inCommand.size === 1 ? parseShard([...inCommand][0]) : undefined;
  if (String(value).includes("/")) return parseShard(String(value));
  if (ofCommand?.index === Number(value)) return ofCommand;
  if (isWholeEntry && typeof position === "number" && Number(total ?? jobs) === jobs) {
    // The shards are all of the matrix's jobs, and may be counted from 0 or from 1.
    return [position, position + 1].includes(Number(value)) ? parseShard(`${position + 1}/${jobs}`) : undefined;
  }
  return parseShard(`${value}/${total}`);
}

/**
 * Returns an entry as "browser=firefox, node=22". Values alone would not tell {race: true} from {debug: true}.
 * @param {Entry} entry
 */
function describe(entry) {
  const show = (/** @type {unknown} */ value) =>
    typeof value === "string" && /^[\w .+/@:-]+$/.test(value) ? value : JSON.stringify(value);
  const text = Object.keys(entry).sort().map((key) => `${key}=${show(entry[key])}`).join(", ");
  if (text.length <= maxEntryLength) return text;
  const digest = crypto.createHash("sha256").update(text).digest("hex").slice(0, 12);
  return `${[...text].slice(0, maxEntryLength - 20).join("")}… ${digest}`;
}

/** Returns the flags that say which runs the job can be compared with. */
function identityFlags() {
  let shard = parseShard(input("shard"));
  if (!shard && input("shard")) throw badInput("shard", "must be I/N with I from 1 to N, such as 2/4");
  const entry = objectInput("matrix");
  const index = findKey(entry, indexKey);
  if (index) {
    const total = findKey(entry, totalKey);
    const counted = parseInt(String(entry[index]));
    if (shard && counted >= 0 && shard.index !== counted && shard.index !== counted + 1) {
      throw badInput("shard", "is not the shard of the matrix entry, so another job may have it too");
    }
    shard ??= shardOfEntry(entry[index], total && entry[total], Object.keys(entry).length === (total ? 2 : 1));
    if (shard) {
      delete entry[index];
      if (total && Number(entry[total]) === shard.total) delete entry[total];
    } else {
      warn("The matrix does not say which shard of how many this is, so it counts as a job of its own. " +
        "Set the input 'shard', as in 2/4.");
    }
  }
  const name = input("name").trim();
  const matrix = describe(entry);
  const flags = shard ? [`--shard=${shard.index}/${shard.total}`] : [];
  if (name) flags.push(`--name=${matrix ? `${name} (${matrix})` : name}`);
  else if (matrix) flags.push(`--matrix=${matrix}`);
  return flags;
}

module.exports = { identityFlags };
