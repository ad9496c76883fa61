// Typing @ in the box picks a stored document, to which the questions are then held.

import { path, query } from "../../common/api.js";
import { failure } from "../../common/controls.js";
import { el, fill, isComposing } from "../../common/dom.js";
import { t } from "./strings.js";

// Not the @ of an e-mail address. Chinese puts no space before it.
const TYPED = /(?<![\w.])[@＠]([^@＠\n]{0,60})$/;
const MAX_OPTIONS = 8;
const TYPING_MS = 120;

export class Mention {
  /** The document, as `{knowledge, id, title}`. */
  held = null;
  #matches = [];
  #active = 0;
  #typing;

  /** `bases()` names the bases in which a document is looked for. */
  constructor(api, bases, composer, onChange) {
    this.api = api;
    this.bases = bases;
    this.onChange = onChange;
    this.field = composer.field;
    this.tag = el("div.held");
    // Pressing an option must leave the focus in the box.
    this.list = el("div.picker-list", { hidden: true, onmousedown: (event) => event.preventDefault() });
    this.element = el("div.mention", {}, this.tag, this.list);
    this.field.ariaAutoComplete = "list";
    this.field.addEventListener("input", () => this.#suggest());
    this.field.addEventListener("blur", () => this.#close());
    composer.element.addEventListener("keydown", (event) => this.#navigate(event), { capture: true });
  }

  /** What a request needs to be held to the document. */
  get fields() {
    return this.held && { knowledge: [this.held.knowledge], filter: { source_id: this.held.id } };
  }

  hold(source) {
    this.held = source ?? null;
    const onclick = () => {
      this.hold(null);
      this.onChange();
      this.field.focus();
    };
    const label = source && (source.title || source.id);
    const remove = el("button", { type: "button", "aria-label": t.remove(label), onclick }, "✕");
    fill(this.tag, source && [t.heldTo, el("span.tag", {}, el("span", { title: source.id }, label), remove)]);
  }

  #typed() {
    return this.field.value.slice(0, this.field.selectionStart).match(TYPED);
  }

  #suggest() {
    const words = this.#typed()?.[1];
    if (words === undefined || /^\s/.test(words)) return this.#close();
    clearTimeout(this.#typing);
    const typing = setTimeout(async () => {
      const [found] = await Promise.allSettled([this.#find(words)]);
      if (this.#typing !== typing) return;
      // Words that name no document are just a part of the question.
      if (words && !found.value?.length) return this.#close();
      this.#matches = found.value ?? [];
      this.#render(0, found.reason);
    }, TYPING_MS);
    this.#typing = typing;
  }

  async #find(words) {
    const wanted = query({ q: words.trim(), sort: "updated", limit: MAX_OPTIONS });
    const lists = this.bases().map(async (knowledge) => {
      const { sources } = await this.api.get(path`knowledge/${knowledge}/sources?` + wanted);
      return sources.filter(({ nodes }) => nodes > 0).map((source, rank) => ({ ...source, knowledge, rank }));
    });
    return (await Promise.all(lists))
      .flat()
      .sort((a, b) => a.rank - b.rank)
      .slice(0, MAX_OPTIONS);
  }

  #render(active, error) {
    const option = ({ id, title, knowledge }, n) =>
      el(
        "li",
        { id: `mention-${n}`, role: "option", "aria-selected": String(n === active), onclick: () => this.#pick(n) },
        el("span", {}, title || id),
        el("small", {}, [knowledge, title && title !== id && id].filter(Boolean).join(" · ")),
      );
    const options = el("ul", { role: "listbox", tabindex: -1, "aria-label": t.documents }, this.#matches.map(option));
    this.#active = active;
    this.list.hidden = false;
    fill(this.list, error ? failure(error) : this.#matches.length ? options : el("p", {}, t.noDocuments));
    options.children[active]?.scrollIntoView({ block: "nearest" });
    this.field.setAttribute("aria-activedescendant", options.children[active]?.id ?? "");
  }

  #navigate(event) {
    const count = this.#matches.length;
    const move = (step) => this.#render((this.#active + step + count) % count);
    const pick = () => this.#pick(this.#active);
    const moves = count > 0 && { ArrowDown: () => move(1), ArrowUp: () => move(-1), Enter: pick, Tab: pick };
    const action = { Escape: () => this.#close(), ...moves }[event.key];
    if (event.key === "Enter" && this.list.hidden && !isComposing(event)) this.#close();
    if (!action || this.list.hidden || event.shiftKey || isComposing(event)) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  }

  #pick(n) {
    const { knowledge, id, title } = this.#matches[n];
    const typed = this.#typed();
    if (typed) this.field.setRangeText("", typed.index, typed.index + typed[0].length, "end");
    this.field.dispatchEvent(new Event("input"));
    this.#close();
    this.hold({ knowledge, id, title });
    this.onChange();
  }

  #close() {
    clearTimeout(this.#typing);
    this.#typing = null;
    this.list.hidden = true;
    this.field.removeAttribute("aria-activedescendant");
  }
}
