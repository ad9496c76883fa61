// The usage view: tokens by day, model, key and person.

import { el } from "../../common/dom.js";
import { number } from "../../common/language.js";
import { emptyState, heading, load, sheet } from "../parts/parts.js";
import { totals } from "./chart.js";
import { t } from "./strings.js";

const FIGURES = ["requests", "prompt_tokens", "completion_tokens", "total_tokens"];
const DAYS = 30;
const MAX_BARS = 7;

export class UsageView {
  constructor({ api }) {
    this.api = api;
    this.report = el("div.report");
    this.element = sheet(heading(t.usage, t.usageHelp(DAYS)), this.report);
  }

  show() {
    load(this.report, async () => {
      const { usage: rows } = await this.api.get(`usage?days=${DAYS}`);
      if (!rows.length) return emptyState("chart", t.noUsage);
      const groups = ["day", "model", "key", ...(rows.some(({ person }) => person) ? ["person"] : [])];
      return [
        totals(FIGURES.map((figure) => [t[figure], number(sum(rows, figure))])),
        el(
          "div.charts",
          {},
          groups.map((group) => chart(rows, group)),
        ),
        table(rows, groups),
      ];
    });
  }
}

function sum(rows, figure) {
  return rows.reduce((total, row) => total + row[figure], 0);
}

/** The latest days, or the models or keys that used most. */
function chart(rows, group) {
  const bars = [
    ...Map.groupBy(
      rows.filter((row) => row[group]),
      (row) => row[group],
    ),
  ].map(([name, own]) => [name, sum(own, "total_tokens")]);
  if (group !== "day") bars.sort((a, b) => b[1] - a[1]);
  const shown = bars.slice(0, MAX_BARS);
  const max = Math.max(1, ...shown.map(([, tokens]) => tokens));
  const bar = ([name, value]) =>
    el(
      "li",
      {},
      el("span", { title: name }, name),
      number(value),
      el("progress", { value, max, "aria-hidden": "true" }),
    );
  return el("section", {}, el("h2.label", {}, t[`by_${group}`]), el("ul", {}, shown.map(bar)));
}

function table(rows, groups) {
  const head = el(
    "tr",
    {},
    [...groups, ...FIGURES].map((name) => el("th", { scope: "col" }, t[name])),
  );
  const cells = (row) => [...groups.map((name) => row[name]), ...FIGURES.map((name) => number(row[name]))];
  const body = rows.map((row) =>
    el(
      "tr",
      {},
      cells(row).map((cell) => el("td", {}, cell)),
    ),
  );
  const frame = { tabindex: 0, role: "region", "aria-label": t.usage };
  return el("div.table", frame, el("table", {}, el("thead", {}, head), el("tbody", {}, body)));
}
