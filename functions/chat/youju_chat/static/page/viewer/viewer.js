// The panel that shows a source: beside the view on a wide screen, and over it on a narrow one.

import { path } from "../../common/api.js";
import { button, iconButton, note, origin, originalLink } from "../../common/controls.js";
import { el, fill, isComposing } from "../../common/dom.js";
import { icon } from "../../common/icons.js";
import { quotation } from "../../common/passages.js";
import { titleOf } from "../../thread/references.js";
import { editAnswer } from "../parts/curated.js";
import { load } from "../parts/parts.js";
import { sourceText } from "./source-text.js";
import { t } from "../parts/strings.js";

const wide = matchMedia("(width >= 1180px)");

/** Dispatches `edit`, with the name of the base whose curated answer was changed. */
export class Viewer extends EventTarget {
  /** Where the panel covers the view, it adds a step to the history, so that Back closes it. */
  #inHistory = false;

  constructor(api, caller) {
    super();
    this.api = api;
    this.caller = caller;
    this.element = el("dialog.viewer", {
      "aria-labelledby": "source-title",
      onclick: ({ target }) => target === this.element && this.close(),
      oncancel: () => this.close(),
    });
    addEventListener("keydown", (event) => {
      if (event.key === "Escape" && !isComposing(event) && !document.querySelector(":modal")) this.close();
    });
    addEventListener("popstate", (event) => {
      if (!this.#inHistory) return;
      this.#inHistory = false;
      this.close();
      event.stopImmediatePropagation();
    });
    wide.addEventListener("change", () => this.close());
  }

  /** `target` is a reference, or at least has `knowledge`, `source_id` and `title`. */
  async open(target) {
    const body = el("div.viewer-body", { tabindex: 0 });
    const title = el("h2", { id: "source-title" }, titleOf(target));
    const about = el("div", {}, title, el("p", {}, el("span", {}, origin(target)), originalLink(target.url)));
    const close = iconButton("x", t.close, () => this.close());
    this.opener = document.activeElement;
    fill(this.element, el("header", {}, about, close), body);
    if (wide.matches) this.element.show();
    else this.#cover();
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
    if (this.#inHistory) history.back();
  }

  #cover() {
    this.element.showModal();
    if (!this.#inHistory) history.pushState(null, "");
    this.#inHistory = true;
  }

  #editButton({ knowledge }, { id, text: answer, metadata: { curated_questions: questions } }) {
    if (!Array.isArray(questions) || this.caller.role !== "admin") return false;
    const onSaved = () => {
      this.close();
      this.dispatchEvent(new CustomEvent("edit", { detail: knowledge }));
    };
    const edit = () => editAnswer(this.api, { bases: [knowledge], id, questions, answer }, onSaved);
    return button("button.edit", edit, icon("edit"), t.editAnswer);
  }

  async #content(target) {
    if (!this.caller.read_sources) return excerpt(t.excerptOnly, target);
    try {
      const source = await this.api.get(path`knowledge/${target.knowledge}/sources/${target.source_id}`);
      const { element, found } = sourceText(source, target);
      return [this.#editButton(target, source), !found && excerpt(t.sourceChanged, target), element];
    } catch (error) {
      if (!target.snippet || !["source_not_found", "knowledge_not_found"].includes(error.code)) throw error;
      return excerpt(t.sourceGone, target);
    }
  }
}

function excerpt(reason, target) {
  return [note(reason), quotation(target)];
}
