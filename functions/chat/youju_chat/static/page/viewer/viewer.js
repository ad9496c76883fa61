// The panel that shows a source: beside the view on a wide screen, and over it on a narrow one.

import { path } from "../../common/api.js";
import { iconButton, note, origin, originalLink } from "../../common/controls.js";
import { el, fill } from "../../common/dom.js";
import { quotation } from "../../common/passages.js";
import { load } from "../parts/parts.js";
import { sourceText } from "./source-text.js";
import { t } from "../parts/strings.js";

const wide = matchMedia("(width >= 1180px)");

export class Viewer {
  constructor(api, caller) {
    this.api = api;
    this.caller = caller;
    this.element = el("dialog.viewer", {
      "aria-labelledby": "source-title",
      onclick: ({ target }) => target === this.element && this.close(),
      onkeydown: ({ key }) => key === "Escape" && this.close(),
    });
    wide.addEventListener("change", () => this.close());
  }

  /** `target` is a reference, or at least has `knowledge`, `source_id` and `title`. */
  async open(target) {
    const body = el("div.viewer-body", { tabindex: 0 });
    const title = el("h2", { id: "source-title" }, target.title || target.source_id);
    const about = el("div", {}, title, el("p", {}, el("span", {}, origin(target)), originalLink(target.url)));
    const close = iconButton("x", t.close, () => this.close());
    this.opener = document.activeElement;
    fill(this.element, el("header", {}, about, close), body);
    if (wide.matches) this.element.show();
    else this.element.showModal();
    close.focus();
    await load(body, () => this.#content(target));
    const cited = body.querySelector("mark") ?? body.querySelector("[data-cited]");
    const top = (element) => element.getBoundingClientRect().top;
    if (cited) body.scrollTop = top(cited) - top(body) - body.clientHeight / 3;
  }

  close() {
    if (!this.element.open) return;
    this.element.close();
    this.opener?.focus();
  }

  async #content(target) {
    if (!this.caller.read_sources) return excerpt(t.excerptOnly, target);
    try {
      const source = await this.api.get(path`knowledge/${target.knowledge}/sources/${target.source_id}`);
      const { element, found } = sourceText(source, target);
      return found ? element : [...excerpt(t.sourceChanged, target), element];
    } catch (error) {
      if (!target.snippet || !["source_not_found", "knowledge_not_found"].includes(error.code)) throw error;
      return excerpt(t.sourceGone, target);
    }
  }
}

function excerpt(reason, target) {
  return [note(reason), quotation(target)];
}
