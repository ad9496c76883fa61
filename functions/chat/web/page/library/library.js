// The library: the list of knowledge bases, from which one is opened.

import { failure, note } from "../../common/controls.js";
import { el, fill } from "../../common/dom.js";
import { icon } from "../../common/icons.js";
import { addressOf, SIGN_IN } from "../parts/address.js";
import { BaseView } from "./base.js";
import { askForBase, createBase } from "./creation.js";
import { resumable } from "../parts/forms.js";
import { badge, emptyState, facts, heading, load, sheet } from "../parts/parts.js";
import { t } from "./strings.js";
import { Uploads } from "../uploads/uploads.js";

const NAMED_READERS = 3;
const REFRESH_MS = 300;

export class LibraryView {
  #uploads = new Map();
  #refresh = null;

  constructor({ api, config, selection, viewer }) {
    this.api = api;
    this.config = config;
    this.selection = selection;
    this.viewer = viewer;
    this.mayWrite = config.caller.role === "admin";
    this.element = el("div.library");
    viewer.addEventListener("edit", ({ detail: name }) => this.#changed(name));
  }

  show(name) {
    this.base = name ? new BaseView(name, this, this.mayWrite ? this.#uploadsTo(name) : null) : null;
    fill(this.element, this.base?.element ?? this.#overview());
  }

  #uploadsTo(name) {
    if (!this.#uploads.has(name))
      this.#uploads.set(name, new Uploads(this.api, this.config, name, () => this.#changed(name)));
    return this.#uploads.get(name);
  }

  /** The files of a folder finish in quick succession, and share a refresh. */
  #changed(name) {
    if (this.base?.name !== name || this.#refresh) return;
    this.#refresh = setTimeout(() => {
      this.#refresh = null;
      this.base?.refresh();
    }, REFRESH_MS);
  }

  #overview() {
    const shelf = el("div");
    load(shelf, async () => {
      const [readers] = await Promise.all([
        SIGN_IN && this.mayWrite && this.api.get("readers"),
        this.selection.refresh(),
      ]);
      const { bases } = this.selection;
      if (!bases.length) return emptyState("base", t.noBases, this.mayWrite && t.noBasesHelp);
      const restricted = new Map(Object.entries(readers.restricted ?? {}));
      return el(
        "ul.shelf",
        {},
        bases.map((base) => card(base, restricted.get(base.name))),
      );
    });
    return sheet(heading(t.library, t.libraryHelp), this.mayWrite ? this.#creation() : note(t.readOnly), shelf);
  }

  #creation() {
    const outcome = el("div");
    const field = el("input.field", {
      placeholder: t.newBase,
      "aria-label": t.newBase,
      required: true,
    });
    const create = SIGN_IN
      ? resumable("new base", () => askForBase(this.api, { name: field.value }))
      : () => createBase(this.api, field.value);
    const onsubmit = (event) => {
      event.preventDefault();
      if (field.value.trim()) create().catch((error) => fill(outcome, failure(error)));
    };
    return el("form.creation", { onsubmit }, field, el("button.button.primary", {}, icon("plus"), t.create), outcome);
  }
}

function card({ name, sources, nodes }, readers) {
  const size = el("small", {}, `${t.sourceCount(sources)} · ${t.nodeCount(nodes)}`);
  return el(
    "li",
    {},
    el(
      "a.base",
      { href: addressOf("library", name) },
      icon("base"),
      el("strong", {}, name),
      size,
      readers && badge("restricted", readers.length ? t.restricted : t.adminsOnly),
      readers && facts(t.someReaders(readers.slice(0, NAMED_READERS), readers.length - NAMED_READERS)),
    ),
  );
}
