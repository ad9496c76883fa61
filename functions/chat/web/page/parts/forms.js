// Forms, and the dialogs that hold them.

import { button, failure } from "../../common/controls.js";
import { el, fill, focusKeeper } from "../../common/dom.js";
import { ownInTab } from "../../common/storage.js";
import { place } from "./address.js";
import { t } from "./strings.js";

/** The open form, as `{name, entries}`. */
const kept = ownInTab("form");
let opening = null;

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
 * Wraps a function that opens a `formDialog`, so that the form outlives a reload, an ended sign-in or a step away.
 * Call it while building the control that opens the form: if the form was left open here, it opens again with its text.
 * `label` tells the view's forms apart.
 */
export function resumable(label, open) {
  const name = `${place()} ${label}`;
  const start = async () => {
    if (opening || document.querySelector("dialog.form-dialog")) return;
    opening = name;
    try {
      await open();
    } finally {
      opening = null;
    }
  };
  setTimeout(() => kept.value?.name === name && start());
  return start;
}

/**
 * `submit(values, form)` gets the fields by name. The dialog stays open to show a failure, with `advice` where the
 * service refuses the input.
 */
export function formDialog({
  title,
  help = null,
  fields = [],
  action = t.save,
  danger = false,
  advice = null,
  submit,
}) {
  const outcome = el("div");
  const proceed = el(`button.button.${danger ? "danger" : "primary"}`, {}, action);
  const onsubmit = async (event) => {
    event.preventDefault();
    const data = new FormData(event.target);
    proceed.disabled = true;
    try {
      await submit(Object.fromEntries(data), data);
      if (name) kept.value = null;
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
  const [name, here, returnFocus] = [opening, place(), focusKeeper()];
  const onStep = () => place() !== here && remove();
  const remove = () => {
    removeEventListener("popstate", onStep);
    dialog.remove();
  };
  const onclose = () => {
    if (name) kept.value = null;
    remove();
    if (document.activeElement === document.body) returnFocus();
    // A form that opened by itself has no control to return to.
    if (document.activeElement === document.body)
      /** @type {HTMLElement} */ (document.querySelector(".stage"))?.focus();
  };
  const dialog = el("dialog.form-dialog", { "aria-label": title, onclose }, form);
  addEventListener("popstate", onStep);
  if (name) keepText(form, name);
  document.body.append(dialog);
  dialog.showModal();
}

function keepText(form, name) {
  const controls = () => [...form.elements].filter(({ name, type }) => name && !["password", "file"].includes(type));
  const isTick = ({ type }) => ["checkbox", "radio"].includes(type);
  if (kept.value?.name === name) {
    const entries = new URLSearchParams(kept.value.entries);
    for (const control of controls()) {
      const [property, value] = isTick(control)
        ? ["checked", entries.has(control.name, control.value)]
        : ["value", entries.get(control.name) ?? control.value];
      if (control[property] === value) continue;
      control[property] = value;
      control.dispatchEvent(new Event("input", { bubbles: true }));
    }
  }
  const save = () => {
    const filled = controls().filter((control) => !isTick(control) || control.checked);
    kept.value = { name, entries: filled.map(({ name, value }) => [name, value]) };
  };
  form.addEventListener("input", save);
  save();
}

export function confirmDelete(name, consequence, submit, fields) {
  formDialog({ title: t.deleteNamed(name), help: consequence, fields, action: t.delete, danger: true, submit });
}
