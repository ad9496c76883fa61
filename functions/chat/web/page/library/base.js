// One knowledge base in the library: its sources, and the ways to add more.

import { path } from "../../common/api.js";
import { button, failure, iconButton } from "../../common/controls.js";
import { el, fill } from "../../common/dom.js";
import { icon } from "../../common/icons.js";
import { addressOf, SIGN_IN } from "../parts/address.js";
import { editAnswer } from "../parts/curated.js";
import { confirmDelete, resumable } from "../parts/forms.js";
import { heading, sheet } from "../parts/parts.js";
import { dropZone } from "../uploads/drop-zone.js";
import { originalsSize } from "../uploads/storage.js";
import { Connectors } from "./connectors.js";
import { askForName } from "./creation.js";
import { editReaders } from "./readers.js";
import { SourceList } from "./sources.js";
import { t } from "./strings.js";

export class BaseView {
  /** `uploads` is null for a reader who may not write. */
  constructor(name, parts, uploads) {
    this.name = name;
    this.api = parts.api;
    this.config = parts.config;
    this.selection = parts.selection;
    this.uploads = uploads;
    this.size = el("span", {}, "\u00a0"); // Its line is there from the start, so that the drop zone does not move.
    this.kept = el("span");
    this.sources = new SourceList(name, parts, () => this.refresh());
    const ask = button("button", () => this.#ask(), icon("chat"), t.askBase);
    const remove = () => confirmDelete(name, t.deleteBase, () => this.#delete());
    const rename = resumable("rename", () => askForName(this.api, name, (renamed) => this.#follow(renamed)));
    const changes = uploads && [
      iconButton("edit", t.renameNamed(name), rename),
      iconButton("trash", t.deleteNamed(name), remove),
    ];
    this.element = sheet(
      el("a.text-button.back", { href: addressOf("library") }, icon("back"), t.knowledge),
      heading(name, this.size, ask, changes),
      uploads && this.#waysToAdd(),
      this.sources.element,
    );
    this.refresh();
  }

  async refresh() {
    await Promise.all([this.sources.refresh(), this.selection.refresh().catch(() => {})]);
    const base = this.selection.bases.find(({ name }) => name === this.name);
    fill(this.size, base && `${t.sourceCount(base.sources)} · ${t.nodeCount(base.nodes)}`, this.kept);
    const kept = base && this.uploads && (await originalsSize(this.api, this.name));
    fill(this.kept, Boolean(kept) && ` · ${kept}`);
  }

  #waysToAdd() {
    const { api, name, uploads } = this;
    const connectors = new Connectors(name, api, () => this.refresh());
    const write = () => editAnswer(api, { bases: [name] }, () => this.refresh());
    const readers = () => editReaders(api, name).catch((error) => tools.after(failure(error)));
    const tools = el(
      "div.toolbar",
      {},
      button("button", () => connectors.add(), icon("globe"), t.addConnector),
      button("button", resumable("answer", write), icon("edit"), t.writeAnswer),
      SIGN_IN && button("button", resumable("readers", readers), icon("lock"), t.readers),
    );
    connectors.refresh();
    return [dropZone(api, name, (files) => uploads.add(files)), tools, uploads.element, connectors.element];
  }

  #ask() {
    // The choice goes into the address, so it is made after leaving this one.
    location.hash = addressOf("chat");
    this.selection.choose([this.name]);
  }

  async #follow(renamed) {
    const replaced = (names) => names.map((name) => (name === this.name ? renamed : name));
    for (const assistant of this.config.assistants) assistant.knowledge = replaced(assistant.knowledge);
    const chosen = replaced(this.selection.chosen);
    await this.selection.refresh();
    this.selection.choose(chosen);
  }

  async #delete() {
    this.uploads.cancel();
    await this.api.request("DELETE", path`knowledge/${this.name}`);
    fill(this.uploads.list);
    this.selection.choose(this.selection.chosen.filter((name) => name !== this.name));
    location.hash = addressOf("library");
  }
}
