// Pieces that several views use.

import { button, failure, loading, reason } from "../../common/controls.js";
import { el, fill, replace } from "../../common/dom.js";
import { icon } from "../../common/icons.js";
import { t } from "./strings.js";

const latestLoads = new WeakMap();

export function sheet(...children) {
  return el("div.sheet", {}, el("div.column", {}, ...children));
}

export function heading(title, help, ...actions) {
  return el("header.heading", {}, el("div", {}, el("h1", {}, title), help && el("p", {}, help)), ...actions);
}

export function emptyState(iconName, title, help) {
  return el("div.empty", {}, icon(iconName), el("strong", {}, title), help && el("p", {}, help));
}

/** One side's words in an imported conversation. */
export function said(role, words) {
  return el("div.said", { "data-role": role }, el("b", {}, t[`role_${role}`]), words);
}

/** Fills `container` with what `produce` resolves to, or with its failure. Only the latest call's result is shown. */
export async function load(container, produce, { quietly = false } = {}) {
  latestLoads.set(container, produce);
  if (!quietly) fill(container, loading());
  const content = await produce().catch((error) => failure(error, () => load(container, produce)));
  if (latestLoads.get(container) === produce) fill(container, content);
}

/** The button that ends a paged list. `nextPage()` resolves to the items that take its place. */
export function moreItem(nextPage) {
  const item = el("li.more");
  const fetchMore = async () => {
    fill(item, loading());
    await nextPage().then(
      (items) => replace(item, ...items),
      (error) => fill(item, failure(error, fetchMore)),
    );
  };
  return fill(item, button("text-button", fetchMore, t.more));
}

export function section(title, ...children) {
  return el("section.section", {}, el("h2.label", {}, title), ...children);
}

/** An item of a list of `.rows`. `lines` stand under the title, and `ends` at its right. */
export function row(iconName, title, lines, ...ends) {
  const heading = typeof title === "string" ? el("span.row-title", {}, title) : title;
  return el("li.row", {}, icon(iconName), el("div", {}, heading, ...lines), ...ends);
}

export function rows(label, items) {
  return el("ul.rows", { "aria-label": label }, items);
}

export function facts(...items) {
  const text = items.filter(Boolean).join(" · ");
  return Boolean(text) && el("small", {}, text);
}

export function badge(status, label = t[`status_${status}`]) {
  return el("span.status", { "data-status": status }, label);
}

/** Why a file was not read, or not all of it. */
export function unread({ status, error, code, warning, unreadable_pages: pages }, name) {
  const pagesLine = pages?.length > 0 && t.unreadPages?.(pages);
  const otherwise = status === "skipped" ? t.skipped : t.unread;
  return [
    Boolean(error) && reason({ code: `file_${code}`, message: error }, otherwise, name),
    Boolean(warning) && el("div.reason.warning", {}, pagesLine, el("p", { lang: "en" }, name && `${name}: `, warning)),
  ];
}

/** `options` is a list of `[value, label]`. */
export function choice(attributes, options, chosen) {
  const option = ([value, label]) => el("option", { value, selected: value === chosen }, label);
  return el("select.field", attributes, options.map(option));
}
