// The cards under an answer: the sources that it cites, or the passages that came near.

import { button, origin } from "../common/controls.js";
import { el } from "../common/dom.js";
import { plainWords } from "../common/passages.js";
import { t } from "../common/strings.js";

const PREVIEW_CHARS = 300;

export function titleOf(reference) {
  return reference.title || reference.source_id;
}

export function citedCards(references, onOpen) {
  const index = (reference) => el("span.reference-index", {}, reference.index);
  const cards = references.map((reference) => card(reference, references, onOpen, index(reference)));
  return cards.length > 0 && el("ol.references", { "aria-label": t.sources }, cards);
}

export function relatedCards(passages, onOpen) {
  const preview = ({ passage, snippet }) => plainWords((passage || snippet).slice(0, PREVIEW_CHARS));
  const cards = passages.map((near) => card(near, passages, onOpen, el("span.reference-preview", {}, preview(near))));
  return (
    cards.length > 0 && el("div.related", {}, el("p", {}, t.related), el("ul", { "aria-label": t.related }, cards))
  );
}

function card(reference, all, onOpen, extra) {
  const title = el("span.reference-title", {}, titleOf(reference));
  const copies = reference.copies?.length > 0 && t.alsoIn(reference.copies.map(titleOf));
  const facts = [distinction(reference, all), origin(reference), copies];
  const about = el("span.reference-origin", {}, facts.filter(Boolean).join(" · "));
  return el(
    "li",
    {},
    button("reference", () => onOpen(reference), extra, title, about),
  );
}

/** What tells a card from others of the same title. */
function distinction(reference, all) {
  if (reference.kind === "table") return t.tableQuery;
  const namesakes = all.filter((other) => other !== reference && titleOf(other) === titleOf(reference));
  if (namesakes.some(({ source_id: id }) => id !== reference.source_id)) return reference.source_id;
  return namesakes.length > 0 && reference.section;
}
