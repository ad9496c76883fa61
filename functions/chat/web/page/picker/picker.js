// The chosen knowledge bases as tags, with the controls that change them.

import { button } from "../../common/controls.js";
import { el, fill } from "../../common/dom.js";
import { PickerList } from "./picker-list.js";
import { t } from "../parts/strings.js";

export class Picker {
  /** `emptyLabel` says what an empty selection means here. */
  constructor(selection, emptyLabel) {
    this.selection = selection;
    this.emptyLabel = emptyLabel;
    this.list = new PickerList(selection, () => this.#focus());
    this.tags = el("span.tags");
    this.add = button("add", () => this.list.open(), t.add);
    this.add.ariaHasPopup = "listbox";
    this.none = button("text-button", () => this.#change(() => selection.choose([])), t.selectNone);
    this.counter = el("span.counter", { role: "status" });
    this.hint = el("p.picker-hint", { role: "status" });
    const all = button("text-button", () => selection.chooseAll(this.list.filter), t.selectAll);
    this.element = el(
      "div.picker",
      { role: "group", "aria-label": t.knowledge, onkeydown: (event) => this.list.escape(event) },
      this.tags,
      this.add,
      el("div.picker-actions", {}, all, this.none, this.counter),
      this.hint,
      this.list.element,
    );
    selection.addEventListener("change", () => this.#render());
    this.#render();
  }

  showEmptyAs(label) {
    if (label === this.emptyLabel) return;
    this.emptyLabel = label;
    this.#render();
  }

  #render() {
    const { chosen, limit, isFull, leftOut, unknown } = this.selection;
    fill(this.tags, chosen.length ? chosen.map((name) => this.#tag(name)) : el("span.tag.none", {}, this.emptyLabel));
    this.counter.textContent = t.counter(chosen.length, limit);
    this.counter.classList.toggle("full", isFull);
    this.add.disabled = isFull;
    this.add.title = isFull ? t.full(limit) : "";
    fill(
      this.hint,
      unknown.length > 0 && t.unknown(unknown),
      leftOut > 0 && t.leftOut(leftOut),
      isFull && t.full(limit),
    );
  }

  #tag(name) {
    const onclick = () => this.#change(() => this.selection.toggle(name));
    const remove = el("button", { type: "button", "aria-label": t.remove(name), onclick }, "✕");
    return el("span.tag", {}, el("span", { title: name }, name), remove);
  }

  /** The control that had the focus may be gone afterwards. */
  #change(change) {
    change();
    this.#focus();
  }

  #focus() {
    (this.add.disabled ? this.none : this.add).focus();
  }
}
