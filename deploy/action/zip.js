// Reads a Go module's archive. A runner may have no unzip, and Node.js has only the decompressor.
"use strict";
const zlib = require("node:zlib");

/** Go's own limit on a module. An archive is read before it can be verified. */
const maxBytes = 500 << 20;
const stored = 0;

/**
 * Returns an archive's files by their names. It checks little, since the caller compares their checksum.
 * @param {Buffer} archive
 */
function unzip(archive) {
  const end = archive.lastIndexOf("PK\x05\x06", undefined, "latin1");
  if (end < 0) throw new Error("it is no zip archive, or only a part of one");
  /** @type {Map<string, Buffer>} */
  const files = new Map();
  let room = maxBytes;
  let entry = archive.readUInt32LE(end + 16);
  for (let left = archive.readUInt16LE(end + 10); left > 0; left--) {
    const nameEnd = entry + 46 + archive.readUInt16LE(entry + 28);
    const header = archive.readUInt32LE(entry + 42);
    const start = header + 30 + archive.readUInt16LE(header + 26) + archive.readUInt16LE(header + 28);
    const packed = archive.subarray(start, start + archive.readUInt32LE(entry + 20));
    const isStored = archive.readUInt16LE(entry + 10) === stored;
    const data = isStored ? packed : zlib.inflateRawSync(packed, { maxOutputLength: room });
    room -= data.length;
    files.set(archive.toString("utf8", entry + 46, nameEnd), data);
    entry = nameEnd + archive.readUInt16LE(entry + 30) + archive.readUInt16LE(entry + 32);
  }
  return files;
}

module.exports = { unzip };
