// A reference of the kind "table": the rows of a query, its SQL, and a button that saves them as CSV.

import { button, note } from "./controls.js";
import { el, saveFile } from "./dom.js";
import { number, translated } from "./language.js";

const t = translated({
  queryResult: ["查询结果", "Result of the query"],
  saveCsv: ["另存为 CSV", "Save as CSV"],
  noRows: ["没有符合条件的行", "No row matches"],
  firstRows: [(n, all) => `共 ${all} 行，这里是前 ${n} 行`, (n, all) => `The first ${n} of ${all} rows`],
});

const CELL = /(?<=\| )(?:\\.|[^|\\])*?(?= \|)/g;
// The same rules as youju/text/spreadsheets.py, and words with digits, such as "Mar 5", which would become dates.
const NOT_TEXT = /^(?:\s*['=+\-@＝＋－＠]|[\t\r]|[\d\s.,:/%$eE+()-]+$|[a-z]{3,9}[- ]?\d+$|\d+[- ][a-z]{3,9}$)/i;
const INNER_FORMULA = /(?<=[;\t\r\n])(?=[ "]*['=+\-@＝＋－＠])/g;
const NUMBER = /^-?\d+(?:\.\d+)?(?:e[-+]\d+)?$/;
const DATE = /^\d{4}-\d\d-\d\d(?: \d\d:\d\d:\d\d)?$/;

/** The snippet is a Markdown table, whose columns of numbers align right, and then a line that counts the rows. */
export function tableResult({ snippet, sql, title }) {
  const [table, count = ""] = snippet.split("\n\n");
  const [names, rule, ...rows] = table.split("\n").map(cellsOf);
  const isNumber = rule.map((dashes) => dashes.endsWith(":"));
  const total = Number(count.match(/\d+/g)?.at(-1) ?? rows.length);
  const line = (tag, cells) => {
    const cell = (text, at) => el(tag, { class: isNumber[at] && "figure", scope: tag === "th" && "col" }, text);
    return el("tr", {}, cells.map(cell));
  };
  const lines = rows.map((row) => line("td", row));
  const frame = { tabindex: 0, role: "region", "aria-label": t.queryResult };
  const save = () => saveFile(`${title || "table"}.csv`, new Blob([csv(names, rows, isNumber)], { type: "text/csv" }));
  return el(
    "div.passage.table-result",
    {},
    el("h3", {}, t.queryResult),
    el("div", frame, el("table", {}, el("thead", {}, line("th", names)), el("tbody", {}, lines))),
    total > rows.length && note(t.firstRows(number(rows.length), number(total))),
    !total && note(t.noRows),
    el("pre", { "aria-label": "SQL" }, el("code", {}, sql)),
    button("button", save, t.saveCsv),
  );
}

function cellsOf(line) {
  return line.match(CELL).map((cell) => cell.replace(/\\([|\\])/g, "$1"));
}

function csv(names, rows, isNumber) {
  const field = (cell, at) => ((isNumber[at] && NUMBER.test(cell)) || DATE.test(cell) ? cell : asText(cell));
  const lines = [names.map(asText), ...rows.map((row) => row.map(field))];
  // Without the byte order mark, Excel reads UTF-8 in a local encoding.
  return `\ufeff${lines.map((fields) => fields.join(",")).join("\r\n")}\r\n`;
}

function asText(cell) {
  return `"${NOT_TEXT.test(cell) ? "'" : ""}${cell.replace(INNER_FORMULA, "'").replaceAll('"', '""')}"`;
}
