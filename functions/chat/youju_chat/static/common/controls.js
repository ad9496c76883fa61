// Small parts that the page and the widget share.

import { el, fill } from "./dom.js";
import { icon } from "./icons.js";
import { day } from "./language.js";
import { t } from "./strings.js";

export function button(classes, onclick, ...children) {
  return el(`button.${classes}`, { type: "button", onclick }, ...children);
}

export function iconButton(name, label, onclick) {
  return el("button.icon-button", { type: "button", "aria-label": label, title: label, onclick }, icon(name));
}

export function copyButton(text) {
  const control = iconButton("copy", t.copy, async () => {
    await copy(text, control);
    fill(control, icon("check"), el("span", { role: "status" }, t.copied));
    setTimeout(() => fill(control, icon("copy")), 1500);
  });
  return control;
}

export function seal() {
  return el("span.seal", { "aria-hidden": "true", lang: "zh" }, "据");
}

export function loading(label = t.loading) {
  return el("div.loading", { role: "status" }, el("span.spinner"), label);
}

export function note(...children) {
  return el("p.note", {}, icon("info"), el("span", {}, ...children));
}

/** The headline is in the reader's language. The service's own message, in English, names the cause and the fix. */
export function failure(error, retry) {
  const headline = el("strong", {}, t[`error_${error.code}`] ?? t.error);
  return el(
    "div.failure",
    { role: "alert" },
    icon("alert"),
    el("div", {}, headline, Boolean(error.message) && el("p", {}, error.message)),
    retry && button("button", retry, t.retry),
  );
}

/** A link to a source's own page. Its address came with the source, so it may be anything. */
export function originalLink(url) {
  const attributes = { href: url, target: "_blank", rel: "noopener noreferrer" };
  return /^https?:\/\//i.test(url ?? "") && el("a.original", attributes, icon("external"), t.openOriginal);
}

/** Where a reference or a search result comes from. */
export function origin({ knowledge, project, page, created_at: created }) {
  return [knowledge, project, page && t.page(page), created && day(created)].filter(Boolean).join(" · ");
}

async function copy(text, control) {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // A page served over plain HTTP, as on a team's own network, has no Clipboard API.
    const field = el("textarea.unseen", {}, text);
    control.after(field);
    field.select();
    document.execCommand("copy");
    field.remove();
    control.focus();
  }
}
