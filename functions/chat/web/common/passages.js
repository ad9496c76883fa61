// A source's text as blocks, with stretches of it marked. The service's renderer is of no use here, since marks are
// positions in the original text. So this knows just enough Markdown to read by: headings, code, tables, links
// and emphasis.

import { webLink } from "./controls.js";
import { el } from "./dom.js";
import { findPassage } from "./matching.js";
import { t } from "./strings.js";
import { tableResult } from "./table-result.js";

const LINE = /[^\n\f]{1,4000}/gu;
const FENCED_CODE = /(?<=^|\n) {0,3}(?<fence>`{3,})[^\n`]*\n(?<code>[\s\S]*?)(?:\n {0,3}\k<fence>`*(?=\n|$)|$)/;
const TABLE = /(?<=^|\n)(?<table>(?:\|[^\n]*\|(?:\n|$)){2,50})/;
const PAGE_BREAK = /\f/;
const PLAIN_BLOCK = new RegExp(`${PAGE_BREAK.source}|${LINE.source}`, "gu");
const MARKDOWN_BLOCK = new RegExp(`${FENCED_CODE.source}|${TABLE.source}|${PLAIN_BLOCK.source}`, "gu");

const HEADING = /^#{1,6} /;
const TABLE_RULE = /^[|:\s-]+$/;
// A date or a code would otherwise break at its hyphens.
const UNBROKEN_CHARS = 12;
const CELL = /(?<=\|)(?:\\.|[^|\\])*(?=\|)/g;
const INLINE =
  /`(?<code>[^`]+)`|\*\*(?<strong>[^*\s][^*]*)\*\*|~~(?<del>[^~]+)~~|!?\[(?<a>[^[\]]+)\]\((?<href>[^()\s]*)\)/dg;
const EXTENSION = /(?<=\.)[a-z]+$/i;
const READ_AS_MARKDOWN =
  `md mdx markdown htm html xhtml mht mhtml pdf doc docx ppt pptx xls xlsx xlsm odt odp ods rtf epub
  csv tsv ipynb rst adoc eml png jpg jpeg tif tiff webp`.split(/\s+/);

/** In a script, `#` and `**` mean something else. Only a whole source tells its `syntax`, whose default is Markdown. */
export function isMarkdown({ kind, source_id: id, syntax }) {
  if (syntax && syntax !== "markdown") return false;
  return (
    kind === "turn" || kind === "message" || READ_AS_MARKDOWN.includes(id.match(EXTENSION)?.[0].toLowerCase() ?? "md")
  );
}

/** Each block is `{end, make}`. A source can be a whole book, so its elements are made only when they are shown. */
export function blocksOf(text, { ranges = [], markdown = true } = {}) {
  const marker = new Marker(text, ranges);
  let page = 1;
  return [...text.matchAll(markdown ? MARKDOWN_BLOCK : PLAIN_BLOCK)].map((match) => {
    const end = match.index + match[0].length;
    if (match[0] !== "\f") return { end, make: () => (markdown ? markdownBlock : plainLine)(match, marker) };
    const label = t.page(++page);
    return { end, make: () => el("p.page-break", {}, label) };
  });
}

export function passage(text, options) {
  const blocks = blocksOf(text, options).map(({ make }) => make());
  return el("div.passage", {}, blocks);
}

/** What a reference cites. Its `quote` is marked, or else all of it. */
export function quotation(reference) {
  if (reference.kind === "table") return tableResult(reference);
  const { snippet, quote = "" } = reference;
  const quoted = findPassage(snippet, quote);
  const ranges = quoted.length ? quoted : [[0, snippet.length]];
  return el("blockquote", { tabindex: 0 }, passage(snippet, { ranges, markdown: isMarkdown(reference) }));
}

/** A passage as one line, without its markup. */
export function plainWords(text) {
  return blocksOf(text)
    .map(({ make }) => make().textContent)
    .join(" ");
}

function paragraph({ input, index }, content) {
  return el(input[index - 2] === "\n" ? "p.opening" : "p", {}, content);
}

function plainLine(match, marker) {
  return paragraph(match, marker.literal(match.index, match[0]));
}

function markdownBlock(match, marker) {
  const { 0: block, index, groups } = match;
  if (groups.fence) return el("pre", {}, marker.literal(index + block.indexOf("\n") + 1, groups.code));
  if (groups.table) return table(index, block, marker);
  const hashes = block.match(HEADING)?.[0].length ?? 0;
  const content = marker.inline(index + hashes, block.slice(hashes));
  return hashes ? el("h3", {}, content) : paragraph(match, content);
}

function table(start, block, marker) {
  const lines = [...block.matchAll(/.+/g)];
  const rows = lines.map(({ 0: line, index }, number) => {
    const tag = TABLE_RULE.test(lines[number + 1]?.[0] ?? "") ? "th" : "td";
    const cell = ({ 0: content, index: offset }) =>
      el(
        tag,
        { class: content.trim().length <= UNBROKEN_CHARS && "short" },
        marker.inline(start + index + offset, content),
      );
    return !TABLE_RULE.test(line) && el("tr", {}, [...line.matchAll(CELL)].map(cell));
  });
  return el("table", {}, rows);
}

/** Turns the stretch of the text that begins at `start` into nodes. */
class Marker {
  constructor(text, ranges) {
    this.text = text;
    this.ranges = ranges;
  }

  literal(start, stretch) {
    const end = start + stretch.length;
    const nodes = [];
    let position = start;
    for (const [from, to] of this.ranges.filter(([from, to]) => stretch.trim() && from < end && to > start)) {
      const [first, last] = [Math.max(from, start), Math.min(to, end)];
      nodes.push(this.text.slice(position, first), el("mark", {}, this.text.slice(first, last)));
      position = last;
    }
    return [...nodes, this.text.slice(position, end)];
  }

  inline(start, stretch) {
    const nodes = [];
    let position = 0;
    for (const { 0: span, index, groups, indices } of stretch.matchAll(INLINE)) {
      const [tag, content] = Object.entries(groups).find(([, found]) => found);
      const inner = this.literal(start + indices.groups[tag][0], content);
      const element = tag === "a" ? webLink(groups.href, inner) : el(tag, {}, inner);
      nodes.push(...this.literal(start + position, stretch.slice(position, index)), element);
      position = index + span.length;
    }
    return [...nodes, ...this.literal(start + position, stretch.slice(position))];
  }
}
