// A whole source, shown from around the cited passage outwards.

import { button } from "../../common/controls.js";
import { el, replace } from "../../common/dom.js";
import { blocksOf, isMarkdown, passage } from "../../common/passages.js";
import { findPassage, locatePassage } from "./matching.js";
import { said } from "../parts/parts.js";
import { t } from "../parts/strings.js";

const BLOCKS_AT_ONCE = 150;

/** `found` is false where `target` names a passage that the source does not hold. */
export function sourceText(source, target) {
  const { blocks, cited } = source.messages ? conversation(source.messages, target) : prose(source.text ?? "", target);
  const centre = Math.max(cited, 0);
  const [start, end] = [Math.max(centre - BLOCKS_AT_ONCE, 0), centre + BLOCKS_AT_ONCE];
  const element = el("div.passage", {}, earlier(blocks, start), build(blocks, start, end), later(blocks, end));
  return { element, found: cited >= 0 || !target.snippet };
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
  const ranges = locatePassage(text, target.snippet ?? "", target.page);
  const blocks = blocksOf(text, { ranges, markdown: isMarkdown(target) });
  return { blocks, cited: ranges.length ? blocks.findIndex(({ end }) => end > ranges[0][0]) : -1 };
}

function conversation(messages, { snippet = "", message_ids: ids = [] }) {
  const show = ({ id, role, content }) => {
    const isCited = ids.includes(id);
    const element = said(role, passage(content, { ranges: isCited ? quoted(content, snippet) : [] }));
    element.toggleAttribute("data-cited", isCited);
    return element;
  };
  return {
    blocks: messages.map((message) => ({ make: () => show(message) })),
    cited: messages.findIndex(({ id }) => ids.includes(id)),
  };
}

/** A turn's snippet may span several messages. */
function quoted(content, snippet) {
  return snippet.includes(content.trim()) ? [[0, content.length]] : findPassage(content, snippet);
}
