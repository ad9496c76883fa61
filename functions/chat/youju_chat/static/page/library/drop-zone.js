// The place where files and folders are dropped or chosen.

import { button } from "../../common/controls.js";
import { el } from "../../common/dom.js";
import { icon } from "../../common/icons.js";
import { t } from "../parts/strings.js";

const NOT_CONTENT = /^\.|^node_modules$|^__pycache__$/;

/** `onFiles` gets a list of `{name, file}`. Inside a folder, the name is the file's path. */
export function dropZone(onFiles) {
  const chooser = el("input", {
    type: "file",
    multiple: true,
    hidden: true,
    onchange: () => {
      onFiles([...chooser.files].map(named));
      chooser.value = "";
    },
  });
  const zone = el(
    "div.drop-zone",
    {
      ondragover: () => zone.classList.add("over"),
      ondragleave: () => zone.classList.remove("over"),
      ondrop: async ({ dataTransfer }) => {
        zone.classList.remove("over");
        const items = [...dataTransfer.items].filter(({ kind }) => kind === "file");
        onFiles((await Promise.all(items.map(dropped))).flat());
      },
    },
    icon("upload"),
    el("strong", {}, t.drop),
    el("p", {}, t.dropHelp),
    button("button", () => chooser.click(), t.chooseFiles),
    chooser,
  );
  return zone;
}

function named(file) {
  return { name: file.name, file };
}

function dropped(item) {
  const entry = item.webkitGetAsEntry();
  return entry?.isDirectory ? filesUnder(entry) : named(item.getAsFile());
}

async function filesUnder(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    return [{ name: entry.fullPath.slice(1), file }];
  }
  const reader = entry.createReader();
  const files = [];
  for (;;) {
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) return files;
    for (const child of batch.filter(({ name }) => !NOT_CONTENT.test(name))) files.push(...(await filesUnder(child)));
  }
}
