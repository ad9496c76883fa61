// The place where files and folders are dropped or chosen.

import { button, failure, note } from "../../common/controls.js";
import { el, fill } from "../../common/dom.js";
import { icon } from "../../common/icons.js";
import { itemOf, worthReading } from "./folders.js";
import { t } from "./strings.js";

/** `onFiles` gets a list of `{name, file}`. Inside a folder, the name is the file's path. */
export function dropZone(api, knowledge, onFiles) {
  const outcome = el("div");
  const take = async (promised) => {
    try {
      const items = await Promise.all(promised);
      const inFolders = items.filter(({ name }) => name.includes("/"));
      const loose = items.filter(({ name }) => !name.includes("/"));
      const files = inFolders.length ? [...loose, ...(await worthReading(api, knowledge, inFolders))] : loose;
      fill(outcome, !files.length && note(t.nothingChosen));
      onFiles(files);
    } catch (error) {
      fill(outcome, failure(error));
    }
  };
  const onchange = () => {
    take([...chooser.files].map(named));
    chooser.value = "";
  };
  const chooser = el("input", { type: "file", multiple: true, hidden: true, onchange });
  const zone = el(
    "div.drop-zone",
    {
      ondragover: () => zone.classList.add("over"),
      ondragleave: () => zone.classList.remove("over"),
      ondrop: ({ dataTransfer }) => {
        zone.classList.remove("over");
        take([...dataTransfer.items].filter(({ kind }) => kind === "file").map(dropped));
      },
    },
    icon("upload"),
    el("strong", {}, t.drop),
    el("p", {}, t.dropHelp),
    button("button", () => chooser.click(), t.chooseFiles),
    chooser,
    outcome,
  );
  return zone;
}

function named(file) {
  return { name: file.name, file };
}

function dropped(item) {
  const entry = item.webkitGetAsEntry();
  return entry?.isDirectory ? itemOf(entry) : named(item.getAsFile());
}
