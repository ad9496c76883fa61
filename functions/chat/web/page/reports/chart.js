// Questions by day, as columns stacked by outcome.

import { el } from "../../common/dom.js";
import { day, number } from "../../common/language.js";
import { t } from "./strings.js";

const OUTCOMES = ["answered", "clarify", "refused"];

export function questionsByDay(days) {
  const total = (counts) => OUTCOMES.reduce((sum, outcome) => sum + counts[outcome], 0);
  const most = Math.max(1, ...days.map(total));
  const column = (counts) => {
    const title = `${day(counts.day)} · ${OUTCOMES.map((outcome) => `${t[outcome]} ${number(counts[outcome])}`).join(" · ")}`;
    const parts = OUTCOMES.filter((outcome) => counts[outcome]).map((outcome) => {
      const part = el("span", { "data-outcome": outcome });
      part.style.height = `${(100 * counts[outcome]) / most}%`;
      return part;
    });
    return el(
      "div",
      { title, ...(parts.length ? { role: "img", "aria-label": title } : { "aria-hidden": "true" }) },
      parts,
    );
  };
  const legend = OUTCOMES.map((outcome) => el("span", {}, el("i", { "data-outcome": outcome }), t[outcome]));
  return el(
    "figure.by-day",
    {},
    el("figcaption", {}, el("h2.label", {}, t.byDay), legend),
    el("small", { "aria-hidden": "true" }, number(most)),
    el("div.columns", {}, days.map(column)),
    el(
      "footer",
      {},
      [days[0], days.at(-1)].map((counts) => el("span", {}, day(counts.day))),
    ),
  );
}

/** Tiles of `[label, value]`. */
export function totals(figures) {
  return el(
    "dl.totals",
    {},
    figures.map(([label, value]) => el("div", {}, el("dt", {}, label), el("dd", {}, value))),
  );
}
