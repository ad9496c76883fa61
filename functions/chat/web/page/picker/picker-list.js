// The searchable list of knowledge bases: a combobox that stays open for several choices.

import { button } from "../../common/controls.js";
import { el, fill, isComposing } from "../../common/dom.js";
import { icon } from "../../common/icons.js";
import { t } from "../parts/strings.js";

export class PickerList {
  #active = 0;

  constructor(selection, onDone) {
    this.selection = selection;
    this.onDone = onDone;
    this.field = el("input", {
      role: "combobox",
      placeholder: t.findKnowledge,
      autocomplete: "off",
      "aria-label": t.findKnowledge,
      "aria-controls": "bases",
      "aria-expanded": "true",
      oninput: () => this.#render(0),
      onkeydown: (event) => isComposing(event) || this.#navigate(event),
    });
    // Pressing an option must leave the focus in the field.
    const onmousedown = (event) => event.preventDefault();
    this.options = el("ul", {
      id: "bases",
      role: "listbox",
      tabindex: -1,
      "aria-label": t.knowledge,
      "aria-multiselectable": "true",
      onmousedown,
    });
    this.nothing = el("p");
    this.element = el(
      "div.picker-list",
      { hidden: true },
      el(
        "header",
        {},
        icon("search"),
        this.field,
        button("text-button", () => this.#finish(), t.done),
      ),
      this.options,
      this.nothing,
    );
    selection.addEventListener("change", () => this.element.hidden || this.#render());
    for (const type of ["pointerdown", "focusin"]) {
      addEventListener(type, ({ target }) => {
        if (target instanceof Node && !this.element.parentNode.contains(target)) this.element.hidden = true;
      });
    }
  }

  get filter() {
    return this.element.hidden ? "" : this.field.value;
  }

  open() {
    this.element.hidden = false;
    this.field.value = "";
    this.#render(0);
    this.field.focus();
    this.selection.refresh().catch(() => {});
  }

  /** An open source stays open. */
  escape(event) {
    if (event.key !== "Escape" || isComposing(event) || this.element.hidden) return;
    event.stopPropagation();
    this.#finish();
  }

  #finish() {
    this.element.hidden = true;
    this.onDone();
  }

  #navigate(event) {
    const { children } = this.options;
    const step = { ArrowDown: 1, ArrowUp: children.length - 1, Enter: 0 }[event.key];
    if (step === undefined || !children.length) return;
    event.preventDefault();
    if (event.key === "Enter") children[this.#active].click();
    else this.#render((this.#active + step) % children.length);
    children[this.#active].scrollIntoView({ block: "nearest" });
  }

  #render(active = this.#active) {
    const { bases } = this.selection;
    const matches = this.selection.matching(this.field.value);
    this.#active = active < matches.length ? active : 0;
    fill(
      this.options,
      matches.map((base, index) => this.#option(base, index)),
    );
    this.field.setAttribute("aria-activedescendant", matches.length ? `base-${this.#active}` : "");
    fill(this.nothing, !matches.length && (bases.length ? t.noMatch : t.noBases));
  }

  #option({ name, sources }, index) {
    const chosen = this.selection.chosen.includes(name);
    const attributes = {
      id: `base-${index}`,
      role: "option",
      "aria-selected": String(chosen),
      "aria-disabled": String(!chosen && this.selection.isFull),
      "data-active": index === this.#active,
      onclick: () => {
        this.#active = index;
        this.selection.toggle(name);
      },
    };
    return el(
      "li",
      attributes,
      icon("check"),
      el("span", {}, name),
      el("small", { "aria-hidden": "true" }, t.sourceCount(sources)),
    );
  }
}
