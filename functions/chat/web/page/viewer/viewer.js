// The panel that shows a source: beside the view on a wide screen, and over it on a narrow one.

import { path } from "../../common/api.js";
import { button, iconButton, note, origin, originalLink } from "../../common/controls.js";
import { el, fill, focusKeeper, isComposing } from "../../common/dom.js";
import { icon } from "../../common/icons.js";
import { quotation } from "../../common/passages.js";
import { passagePicture } from "../../thread/pictures.js";
import { titleOf } from "../../thread/references.js";
import { editAnswer } from "../parts/curated.js";
import { resumable } from "../parts/forms.js";
import { load } from "../parts/parts.js";
import { downloadButton, pagePictures } from "./original.js";
import { sourceText } from "./source-text.js";
import { t } from "./strings.js";

const GONE = ["source_not_found", "knowledge_not_found", "attachment_not_found"];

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
    if (!this.element.matches(":focus-within")) this.returnFocus = focusKeeper();
    fill(this.element, el("header", {}, about, close), body);
    if (wide.matches) this.element.show();
    else this.#cover();
    close.focus();
    const tools = el("div.viewer-tools");
    body.before(tools);
    await load(body, () => this.#content(target, body, tools));
    scrollToCited(body);
  }

  close() {
    if (!this.element.open) return;
    this.element.close();
    this.returnFocus?.();
    if (this.#inHistory) history.back();
  }

  #cover() {
    this.element.showModal();
    if (!this.#inHistory) history.pushState(null, "");
    this.#inHistory = true;
  }

  #editButton({ knowledge }, { id, url, text: answer, metadata }) {
    const { curated_questions: questions, product_id: product } = metadata ?? {};
    if (!Array.isArray(questions) || this.caller.role !== "admin") return false;
    const onSaved = () => {
      this.close();
      this.dispatchEvent(new CustomEvent("edit", { detail: knowledge }));
    };
    const edit = () => editAnswer(this.api, { bases: [knowledge], id, questions, answer, product, url }, onSaved);
    return button("button.edit", resumable(`edit ${knowledge} ${id}`, edit), icon("edit"), t.editAnswer);
  }

  /** Resolves to what is shown first: a citation's page where it has one, and else the text. */
  async #content(target, body, tools) {
    const { api } = this;
    const { source, text } = await this.#text(target);
    let page = target.snippet && target.page_image_url && (await this.#citedPage(source, target));
    const views = {
      asPage: async () => (page ||= await pagePictures(api, source, { page: target.page })),
      asText: async () => text,
    };
    const show = async (chosen) => {
      for (const control of choices) control.ariaPressed = control.value === chosen;
      await load(body, views[chosen]);
      body.scrollTop = 0;
      scrollToCited(body);
    };
    const choices = Object.keys(views).map((value) => {
      const pressed = String((value === "asPage") === Boolean(page));
      return el("button", { type: "button", value, "aria-pressed": pressed, onclick: () => show(value) }, t[value]);
    });
    fill(
      tools,
      Boolean(page || source?.page_image_url) && el("div.views", { role: "group", "aria-label": t.showAs }, choices),
      source?.original_url && downloadButton(api, source.original_url, (box) => body.prepend(box)),
    );
    return page || text;
  }

  /** Null if the file has changed since, or the passage cannot be placed on its page. */
  async #citedPage(source, target) {
    if (source) return pagePictures(this.api, source, target).catch(() => null);
    const picture = await passagePicture(this.api, target);
    return picture && [note(t.excerptOnly), el("div.sheet-picture", {}, picture)];
  }

  async #text(target) {
    const isAttached = target.knowledge === "";
    if (!isAttached && !this.caller.read_sources) return { text: excerpt(t.excerptOnly, target) };
    try {
      const { knowledge, source_id: id } = target;
      const address = isAttached ? path`attachments/${id.split("/")[0]}` : path`knowledge/${knowledge}/sources/${id}`;
      const source = await this.api.get(address);
      if (target.kind === "table")
        return { source, text: [quotation(target), sourceText(source, { source_id: id }).element] };
      const { element, found } = sourceText(source, target);
      return { source, text: [this.#editButton(target, source), !found && excerpt(t.sourceChanged, target), element] };
    } catch (error) {
      if (!target.snippet || !GONE.includes(error.code)) throw error;
      return { text: excerpt(t.sourceGone, target) };
    }
  }
}

function scrollToCited(body) {
  const cited = body.querySelector("mark") ?? body.querySelector("[data-cited]");
  const top = (element) => element.getBoundingClientRect().top;
  if (cited) body.scrollTop = top(cited) - top(body) - body.clientHeight / 3;
}

function excerpt(reason, target) {
  return [note(reason), quotation(target)];
}
