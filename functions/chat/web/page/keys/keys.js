// The keys view. An admin manages the service's keys and who is signed in, and a member their personal keys.

import { path } from "../../common/api.js";
import { button, iconButton, note } from "../../common/controls.js";
import { el, fill } from "../../common/dom.js";
import { icon } from "../../common/icons.js";
import { day, number, time } from "../../common/language.js";
import { SIGN_IN } from "../parts/address.js";
import { formDialog, resumable, tick } from "../parts/forms.js";
import { badge, facts, heading, load, row, rows, section, sheet } from "../parts/parts.js";
import { rememberKey } from "../shell/entrance.js";
import { askForKey, endPreview, LIMITS, newKey } from "./new-key.js";
import { t } from "./strings.js";

export class KeysView {
  constructor({ api, config, selection }) {
    this.api = api;
    this.config = config;
    this.caller = config.caller;
    this.selection = selection;
    this.isOpen = !this.caller.has_key && !this.caller.signed_in;
    this.fresh = el("div.outcome");
    this.lists = el("div.report", { tabindex: -1 });
    this.element = sheet(heading(t.keys, t.keysHelp), this.fresh, this.lists);
  }

  show() {
    if (this.isOpen) return fill(this.lists, note(t.openServer), this.#buttons("admin"));
    const isAdmin = this.caller.role === "admin";
    const sections = () => [
      isAdmin && this.#keys(t.serviceKeys, "keys", "widget", "chat", "admin"),
      this.caller.signed_in && this.#keys(t.personalKeys, "me/keys", "personal"),
      isAdmin && SIGN_IN && this.#signIns(),
      isAdmin && SIGN_IN && this.#people(),
    ];
    return load(this.lists, () => Promise.all(sections()), { quietly: this.lists.hasChildNodes() });
  }

  hide() {
    endPreview();
  }

  #buttons(...kinds) {
    const ask = (kind) => resumable(kind, () => askForKey(this, kind, (key) => this.#present(kind, key)));
    return el(
      "div.toolbar",
      {},
      kinds.map((kind) => button("button", ask(kind), icon("plus"), t[`new_${kind}`])),
    );
  }

  #present(kind, created) {
    const wasOpen = this.isOpen;
    const onDone = () => {
      endPreview();
      fill(this.fresh);
      this.lists.focus();
      if (wasOpen) location.reload();
    };
    if (wasOpen) rememberKey(this.api, created.key);
    this.isOpen = false;
    endPreview();
    fill(this.fresh, newKey(kind, created, this.selection.limit, onDone));
    this.show().then(() => this.fresh.firstChild?.focus());
  }

  async #keys(title, address, ...kinds) {
    const { keys } = await this.api.get(address);
    const items = keys
      .sort((a, b) => Number(Boolean(a.revoked_at)) - Number(Boolean(b.revoked_at)))
      .map((key) => this.#key(key, address));
    return section(title, this.#buttons(...kinds), items.length ? rows(title, items) : el("p", {}, t.noKeys));
  }

  #key(key, address) {
    const { id, name, role, owner, knowledge, origins, assistant, created_at: created, revoked_at: revoked } = key;
    const submit = () => this.#delete(address + path`/${id}`);
    const revoke = () =>
      formDialog({ title: t.revokeNamed(name), help: t.revokeHelp, action: t.revoke, danger: true, submit });
    const bases = owner ?? knowledge?.join(", ") ?? (!assistant && t.allKnowledge);
    const limits = LIMITS.map((limit) => key[limit] !== null && `${t[limit]} ${number(key[limit])}`);
    return row(
      "key",
      name,
      [
        facts(assistant && t.heldTo(assistant), bases, ...origins, day(created)),
        facts(...limits, key.attachments && t.mayAttach),
      ],
      revoked
        ? badge("revoked", t.revoked)
        : [badge("ok", t[`role_${role}`]), iconButton("trash", t.revokeNamed(name), revoke)],
    );
  }

  async #signIns() {
    const { sign_ins: signIns } = await this.api.get("sign-ins");
    return section(
      t.signIns,
      signIns.length
        ? rows(
            t.signIns,
            signIns.map((signIn) => this.#signIn(signIn)),
          )
        : el("p", {}, t.noKeys),
    );
  }

  #signIn({ id, person_id: person, email, name, role, current, created_at: start, expires_at: end }) {
    const label = email ?? name;
    const submit = ({ all }) => this.#delete(all ? path`people/${person}/access` : path`sign-ins/${id}`);
    const fields = tick(t.endAll, { name: "all" });
    const ask = () =>
      formDialog({ title: t.endNamed(label), help: t.endHelp, fields, action: t.endSignIn, danger: true, submit });
    const about = facts(current && t.thisBrowser, t.signedInAt(time(start), time(end)));
    return row("lock", label, [about], badge("ok", t[`role_${role}`]), iconButton("leave", t.endNamed(label), ask));
  }

  /** A personal key outlives its owner's sign-in. */
  async #people() {
    const [{ people }, { keys }] = await Promise.all([this.api.get("people"), this.api.get("keys")]);
    const item = ({ id, email, name }) => {
      const title = t.endAllOf(email ?? name);
      const submit = () => this.#delete(path`people/${id}/access`);
      const ask = () => formDialog({ title, help: t.endAllHelp, action: t.endAccess, danger: true, submit });
      const held = keys.filter((key) => key.owner_id === id && !key.revoked_at);
      return row("lock", email ?? name, [facts(t.keyCount(held.length))], iconButton("leave", title, ask));
    };
    return section(t.people, people.length ? rows(t.people, people.map(item)) : el("p", {}, t.noKeys));
  }

  async #delete(address) {
    await this.api.request("DELETE", address);
    await this.show();
  }
}
