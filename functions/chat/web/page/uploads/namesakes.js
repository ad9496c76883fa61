// Under which names the files of one drop are stored. Only the reader can tell a new version from another file.

import { path } from "../../common/api.js";

const HASHED_BYTES = 512 * 2 ** 20;

/**
 * For each `{name, file}`, the `name` to send it under and the `connector` whose path it is kept out of. Where that
 * name has other content, `free` is a name that replaces nothing.
 */
export async function placesFor(api, knowledge, files) {
  const names = files.map(({ name }) => name);
  const placements = (await api.post(path`knowledge/${knowledge}/placements`, { names })).files;
  const copies = [];
  for (const [index, { namesakes }] of placements.entries()) {
    const digest = namesakes.some(({ sha256 }) => sha256) && (await digestOf(files[index].file));
    copies.push(namesakes.find(({ sha256 }) => sha256 === digest)?.name);
  }
  const claimed = new Set(copies);
  return placements.map(({ name, connector, namesakes, free }, index) => {
    if (copies[index]) return { name: copies[index], connector };
    if (namesakes[0]?.name !== name || claimed.has(name)) return { name: free, connector };
    claimed.add(name);
    return { name, connector, free };
  });
}

/** A browser hashes only what it holds in memory, and nothing over plain HTTP. Then the reader is asked. */
async function digestOf(file) {
  if (!crypto.subtle || file.size > HASHED_BYTES) return false;
  const bytes = new Uint8Array(await crypto.subtle.digest("SHA-256", await file.arrayBuffer()));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
