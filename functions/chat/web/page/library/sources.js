// A base's sources, filtered and sorted by the service.

import { path, query } from "../../common/api.js";
import { button, iconButton } from "../../common/controls.js";
import { el } from "../../common/dom.js";
import { day } from "../../common/language.js";
import { setViewState, viewState } from "../parts/address.js";
import { confirmDelete } from "../parts/forms.js";
import { badge, choice, emptyState, facts, load, moreItem, row, rows, section, unread } from "../parts/parts.js";
import { synced } from "./connector-strings.js";
import { t } from "./strings.js";

const ORDERS = ["id", "title", "updated", "status"];
const TYPING_MS = 200;
const PAGE = 100;
const LARGEST_PAGE = 1000;

export class SourceList {
  #typing;
  /** How many rows the reader has asked for, which a refresh shows again. */
  #wanted = PAGE;

  constructor(knowledge, { api, config, viewer }, onChange) {
    this.knowledge = knowledge;
    this.api = api;
    this.caller = config.caller;
    this.viewer = viewer;
    this.onChange = onChange;
    const { q = "", sort } = viewState();
    const oninput = () => {
      setViewState({ q: this.filter.value, sort: this.order.value === ORDERS[0] ? "" : this.order.value });
      this.#wanted = PAGE;
      clearTimeout(this.#typing);
      this.#typing = setTimeout(() => this.refresh(), TYPING_MS);
    };
    this.filter = el("input.field", { type: "search", placeholder: t.findSource, "aria-label": t.findSource, oninput });
    this.filter.value = q;
    const orders = ORDERS.map((order) => [order, t[`sort_${order}`]]);
    this.order = choice({ "aria-label": t.sort, onchange: oninput }, orders, sort);
    this.list = el("div", { tabindex: -1 });
    this.element = section(t.sources, el("div.toolbar", {}, this.filter, this.order), this.list);
  }

  refresh() {
    const wanted = { q: this.filter.value.trim(), sort: this.order.value };
    const produce = async () => {
      const items = await this.#page(wanted, this.#wanted);
      return items.length ? rows(t.sources, items) : emptyState("document", wanted.q ? t.noSourceMatches : t.noSources);
    };
    return load(this.list, produce, { quietly: this.list.hasChildNodes() });
  }

  async #page(wanted, count, cursor) {
    const limit = Math.min(count, LARGEST_PAGE);
    const address = path`knowledge/${this.knowledge}/sources?` + query({ ...wanted, limit, cursor });
    const { sources, next_cursor: next } = await this.api.get(address);
    const items = sources.map((source) => this.#row(source));
    if (!next) return items;
    if (count > limit) return [...items, ...(await this.#page(wanted, count - limit, next))];
    const more = () => {
      this.#wanted += PAGE;
      return this.#page(wanted, PAGE, next);
    };
    return [...items, moreItem(more)];
  }

  #row(source) {
    const { id, kind, title, status, url, project, nodes, connector, created_at, updated_at: updated } = source;
    const label = title || id;
    const open = () => this.viewer.open({ knowledge: this.knowledge, source_id: id, title, url, project, created_at });
    const consequence = connector ? synced.deleteSynced(connector) : t.deleteSource;
    const from = connector && synced.fromConnector(connector);
    const remove = () => confirmDelete(label, consequence, () => this.#delete(id));
    return row(
      kind === "conversation" ? "chat" : "document",
      this.caller.read_sources && nodes > 0 ? button("row-title", open, label) : label,
      [facts(label !== id && id, from, project, nodes && t.nodeCount(nodes), day(updated)), unread(source)],
      badge(status),
      this.caller.role === "admin" && iconButton("trash", t.deleteNamed(label), remove),
    );
  }

  async #delete(id) {
    await this.api.request("DELETE", path`knowledge/${this.knowledge}/sources/${id}`);
    this.viewer.close();
    dispatchEvent(new Event("sourcedelete"));
    await this.onChange();
  }
}
