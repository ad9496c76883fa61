// A browser does not tell where a file lies. So whether it is an edit of a stored file of the same name, or another
// file, is told from the text that they share. In doubt, the reader is asked.

import { path, query } from "../../common/api.js";

const COMPARED_BYTES = 200_000;
// Shares of word pairs that two texts have in common.
const AN_EDIT_FROM = 0.5;
const ANOTHER_FILE_BELOW = 0.2;
const ANOTHER_TITLE_BELOW = 0.8;

const HEADING = /^# +(.+)/m;
const TAG = /<(script|style)\b[^]*?<\/\1>|<[^<>]*>/g;
const words = new Intl.Segmenter("zh", { granularity: "word" });

/**
 * `{original, free}`: the stored source that the file seems to replace, and a name that no source has. In doubt there
 * are both. `claimed` names came with the same drop, so they are other files.
 */
export async function placesFor(api, knowledge, { name, file }, claimed) {
  const [, stem, extension] = name.match(/^(.+?)(\.[^./]*)?$/s);
  const numbered = (n) => (n > 1 ? `${stem} (${n})${extension ?? ""}` : name);
  const isNamesake = (id) => id === numbered(Number(id.slice(stem.length).match(/^ \((\d+)\)/)?.[1]));
  const taken = (await documentsLike(api, knowledge, stem)).filter(isNamesake);
  let n = 1;
  while (taken.includes(numbered(n)) || claimed.has(numbered(n))) n += 1;
  const free = numbered(n);
  const candidates = taken.filter((id) => !claimed.has(id));
  if (!candidates.length) return { free };

  const text = await textOf(file);
  // Within a folder, the path has to serve.
  if (text === null) return { original: candidates[0], free: name.includes("/") ? undefined : free };
  const compared = [];
  for (const id of candidates) {
    const stored = await api.get(path`knowledge/${knowledge}/sources/${id}`);
    compared.push({ id, ...compare(text, await textOf(new Blob([stored.text]))) });
  }
  const [{ id: original, share, retitled }] = compared.sort((a, b) => a.retitled - b.retitled || b.share - a.share);
  if (share < (retitled ? ANOTHER_TITLE_BELOW : ANOTHER_FILE_BELOW)) return { free };
  return retitled || share < AN_EDIT_FROM ? { original, free } : { original };
}

async function documentsLike(api, knowledge, q, cursor) {
  const { sources, next_cursor: next } = await api.get(
    path`knowledge/${knowledge}/sources?` + query({ q, cursor, limit: 1000 }),
  );
  const ids = sources.filter(({ kind, nodes }) => kind === "document" && nodes > 0).map(({ id }) => id);
  return next ? [...ids, ...(await documentsLike(api, knowledge, q, next))] : ids;
}

/** Null for a file that only the service can read. */
async function textOf(file) {
  const bytes = await file.slice(0, COMPARED_BYTES).arrayBuffer();
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(bytes, { stream: true });
    return /^(%PDF|\{\\rtf|PK\x03)/.test(text) ? null : text;
  } catch {
    return null;
  }
}

function compare(...texts) {
  const [ours, theirs] = texts.map(wordPairs);
  const [title, theirTitle] = texts.map((text) => text.match(HEADING)?.[1].trim());
  const shared = [...ours].filter((pair) => theirs.has(pair)).length;
  return {
    share: (2 * shared) / (ours.size + theirs.size),
    retitled: Boolean(title && theirTitle && title !== theirTitle),
  };
}

function wordPairs(text) {
  const found = text
    .replace(TAG, " ")
    .split("\n")
    .flatMap((line) => [...words.segment(line)]);
  const list = ["", ...found.filter(({ isWordLike }) => isWordLike).map(({ segment }) => segment.toLowerCase())];
  return new Set(list.map((word, index) => `${word} ${list[index + 1] ?? ""}`));
}
