// The frame around the views: the sidebar, which is a drawer on a phone, and the choice of view.

import { button, iconButton, seal } from "../../common/controls.js";
import { el, fill } from "../../common/dom.js";
import { icon } from "../../common/icons.js";
import { addressOf, currentAddress } from "../parts/address.js";
import { signOut } from "./entrance.js";
import { switchLanguage, switchTheme } from "./preferences.js";
import { t } from "../parts/strings.js";

const VIEW_ICONS = { chat: "chat", search: "search", library: "base", usage: "chart" };

/** A view has an `element`, and `show(subject)`, which is called whenever the address names it. */
export class Shell {
  constructor({ config, sessions, viewer, views }) {
    Object.assign(this, { sessions, viewer, views });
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
      settings(config.caller),
    );
  }

  mount() {
    const skip = button("button.skip", () => this.stage.focus(), t.skip);
    const scrim = el("div.scrim", { onclick: () => this.#setDrawer(false) });
    fill(document.body, skip, el("div.shell", {}, this.sidebar, scrim, this.main, this.viewer.element));
    addEventListener("hashchange", () => this.#route());
    addEventListener("keydown", ({ key }) => key === "Escape" && this.#setDrawer(false));
    // A file dropped beside the drop zone would replace the page.
    for (const type of ["dragover", "drop"]) {
      addEventListener(type, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
    }
    this.#route();
    this.sessions.load();
  }

  #route() {
    const { view, subject } = currentAddress();
    const name = Object.hasOwn(this.views, view) ? view : "chat";
    this.viewer.close();
    if (!this.views[name].element.isConnected) fill(this.stage, this.views[name].element);
    this.views[name].show(subject);
    document.title = `${t[name]} · ${t.name}`;
    for (const link of this.links) {
      const target = link.dataset.view;
      link.ariaCurrent = target === name ? "page" : null;
      link.href = target === "chat" && name !== "chat" ? this.views.chat.address : addressOf(target);
    }
  }

  #newChat() {
    this.#setDrawer(false);
    this.views.chat.reset();
    location.hash = addressOf("chat");
  }

  #setDrawer(open) {
    if (open === this.main.inert) return;
    this.main.inert = open;
    this.sidebar.classList.toggle("open", open);
    (open ? this.sidebar : this.menu).focus();
  }
}

function settings(caller) {
  return el(
    "footer",
    {},
    button("text-button", switchLanguage, icon("globe"), t.otherLanguage),
    caller.has_key && iconButton("key", t.signOut(caller.name), signOut),
    iconButton("moon", t.theme, switchTheme),
  );
}
