// Small parts that the page and the widget share.

import { el, fill } from "./dom.js";
import { headline, isExplained } from "./failures.js";
import { icon } from "./icons.js";
import { age, day, moment } from "./language.js";
import { t } from "./strings.js";

const WEB_ADDRESS = /^https?:\/\//i;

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

export function warning(...children) {
  return el("p.note.warning", {}, icon("alert"), el("span", {}, ...children));
}

/** The failure of something that the reader has just done. `error` has a `code`, a `message` and perhaps `advice`. */
export function failure(error, retry) {
  return failureBox(headline(error), particulars(error), retry);
}

/** The failure of a row in a list, such as a file or a sync. `otherwise` leads where the code is unknown. */
export function reason(error, otherwise, name) {
  return el("div.reason", {}, name && `${name}: `, headline(error, otherwise), particulars(error));
}

export function failureBox(title, details, retry) {
  const words = el("div", {}, el("strong", {}, title), details);
  return el("div.failure", { role: "alert" }, icon("alert"), words, retry && button("button", retry, t.retry));
}

function particulars(error) {
  const { message, advice } = error;
  const sentence = Boolean(message) && el("p", { lang: "en" }, message);
  const folded = sentence && isExplained(error) && el("details", {}, el("summary", {}, t.details), sentence);
  return [advice && el("p", {}, advice), folded || sentence];
}

/** Says why requests are being tried again. `show` suits `Api`'s `onWait`. */
export function waitNotice() {
  const element = el("div.waiting", { role: "status" });
  return { element, show: (code) => fill(element, code && [el("span.spinner"), t[`waiting_${code}`]]) };
}

/** The days that a question was understood to name. `before` is the first moment after them. */
export function dateRange(range) {
  if (!range) return null;
  const [first, last] = [
    range.after && day(range.after),
    range.before && day(new Date(moment(range.before).getTime() - 1)),
  ];
  const days = first === last ? first : first && last ? `${first} – ${last}` : first ? t.since(first) : t.until(last);
  return range.empty ? warning(t.range(range.text, days), t.rangeEmpty) : note(t.range(range.text, days));
}

/** An address that came with a source or from a visitor may be anything. Only a web address becomes a link. */
export function webLink(href, ...children) {
  const attributes = { href, target: "_blank", rel: "noopener noreferrer" };
  return WEB_ADDRESS.test(href) ? el("a", attributes, ...children) : el("span", {}, ...children);
}

export function originalLink(url) {
  return (
    WEB_ADDRESS.test(url) && Object.assign(webLink(url, icon("external"), t.openOriginal), { className: "original" })
  );
}

/** Where a reference or a search result comes from. */
export function origin({ knowledge, project, page, created_at: created }) {
  return [
    knowledge === "" ? t.attachment : knowledge,
    project,
    page && t.page(page),
    created && t.dated(day(created), age(created)),
  ]
    .filter(Boolean)
    .join(" · ");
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
