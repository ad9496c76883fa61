// The list of earlier chats. A chat key may not list sessions, so for one the browser remembers those that it began.

import { path } from "../../common/api.js";
import { iconButton } from "../../common/controls.js";
import { el } from "../../common/dom.js";
import { ownInBrowser } from "../../common/storage.js";
import { tellApart } from "../../common/titles.js";
import { addressOf } from "../parts/address.js";
import { confirmDelete } from "../parts/forms.js";
import { load, moreItem } from "../parts/parts.js";
import { t } from "../parts/strings.js";

const MAX_REMEMBERED = 100;
const MAX_TITLE_CHARS = 80;

/** Dispatches `delete`, with the session's id as its detail. */
export class SessionList extends EventTarget {
  #current = null;

  constructor(api, caller) {
    super();
    this.api = api;
    this.caller = caller;
    this.remembered = caller.role === "admin" || caller.signed_in ? null : ownInBrowser("sessions");
    this.list = el("ul");
    new MutationObserver(() => tellApart(this.list.querySelectorAll("a > span"))).observe(this.list, {
      childList: true,
    });
    const title = el("h2", { id: "history" }, t.history);
    this.element = el(
      "section.sessions",
      { "aria-labelledby": "history" },
      title,
      this.list,
      el("p", {}, t.noSessions),
    );
  }

  load() {
    return load(this.list, () => this.#page());
  }

  /** Moves a session to the top, adding it if it is new. */
  raise(id, question) {
    const row = this.#rowOf(id);
    const title = row?.firstChild.title ?? [...question].slice(0, MAX_TITLE_CHARS).join("");
    this.list.prepend(row ?? this.#row({ id, title }));
    this.#remember((others) => [{ id, title }, ...others], id);
  }

  forget(id) {
    this.#rowOf(id)?.remove();
    this.#remember((others) => others, id);
  }

  mark(id) {
    this.#rowOf(this.#current)?.removeAttribute("aria-current");
    this.#rowOf(id)?.setAttribute("aria-current", "true");
    this.#current = id;
  }

  #remember(change, id) {
    if (!this.remembered) return;
    const others = (this.remembered.value ?? []).filter((session) => session.id !== id);
    this.remembered.value = change(others).slice(0, MAX_REMEMBERED);
  }

  async #page(cursor) {
    if (this.remembered) return (this.remembered.value ?? []).map((session) => this.#row(session));
    const { sessions, next_cursor: next } = await this.api.get(cursor ? path`sessions?cursor=${cursor}` : "sessions");
    const rows = sessions.map((session) => this.#row(session));
    return next ? [...rows, moreItem(() => this.#page(next))] : rows;
  }

  #row({ id, title, key = null }) {
    const owner = Boolean(key) && !this.caller.signed_in && key !== this.caller.name && el("small", {}, key);
    const remove = () => confirmDelete(title, t.deleteSession, () => this.#delete(id));
    return el(
      "li.session",
      { "data-id": id, "aria-current": id === this.#current && "true" },
      el("a", { href: addressOf("chat", id), title }, el("span", {}, title), owner),
      iconButton("trash", t.deleteNamed(title), remove),
    );
  }

  #rowOf(id) {
    return [...this.list.children].find((row) => row.dataset.id === id);
  }

  async #delete(id) {
    await this.api.request("DELETE", path`sessions/${id}`).catch((error) => {
      if (error.code !== "session_not_found") throw error;
    });
    this.forget(id);
    this.dispatchEvent(new CustomEvent("delete", { detail: id }));
  }
}
