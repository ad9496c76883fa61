// Forms, and the dialogs that hold them.

import { button, failure } from "../../common/controls.js";
import { el, fill } from "../../common/dom.js";
import { t } from "./strings.js";

export function labelled(label, control, help) {
  return el("div.labelled", {}, el("label", {}, el("span", {}, label), control), help && el("small", {}, help));
}

export function textField(label, attributes, help) {
  return labelled(label, el("input.field", { autocomplete: "off", ...attributes }), help);
}

export function textArea(label, attributes, text, help) {
  return labelled(label, el("textarea.field", { rows: 2, ...attributes }, text), help);
}

export function tick(label, attributes) {
  return el("label.choice", {}, el("input", { type: "checkbox", ...attributes }), label);
}

export function linesOf(text) {
  return text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
}

/**
 * `submit(values, form)` gets the fields by name. The dialog stays open to show a failure, with `advice` where the
 * service refuses the input.
 */
export function formDialog({ title, help, fields, action = t.save, danger = false, advice, submit }) {
  const outcome = el("div");
  const proceed = el(`button.button.${danger ? "danger" : "primary"}`, {}, action);
  const onsubmit = async (event) => {
    event.preventDefault();
    const data = new FormData(event.target);
    proceed.disabled = true;
    try {
      await submit(Object.fromEntries(data), data);
      dialog.close();
    } catch (error) {
      if (error.code === "invalid_request") error.advice ??= advice;
      fill(outcome, failure(error));
      proceed.disabled = false;
      proceed.focus();
    }
  };
  const footer = el(
    "footer",
    {},
    button("button", () => dialog.close(), t.cancel),
    proceed,
  );
  const form = el("form", { onsubmit }, el("h2", {}, title), help && el("p", {}, help), fields, outcome, footer);
  const dialog = el("dialog.form-dialog", { "aria-label": title, onclose: () => dialog.remove() }, form);
  document.body.append(dialog);
  dialog.showModal();
}

export function confirmDelete(name, consequence, submit, fields) {
  formDialog({ title: t.deleteNamed(name), help: consequence, fields, action: t.delete, danger: true, submit });
}
