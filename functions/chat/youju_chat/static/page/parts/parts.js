// Pieces that several views use.

import { button, failure, loading } from "../../common/controls.js";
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

/** Asks before `remove()` is called. The dialog stays open to show a failure. */
export function confirmDelete(name, consequence, remove) {
  const outcome = el("div");
  const proceed = button(
    "button.danger",
    async () => {
      proceed.disabled = true;
      await remove().then(
        () => dialog.close(),
        (error) => fill(outcome, failure(error)),
      );
      proceed.disabled = false;
    },
    t.delete,
  );
  const dialog = el(
    "dialog.confirm",
    { "aria-label": t.deleteNamed(name), onclose: () => dialog.remove() },
    el("h2", {}, t.deleteNamed(name)),
    el("p", {}, consequence),
    outcome,
    el(
      "footer",
      {},
      button("button", () => dialog.close(), t.cancel),
      proceed,
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
}
