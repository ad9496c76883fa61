// The box in which a question is typed.

import { el, fill, isComposing } from "../common/dom.js";
import { icon } from "../common/icons.js";
import { t } from "../common/strings.js";

export class Composer {
  #busy = false;
  #undelivered = new Set();

  /** `onSend(text)` returns false to leave the text in the box. `draft` keeps unsent text across a reload. */
  constructor({ onSend, onStop, draft, placeholder = t.placeholder }) {
    this.draft = draft;
    this.field = el("textarea", {
      rows: 1,
      placeholder,
      "aria-label": t.question,
      enterkeyhint: "send",
      oninput: () => this.#update(),
      onkeydown: (event) => {
        if (event.key !== "Enter" || event.shiftKey || isComposing(event)) return;
        event.preventDefault();
        this.#send(onSend);
      },
    });
    this.field.value = draft.value ?? "";
    // Send turns into Stop under the pointer, so the second click of a double click must do nothing.
    const onclick = ({ detail: clicks }) => clicks < 2 && (this.#busy ? onStop() : this.#send(onSend));
    this.action = el("button.send", { type: "button", onclick });
    this.element = el("div.composer", {}, this.field, this.action);
    this.busy = false;
    requestAnimationFrame(() => this.#update());
  }

  set busy(busy) {
    this.#busy = busy;
    fill(this.action, icon(busy ? "stop" : "send"), el("span.unseen", {}, busy ? t.stop : t.send));
    this.action.classList.toggle("stop", busy);
    this.#update();
  }

  /** Until the service has stored a question, a reload brings it back in the draft. */
  hold(question) {
    this.#undelivered.add(question);
    this.#update();
  }

  release(question) {
    this.#undelivered.delete(question);
    this.#update();
  }

  giveBack(question) {
    this.field.value = together([question, this.field.value]);
    this.release(question);
  }

  /** On a phone, focus would raise the keyboard over the answer. */
  focus() {
    if (matchMedia("(pointer: fine)").matches) this.field.focus();
  }

  #send(onSend) {
    const typed = this.field.value;
    if (this.#busy || !typed.trim()) return;
    this.field.value = "";
    if (onSend(typed.trim()) === false) this.field.value = typed;
    else this.focus();
    this.#update();
  }

  #update() {
    const { field } = this;
    this.draft.value = together([...this.#undelivered, field.value]) || null;
    this.action.disabled = !this.#busy && !field.value.trim();
    field.style.height = "";
    if (field.value && field.scrollHeight) field.style.height = `${field.scrollHeight}px`;
  }
}

function together(texts) {
  return [...new Set(texts)].filter(Boolean).join("\n");
}
