// A browser does not tell where a file lies. So whether it is an edit of a stored file of the same name, or another
// file, is told from the text that they share. In doubt, the reader is asked.

import { path, query } from "../../common/api.js";

const COMPARED_BYTES = 200_000;
// Shares of word pairs that two texts have in common.
const AN_EDIT_FROM = 0.5;
const ANOTHER_FILE_BELOW = 0.2;
const ANOTHER_TITLE_BELOW = 0.8;

const MARKDOWN_FILE = /\.(md|mdx|markdown)$/i;
const HEADING = /^# +(.+)/m;
const TAG = /<(script|style)\b[^]*?<\/\1>|<[^<>]*>/g;
const words = new Intl.Segmenter("zh", { granularity: "word" });

/**
 * `free` is a name that no source has, and `originals` are the stored sources that the file may replace. With `sure`,
 * it replaces the first. `claimed` names came with the same drop, so they are other files.
 */
export async function placesFor(api, knowledge, { name, file }, claimed) {
  const [, stem, extension] = name.match(/^(.+?)(\.[^./]*)?$/s);
  const numbered = (n) => (n > 1 ? `${stem} (${n})${extension ?? ""}` : name);
  const isNamesake = (id) => id === numbered(Number(id.slice(stem.length).match(/^ \((\d+)\)/)?.[1]));
  const taken = (await documentsLike(api, knowledge, stem)).filter(isNamesake);
  let n = 1;
  while (taken.includes(numbered(n)) || claimed.has(numbered(n))) n += 1;
  const free = numbered(n);
  const candidates = taken.filter((id) => !claimed.has(id)).sort((a, b) => (b === name) - (a === name));
  if (!candidates.length) return { free, originals: [] };

  const text = await textOf(file);
  // Within a folder, the path has to serve.
  if (text === null && name.includes("/"))
    return { free, originals: candidates.filter((id) => id === name), sure: true };
  if (text === null) return { free, originals: candidates };
  const alike = [];
  for (const id of candidates) {
    const stored = await api.get(path`knowledge/${knowledge}/sources/${id}`);
    const likeness = compare(text, await textOf(new Blob([stored.text])), MARKDOWN_FILE.test(name));
    if (!likeness.isAnother) alike.push({ id, ...likeness });
  }
  alike.sort((a, b) => b.isEdit - a.isEdit || b.share - a.share);
  // While the plain name is free, "a (2).txt" may be the name that a file came with.
  return { free, originals: alike.map(({ id }) => id), sure: alike[0]?.isEdit && free !== name };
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

function compare(text, stored, hasTitles) {
  const [ours, theirs] = [text, stored].map(wordPairs);
  const [title, theirTitle] = [text, stored].map((words) => hasTitles && words.match(HEADING)?.[1].trim());
  const shared = [...ours].filter((pair) => theirs.has(pair)).length;
  const share = (2 * shared) / (ours.size + theirs.size);
  if (title && theirTitle && title !== theirTitle)
    return { share, isEdit: false, isAnother: share < ANOTHER_TITLE_BELOW };
  // A notebook or a web page holds much besides the text that was stored of it.
  return {
    share,
    isEdit: share >= AN_EDIT_FROM,
    isAnother: shared < ANOTHER_FILE_BELOW * Math.min(ours.size, theirs.size),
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
