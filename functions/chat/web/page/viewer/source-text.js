// A whole source, shown from around the cited passage outwards.

import { button } from "../../common/controls.js";
import { el, replace } from "../../common/dom.js";
import { time } from "../../common/language.js";
import { blocksOf, isMarkdown, passage } from "../../common/passages.js";
import { findPassage, locatePassage } from "../../common/matching.js";
import { said } from "../parts/parts.js";
import { t } from "../parts/strings.js";

const BLOCKS_AT_ONCE = 150;

/** `found` is false where `target` names a passage that the source does not hold. */
export function sourceText(source, target) {
  const { blocks, cited } = source.messages
    ? conversation(source.messages, target)
    : prose(source.text ?? "", { ...target, syntax: source.syntax });
  const centre = Math.max(cited, 0);
  const [start, end] = [Math.max(centre - BLOCKS_AT_ONCE, 0), centre + BLOCKS_AT_ONCE];
  const element = el("div.passage", {}, earlier(blocks, start), build(blocks, start, end), later(blocks, end));
  const isWholeChat = Boolean(source.messages) && !target.message_ids?.length && target.turn_index == null;
  return { element, found: cited >= 0 || !target.snippet || isWholeChat };
}

function build(blocks, start, end) {
  return blocks.slice(start, end).map(({ make }) => make());
}

function earlier(blocks, end) {
  const start = Math.max(end - BLOCKS_AT_ONCE, 0);
  const expand = ({ currentTarget }) => replace(currentTarget, earlier(blocks, start), ...build(blocks, start, end));
  return end > 0 ? button("button", expand, t.earlier) : "";
}

function later(blocks, start) {
  const end = start + BLOCKS_AT_ONCE;
  const expand = ({ currentTarget }) => replace(currentTarget, ...build(blocks, start, end), later(blocks, end));
  return start < blocks.length ? button("button", expand, t.later) : "";
}

function prose(text, target) {
  const cited = locatePassage(text, target.snippet ?? "", target.page, target.section);
  const quote = cited.length
    ? findPassage(text, target.quote ?? "", cited[0][0]).filter(([start]) => start < cited.at(-1)[1])
    : [];
  const ranges = quote.length ? quote : cited;
  const blocks = blocksOf(text, { ranges, markdown: isMarkdown(target) });
  return { blocks, cited: ranges.length ? blocks.findIndex(({ end }) => end > ranges[0][0]) : -1 };
}

/** The cited messages stand out. In them, the quote or the part that matched is marked, or else all that is cited. */
function conversation(messages, { snippet = "", quote, passage: matched, message_ids: ids = [], turn_index: turn }) {
  const cited = messages.filter(({ id, turn_index: index }) => (ids.length ? ids.includes(id) : index === turn));
  const marks = (words) => new Map(cited.map((message) => [message, quoted(message.content, words)]));
  const hasRanges = (found) => [...found.values()].some((ranges) => ranges.length);
  const ranges = [quote, matched].filter(Boolean).map(marks).find(hasRanges) ?? marks(snippet);
  const show = (message) => {
    const element = said(message.role, passage(message.content, { ranges: ranges.get(message) }));
    element.toggleAttribute("data-cited", ranges.has(message));
    if (message.created_at) element.append(el("time", {}, time(message.created_at)));
    return element;
  };
  return { blocks: messages.map((message) => ({ make: () => show(message) })), cited: messages.indexOf(cited[0]) };
}

/** A turn's snippet may span several messages. */
function quoted(content, snippet) {
  return snippet.includes(content.trim()) ? [[0, content.length]] : findPassage(content, snippet);
}
