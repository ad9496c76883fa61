// One knowledge base in the library: its sources, and the place to add more.

import { path } from "../../common/api.js";
import { button, iconButton } from "../../common/controls.js";
import { el, fill } from "../../common/dom.js";
import { icon } from "../../common/icons.js";
import { day } from "../../common/language.js";
import { addressOf } from "../parts/address.js";
import { dropZone } from "./drop-zone.js";
import { confirmDelete, emptyState, heading, load, moreItem, sheet } from "../parts/parts.js";
import { t } from "../parts/strings.js";

export class BaseView {
  /** `uploads` is null for a key that may not write. */
  constructor(name, { api, config, selection, uploads, viewer }) {
    Object.assign(this, {
      name,
      api,
      selection,
      viewer,
      mayRead: config.caller.read_sources,
      mayWrite: uploads !== null,
    });
    this.size = el("span");
    this.sources = el("div");
    const ask = button("button", () => this.#ask(), icon("chat"), t.askBase);
    const remove = iconButton("trash", t.deleteNamed(name), () =>
      confirmDelete(name, t.deleteBase, () => this.#delete()),
    );
    this.element = sheet(
      el("a.text-button.back", { href: addressOf("library") }, icon("back"), t.knowledge),
      heading(name, this.size, ask, this.mayWrite && remove),
      uploads && dropZone((files) => uploads.add(name, files)),
      uploads?.listFor(name),
      this.sources,
    );
    load(this.sources, () => this.#list());
  }

  refresh() {
    return load(this.sources, () => this.#list(), { quietly: true });
  }

  async #list() {
    const [rows] = await Promise.all([this.#page(), this.selection.refresh()]);
    const base = this.selection.bases.find(({ name }) => name === this.name);
    fill(this.size, base && `${t.sourceCount(base.sources)} · ${t.nodeCount(base.nodes)}`);
    if (!rows.length) return emptyState("document", t.noSources);
    return [el("h2.label", {}, t.sources), el("ul.rows", { "aria-label": t.sources }, rows)];
  }

  async #page(cursor) {
    const address = path`knowledge/${this.name}/sources` + (cursor ? path`?cursor=${cursor}` : "");
    const { sources, next_cursor: next } = await this.api.get(address);
    const rows = sources.map((source) => this.#row(source));
    return next ? [...rows, moreItem(() => this.#page(next))] : rows;
  }

  #row({ id, kind, title, status, error, url, project, nodes, updated_at: updated }) {
    const label = title || id;
    const open = () => this.viewer.open({ knowledge: this.name, source_id: id, title, url, project });
    const remove = () => confirmDelete(label, t.deleteSource, () => this.#deleteSource(id));
    const facts = [label !== id && id, project, nodes && t.nodeCount(nodes), day(updated)];
    return el(
      "li.row",
      {},
      icon(kind === "conversation" ? "chat" : "document"),
      el(
        "div",
        {},
        this.mayRead && nodes > 0 ? button("row-title", open, label) : el("span.row-title", {}, label),
        el("small", {}, facts.filter(Boolean).join(" · ")),
        error && el("p.reason", {}, error),
      ),
      el("span.status", { "data-status": status }, t[`status_${status}`] ?? status),
      this.mayWrite && iconButton("trash", t.deleteNamed(label), remove),
    );
  }

  #ask() {
    // The choice goes into the address, so it is made after leaving this one.
    location.hash = addressOf("chat");
    this.selection.choose([this.name]);
  }

  async #deleteSource(id) {
    await this.api.request("DELETE", path`knowledge/${this.name}/sources/${id}`);
    this.viewer.close();
    await this.refresh();
  }

  async #delete() {
    await this.api.request("DELETE", path`knowledge/${this.name}`);
    this.selection.choose(this.selection.chosen.filter((name) => name !== this.name));
    location.hash = addressOf("library");
  }
}
