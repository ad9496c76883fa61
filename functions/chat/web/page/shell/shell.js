// The frame around the views: the sidebar, which is a drawer on a phone, and the choice of view.

import { button, copyButton, iconButton, seal } from "../../common/controls.js";
import { el, fill } from "../../common/dom.js";
import { icon } from "../../common/icons.js";
import { addressOf, currentAddress, SIGN_IN } from "../parts/address.js";
import { formDialog } from "../parts/forms.js";
import { heldKey, signOut } from "./entrance.js";
import { preferences } from "./preferences.js";
import { t } from "./strings.js";

const PATIENCE_MS = 3000;
const VIEW_ICONS = {
  chat: "chat",
  search: "search",
  conversations: "clock",
  library: "base",
  assistants: "question",
  model: "globe",
  insights: "bulb",
  keys: "key",
  usage: "chart",
};

/** A view has an `element`, and `show(subject)`, which is called whenever the address names it. It may have `hide()`. */
export class Shell {
  constructor({ api, config, selection, sessions, viewer, views }) {
    this.selection = selection;
    this.sessions = sessions;
    this.viewer = viewer;
    this.views = views;
    this.links = Object.keys(views).map((name) =>
      el("a.nav-link", { "data-view": name }, icon(VIEW_ICONS[name]), t[name]),
    );
    this.menu = iconButton("menu", t.menu, () => this.#setDrawer(true));
    this.stage = el("div.stage", { tabindex: -1 });
    const newChat = iconButton("plus", t.newChat, () => this.#newChat());
    const bar = el("header.phone-bar", {}, this.menu, el("strong", {}, t.name), newChat);
    this.main = el("main", {}, bar, this.stage);
    this.sidebar = el(
      "aside.sidebar",
      { tabindex: -1, "aria-label": t.menu, onclick: ({ target }) => target.closest("a") && this.#setDrawer(false) },
      el("div.brand", {}, seal(), el("strong", {}, t.name), el("span", {}, t.otherName)),
      button("button", () => this.#newChat(), icon("plus"), t.newChat),
      el("nav", {}, this.links),
      sessions.element,
      settings(api, config.caller),
    );
  }

  mount(root) {
    const skip = button("button.skip", () => this.stage.focus(), t.skip);
    const scrim = el("div.scrim", { onclick: () => this.#setDrawer(false) });
    fill(root, skip, this.sidebar, scrim, this.main, this.viewer.element);
    // No `hashchange` comes where two addresses differ in their bases too.
    addEventListener("popstate", () => this.#route());
    addEventListener("keydown", ({ key }) => key === "Escape" && this.#setDrawer(false));
    // A file dropped beside the drop zone would replace the page.
    for (const type of /** @type {const} */ (["dragover", "drop"])) {
      addEventListener(type, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
    }
    this.#route();
    this.sessions.load();
  }

  #route() {
    const { view, subject } = currentAddress();
    const name = Object.hasOwn(this.views, view) ? view : "chat";
    this.viewer.close();
    this.selection.followAddress();
    if (this.shown !== this.views[name]) {
      this.shown?.hide?.();
      this.shown = this.views[name];
      fill(this.stage, this.shown.element);
    }
    this.shown.show(subject);
    document.title = `${t[name]} · ${t.name}`;
    for (const link of this.links) {
      const target = link.dataset.view;
      link.ariaCurrent = target === name ? "page" : null;
      link.href = target === "chat" && name !== "chat" ? this.views.chat.address : addressOf(target);
    }
  }

  #newChat() {
    this.#setDrawer(false);
    location.hash = addressOf("chat");
    this.views.chat.reset();
  }

  #setDrawer(open) {
    if (open === this.main.inert) return;
    this.main.inert = open;
    this.sidebar.classList.toggle("open", open);
    (open ? this.sidebar : this.menu).focus();
  }
}

function settings(api, caller) {
  const title = t.signOut(caller.name);
  const leave = async () => {
    if (!(await holdsOnlyAdminKey(api, caller))) return signOut(caller);
    const fields = el("div.toolbar", {}, t.copyKey, copyButton(heldKey()));
    const submit = () => signOut(caller);
    formDialog({ title, help: t.onlyAdminKey, fields, action: t.signOutAnyway, danger: true, submit });
  };
  return el("footer", {}, preferences(), (caller.has_key || caller.signed_in) && iconButton("leave", title, leave));
}

/** Where that cannot be found out, signing out must still work. */
async function holdsOnlyAdminKey(api, caller) {
  if (SIGN_IN || caller.role !== "admin") return false;
  const listed = await fetch(api.url("keys"), { headers: api.headers, signal: AbortSignal.timeout(PATIENCE_MS) })
    .then((reply) => reply.json())
    .catch(() => ({}));
  return listed.keys?.filter(({ role, revoked_at: revoked }) => role === "admin" && !revoked).length === 1;
}
