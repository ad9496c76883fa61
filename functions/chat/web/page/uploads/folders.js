// The files of a folder that are worth reading. The service chooses them, by the rules of the command line.

import { path } from "../../common/api.js";

const MARKUP_FILE = /\.(md|mdx|markdown|html?)$/i;
// A request may have a thousand files.
const MOST_PICTURES = 999;

/**
 * `items` are `{name, file}` for a file, and `{name, entry}` for a folder that is not yet opened, whose name ends in a
 * slash. Folders are opened a level at a time, so that one like node_modules is never walked.
 */
export async function worthReading(api, knowledge, items) {
  const gitignores = {};
  for (let known = items; ; ) {
    for (const { name, file } of known) if (file?.name === ".gitignore") gitignores[name] ??= await file.text();
    const body = { paths: known.map(({ name }) => name), gitignores };
    const wanted = new Set((await api.post(path`knowledge/${knowledge}/selection`, body)).paths);
    const kept = known.filter(({ name }) => wanted.has(name));
    const folders = kept.filter(({ entry }) => entry);
    if (!folders.length) return kept;
    known = [...known.filter(({ file }) => file), ...(await Promise.all(folders.map(childrenOf))).flat()];
  }
}

/** Those of the `pictures`, each a `{name, file}`, whose file name stands in this Markdown or HTML file. */
export async function picturesOf(file, pictures) {
  const text = pictures.length && MARKUP_FILE.test(file.name) ? await file.text() : "";
  const spellings = (name) => [name, name.replaceAll(" ", "%20"), encodeURI(name)];
  const isNamed = ({ file: { name } }) => spellings(name).some((spelling) => text.includes(spelling));
  return text ? pictures.filter(isNamed).slice(0, MOST_PICTURES) : [];
}

export async function itemOf(entry) {
  const name = entry.fullPath.slice(1);
  if (entry.isDirectory) return { name: `${name}/`, entry };
  return { name, file: await new Promise((resolve, reject) => entry.file(resolve, reject)) };
}

async function childrenOf({ entry }) {
  const reader = entry.createReader();
  const children = [];
  for (;;) {
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) return Promise.all(children.map(itemOf));
    children.push(...batch);
  }
}
