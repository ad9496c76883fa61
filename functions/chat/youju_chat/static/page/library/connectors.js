// The folders, repositories and sites that a base follows.

import { path } from "../../common/api.js";
import { button, failure, iconButton, verbatim } from "../../common/controls.js";
import { el, fill } from "../../common/dom.js";
import { number, time } from "../../common/language.js";
import { confirmDelete, formDialog, labelled, linesOf, textArea, textField, tick } from "../parts/forms.js";
import { badge, choice, facts, load, row, rows, section } from "../parts/parts.js";
import { t } from "./strings.js";

const ICONS = { folder: "folder", git: "base", site: "globe", history: "chat" };
const PERIODS = ["", "1h", "1d", "7d"];
const COUNTS = ["added", "updated", "deleted", "unchanged", "skipped", "failed"];
const POLL_MS = 1500;

export class Connectors {
  #poll;

  /** `onSynced()` is called when the base's sources may have changed. */
  constructor(knowledge, api, onSynced) {
    Object.assign(this, { api, onSynced, address: path`knowledge/${knowledge}/connectors` });
    this.list = el("div", { tabindex: -1 });
    this.outcome = el("div");
    this.element = section(t.connectors, this.list, this.outcome);
    this.element.classList.add("connectors");
  }

  /** `changed` says that a sync was under way or asked for. */
  refresh(changed = false) {
    const produce = async () => {
      const { connectors } = await this.api.get(this.address).catch((error) => {
        // The list of sources says so.
        if (error.code === "knowledge_not_found") return { connectors: [] };
        throw error;
      });
      clearTimeout(this.#poll);
      if (connectors.some(({ status }) => status === "running")) {
        this.#poll = setTimeout(() => this.element.isConnected && this.refresh(true), POLL_MS);
      } else if (changed) this.onSynced();
      return rows(
        t.connectors,
        connectors.map((connector) => this.#row(connector)),
      );
    };
    return load(this.list, produce, { quietly: true });
  }

  add() {
    const periods = PERIODS.map((period) => [period, t[`every_${period}`]]);
    const fields = [
      textField(t.target, { name: "target", required: true, inputmode: "url" }, t.targetHelp),
      labelled(t.every, choice({ name: "every" }, periods, "1d")),
      el(
        "details",
        {},
        el("summary", {}, t.moreOptions),
        textField(t.itsName, { name: "name" }),
        textArea(t.include, { name: "include" }, "", t.globHelp),
        textArea(t.exclude, { name: "exclude" }, ""),
        textField(t.branch, { name: "branch" }),
        textField(t.token, { name: "token", type: "password", autocomplete: "new-password" }, t.tokenHelp),
        textField(t.username, { name: "username" }),
      ),
    ];
    const submit = async ({ include, exclude, ...rest }) => {
      const given = Object.entries(rest).map(([name, value]) => [name, value.trim() || undefined]);
      const body = { ...Object.fromEntries(given), include: linesOf(include), exclude: linesOf(exclude) };
      await this.api.post(this.address, body);
      await this.refresh(true);
    };
    formDialog({
      title: t.addConnector,
      help: t.connectorHelp,
      fields,
      action: t.connect,
      advice: t.connectorRefused,
      submit,
    });
  }

  #row(connector) {
    const {
      name,
      type,
      target,
      branch,
      every,
      status,
      error,
      cancelled,
      done,
      total,
      last_synced_at: synced,
    } = connector;
    const running = status === "running";
    const counts = COUNTS.map((count) => connector[count] > 0 && `${t[`status_${count}`]} ${number(connector[count])}`);
    return row(
      ICONS[type],
      name,
      [
        facts(target, branch, t[`every_${every ?? ""}`] ?? t.everyOther(every)),
        running
          ? el("progress", { value: total ? done / total : null, "aria-label": name })
          : facts(synced && t.lastSynced(time(synced)), ...counts),
        !running &&
          connector.problems?.length > 0 &&
          el(
            "details",
            {},
            el("summary", {}, t.problems),
            connector.problems.map((line) => el("p.reason", { lang: "en" }, line)),
          ),
        Boolean(error) && !cancelled && el("div.reason", {}, t.syncFailed, verbatim(error)),
      ],
      cancelled && !running ? badge("cancelled") : badge(status, t[`status_${status}`]),
      running
        ? button("text-button", () => this.#order(name, "cancel"), t.cancel)
        : iconButton("retry", t.syncNamed(name), () => this.#order(name, "sync")),
      iconButton("trash", t.deleteNamed(name), () => this.#remove(name)),
    );
  }

  async #order(name, action) {
    fill(this.outcome);
    this.list.focus();
    await this.api.post(this.address + path`/${name}/${action}`).catch((error) => fill(this.outcome, failure(error)));
    await this.refresh(true);
  }

  #remove(name) {
    const submit = async ({ keep }) => {
      await this.api.request("DELETE", this.address + path`/${name}?keep_sources=${Boolean(keep)}`);
      await this.refresh(true);
    };
    confirmDelete(name, t.deleteConnector, submit, tick(t.keepSources, { name: "keep" }));
  }
}
