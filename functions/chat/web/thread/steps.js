// What the model did before it answered: open while it works, and folded away afterwards.

import { el } from "../common/dom.js";
import { t } from "../common/strings.js";

export class Steps {
  constructor() {
    this.summary = el("summary");
    this.list = el("ol");
    this.element = el("details.steps", { open: true, hidden: true }, this.summary, this.list);
  }

  add({ summary }) {
    this.list.append(el("li", {}, summary));
    this.summary.textContent = t.steps(this.list.children.length);
    this.element.hidden = false;
  }

  /** `steps` are the stored ones, which take the place of those that were streamed. */
  fold(steps) {
    if (steps) {
      this.list.replaceChildren();
      for (const step of steps) this.add(step);
    }
    this.element.open = false;
    this.element.hidden = !this.list.children.length;
  }
}
