// The library: the list of knowledge bases, from which one is opened.

import { path } from "../../common/api.js";
import { failure, note } from "../../common/controls.js";
import { el, fill } from "../../common/dom.js";
import { icon } from "../../common/icons.js";
import { addressOf } from "../parts/address.js";
import { BaseView } from "./base.js";
import { emptyState, heading, load, sheet } from "../parts/parts.js";
import { t } from "../parts/strings.js";
import { Uploads } from "./uploads.js";

// An address cannot hold "." or ".." as a part of its path.
const ILLEGAL_NAME = /[,/]|^\.\.?$/;

export class LibraryView {
  constructor({ api, config, selection, viewer }) {
    Object.assign(this, { api, config, selection, viewer });
    this.uploads = config.caller.role === "admin" ? new Uploads(api, config, (name) => this.#changed(name)) : null;
    this.element = el("div.library");
  }

  show(name) {
    this.base = name ? new BaseView(name, this) : null;
    fill(this.element, this.base?.element ?? this.#overview());
  }

  #changed(name) {
    if (this.base?.name === name) this.base.refresh();
  }

  #overview() {
    const shelf = el("div");
    load(shelf, async () => {
      await this.selection.refresh();
      const { bases } = this.selection;
      if (!bases.length) return emptyState("base", t.noBases, this.uploads && t.noBasesHelp);
      return el("ul.shelf", {}, bases.map(card));
    });
    return sheet(heading(t.library, t.libraryHelp), this.uploads ? this.#creation() : note(t.readOnly), shelf);
  }

  #creation() {
    const outcome = el("div");
    const field = el("input.field", {
      placeholder: t.newBase,
      "aria-label": t.newBase,
      required: true,
    });
    const onsubmit = (event) => {
      event.preventDefault();
      const name = field.value.trim().normalize("NFC");
      if (name) this.#create(name).catch((error) => fill(outcome, failure(error)));
    };
    return el("form.creation", { onsubmit }, field, el("button.button.primary", {}, icon("plus"), t.create), outcome);
  }

  async #create(name) {
    if (ILLEGAL_NAME.test(name)) throw Object.assign(new Error(t.illegalName), { code: "invalid_request" });
    await this.api.request("PUT", path`knowledge/${name}`);
    location.hash = addressOf("library", name);
  }
}

function card({ name, sources, nodes }) {
  const size = el("small", {}, `${t.sourceCount(sources)} · ${t.nodeCount(nodes)}`);
  return el("li", {}, el("a.base", { href: addressOf("library", name) }, icon("base"), el("strong", {}, name), size));
}
