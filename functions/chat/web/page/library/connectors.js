// The folders, repositories and sites that a base follows.

import { path } from "../../common/api.js";
import { button, failure, iconButton, reason } from "../../common/controls.js";
import { el, fill } from "../../common/dom.js";
import { number, time } from "../../common/language.js";
import { confirmDelete, formDialog, resumable, tick } from "../parts/forms.js";
import { badge, facts, row, rows, section } from "../parts/parts.js";
import { addConnector, editConnector, period } from "./connector-form.js";
import { t } from "./connector-strings.js";

const ICONS = { folder: "folder", git: "base", site: "globe", history: "chat" };
const COUNTS = ["added", "updated", "deleted", "unchanged", "skipped", "failed"];
const RUNNING_POLL_MS = 700;
const IDLE_POLL_MS = 4000;
// Then the polls end until the reader is back, so that a tab that was left open lets the database pause.
const IDLE_POLLS = 75;
const EXCLUSIONS_SHOWN = 100;

export class Connectors {
  #poll;
  #idlePolls = 0;
  #requests = 0;
  /** The connectors as they are shown, in JSON. */
  #shown = null;

  /** `onSynced()` is called when the base's sources may have changed. */
  constructor(knowledge, api, onSynced) {
    this.api = api;
    this.onSynced = onSynced;
    this.address = path`knowledge/${knowledge}/connectors`;
    this.list = el("div", { tabindex: -1 });
    this.outcome = el("div");
    this.element = section(t.connectors, this.list, this.outcome);
    this.element.classList.add("connectors");
    this.add = resumable("connect", () => addConnector((body) => this.#save("POST", "", body)));
    const left = new AbortController();
    const onNews = () => (this.element.isConnected ? this.refresh() : left.abort());
    for (const event of ["focus", "sourcedelete"]) addEventListener(event, onNews, { signal: left.signal });
  }

  refresh() {
    this.#idlePolls = 0;
    return this.#load();
  }

  /** A sync may also be started by the schedule, a command or another admin. */
  async #load() {
    const request = ++this.#requests;
    const { connectors = [], error } = await this.api.get(this.address).catch((error) => ({ error }));
    if (request !== this.#requests) return;
    const running = connectors.some(({ status }) => status === "running");
    clearTimeout(this.#poll);
    if (running || (connectors.length && this.#idlePolls++ < IDLE_POLLS)) {
      const again = () => this.element.isConnected && this.#load();
      this.#poll = setTimeout(again, running ? RUNNING_POLL_MS : IDLE_POLL_MS);
    }
    const before = this.#shown;
    this.#shown = JSON.stringify(error?.code ?? connectors);
    if (before === this.#shown) return;
    // The list of sources says so where the base is gone.
    const failed = error && error.code !== "knowledge_not_found";
    const items = connectors.map((connector) => this.#row(connector));
    this.#show(failed ? failure(error, () => this.refresh()) : rows(t.connectors, items));
    if (before && !running) this.onSynced();
  }

  /** The keyboard stays on its control, however often the progress changes. */
  #show(content) {
    const focused = this.list.contains(document.activeElement) && document.activeElement;
    fill(this.list, content);
    const same = focused && [...this.list.querySelectorAll("button")].find((each) => each.isEqualNode(focused));
    if (focused) (same ?? this.list).focus({ preventScroll: true });
  }

  #row(connector) {
    const { name, type, target, branch, every, exclude, status, cancelled, cancelling, done, total } = connector;
    const running = status === "running";
    const synced = connector.last_synced_at && t.lastSynced(time(connector.last_synced_at));
    const counts = COUNTS.map((count) => connector[count] > 0 && `${t[`status_${count}`]} ${number(connector[count])}`);
    const edit = () => editConnector(connector, (body) => this.#save("PATCH", path`/${name}`, body));
    return row(
      ICONS[type],
      name,
      [
        facts(target, branch, period(every), exclude.length > 0 && `${t.exclude} ${exclude.join(", ")}`),
        facts(running ? (total ? t.progress(done, total) : t.listing) : synced, ...counts),
        running
          ? el("progress", { value: done < total ? done / total : null, "aria-label": name })
          : this.#troubles(connector),
        this.#exclusions(connector),
      ],
      cancelled ? badge("cancelled") : badge(status, t[`status_${cancelling ? "cancelling" : status}`]),
      running
        ? !cancelling && button("text-button", () => this.#order(name, "cancel"), t.cancel)
        : iconButton("retry", t.syncNamed(name), () => this.#order(name, "sync")),
      iconButton("edit", t.editNamed(name), resumable(`connector ${name}`, edit)),
      iconButton("trash", t.deleteNamed(name), () => this.#remove(name)),
    );
  }

  #troubles({ name, status, error, error_code: code, held, cancelled, problems }) {
    const submit = () => this.#save("POST", path`/${name}/sync?accept=true`);
    const accept = () =>
      formDialog({ title: t.accept, help: t.acceptHelp(held), action: t.accept, danger: true, submit });
    const lines = problems.map((line) => el("p.reason", { lang: "en" }, line));
    return [
      status === "failed" && !cancelled && code !== "sync_failed" && el("div.reason", {}, t.syncFailed),
      Boolean(error) && !cancelled && reason({ code, message: error, held }, ""),
      status === "held" && el("div.toolbar", {}, button("button", accept, t.accept)),
      lines.length > 0 && el("details", {}, el("summary", {}, t.problems), lines),
    ];
  }

  #exclusions({ name, excluded_sources: ids }) {
    const restore = (sources) => this.#order(name, "restore", { sources });
    const item = (id) => {
      const control = button("text-button", () => restore([id]), t.restore);
      return el("p", {}, el("span", {}, id), Object.assign(control, { ariaLabel: t.restoreNamed(id) }));
    };
    const all = ids.length > 1 && button("text-button", () => restore(null), t.restoreAll);
    const summary = el("summary", {}, t.excludedSources(ids.length));
    return ids.length > 0 && el("details.exclusions", {}, summary, ids.slice(0, EXCLUSIONS_SHOWN).map(item), all);
  }

  async #save(method, route, body) {
    await this.api.request(method, this.address + route, body);
    this.refresh();
  }

  async #order(name, action, body) {
    fill(this.outcome);
    await this.#save("POST", path`/${name}/${action}`, body).catch((error) => fill(this.outcome, failure(error)));
  }

  #remove(name) {
    const submit = ({ keep }) => this.#save("DELETE", path`/${name}?keep_sources=${Boolean(keep)}`);
    confirmDelete(name, t.deleteConnector, submit, tick(t.keepSources, { name: "keep" }));
  }
}
