// A source as a run of blocks, with the cited passage marked. A source can be a whole book, so blocks are made on demand.

import { button } from "../common/controls.js";
import { el } from "../common/dom.js";
import { findPassage, pageStart } from "./passage.js";
import { t } from "./strings.js";

const BLOCKS_AT_ONCE = 150;
const LINE = /[^\n\f]{1,4000}|\f/gu;
const HEADING = /^#{1,6} /;

/** `found` is false where `target` names a passage that the source does not hold. */
export function sourceText(source, target) {
  const { blocks, cited } = source.messages?.length ? conversation(source.messages, target) : prose(source, target);
  const centre = Math.max(cited, 0);
  const [start, end] = [Math.max(centre - BLOCKS_AT_ONCE, 0), centre + BLOCKS_AT_ONCE];
  const element = el("div.source-text", {}, earlier(blocks, start), build(blocks, start, end), later(blocks, end));
  return { element, found: cited >= 0 || !target.snippet };
}

function build(blocks, start, end) {
  return blocks.slice(start, end).map((make) => make());
}

function earlier(blocks, end) {
  const start = Math.max(end - BLOCKS_AT_ONCE, 0);
  const expand = ({ currentTarget }) => currentTarget.replaceWith(earlier(blocks, start), ...build(blocks, start, end));
  return end > 0 ? button("button", expand, t.earlier) : "";
}

function later(blocks, start) {
  const end = start + BLOCKS_AT_ONCE;
  const expand = ({ currentTarget }) => currentTarget.replaceWith(...build(blocks, start, end), later(blocks, end));
  return start < blocks.length ? button("button", expand, t.later) : "";
}

function prose({ text: stored }, { snippet = "", page }) {
  const text = stored ?? "";
  const ranges = findPassage(text, snippet, pageStart(text, page));
  const lines = [...text.matchAll(LINE)];
  let pageNumber = 1;
  const blocks = lines.map(({ 0: line, index }) => {
    if (line === "\f") {
      const label = t.page(++pageNumber);
      return () => el("p.page-break", {}, label);
    }
    const hashes = line.match(HEADING)?.[0].length ?? 0;
    const opensParagraph = text[index - 2] === "\n";
    const selector = hashes ? "h3" : opensParagraph ? "p.opening" : "p";
    return () => el(selector, {}, marked(text, index + hashes, index + line.length, ranges));
  });
  return { blocks, cited: lines.findIndex(({ 0: line, index }) => index + line.length > ranges[0]?.[0]) };
}

function conversation(messages, { snippet = "", message_ids: ids = [] }) {
  const cited = messages.filter(({ id }) => ids.includes(id));
  const blocks = messages.map((message) => () => {
    const { role, content } = message;
    const isCited = cited.includes(message);
    const ranges = isCited ? quoted(content, snippet) : [];
    const words = el("p", {}, marked(content, 0, content.length, ranges));
    return el("div.said", { "data-role": role, "data-cited": isCited }, el("b", {}, t[`role_${role}`]), words);
  });
  return { blocks, cited: messages.indexOf(cited[0]) };
}

/** A turn's snippet spans several messages, with a label before each. */
function quoted(content, snippet) {
  return snippet.includes(content.trim()) ? [[0, content.length]] : findPassage(content, snippet);
}

function marked(text, start, end, ranges) {
  const parts = [];
  let position = start;
  for (const [from, to] of ranges.filter(([from, to]) => from < end && to > start)) {
    const [first, last] = [Math.max(from, start), Math.min(to, end)];
    parts.push(text.slice(position, first), el("mark", {}, text.slice(first, last)));
    position = last;
  }
  return [...parts, text.slice(position, end)];
}
