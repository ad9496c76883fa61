// The search view and its result cards.

import { button, dateRange, note, origin } from "../../common/controls.js";
import { el } from "../../common/dom.js";
import { icon } from "../../common/icons.js";
import { timezone } from "../../common/language.js";
import { findPassage } from "../../common/matching.js";
import { isMarkdown, passage } from "../../common/passages.js";
import { setViewState, viewState } from "../parts/address.js";
import { emptyState, heading, load, said, sheet } from "../parts/parts.js";
import { Picker } from "../picker/picker.js";
import { t } from "./strings.js";

const RESULTS = 10;
const CHARS_IN_VIEW = 200;
const STRATEGIES = ["hybrid", "turn", "message"];

export class SearchView {
  /** The request that the cards are for, in JSON. */
  #shown = null;

  constructor({ api, selection, viewer }) {
    this.api = api;
    this.selection = selection;
    this.viewer = viewer;
    this.field = el("input", {
      type: "search",
      placeholder: t.searchPlaceholder,
      "aria-label": t.searchPlaceholder,
    });
    const options = STRATEGIES.map((value) => el("option", { value }, t[`strategy_${value}`]));
    this.strategy = el(
      "select",
      { "aria-label": t.strategy, title: t.strategy, onchange: () => this.#submit() },
      options,
    );
    this.results = el("div.results", {});
    const onsubmit = (event) => {
      event.preventDefault();
      this.#submit();
    };
    const submit = el("button.button.primary", {}, t.search);
    const form = el("form.search-form", { role: "search", onsubmit }, this.field, this.strategy, submit);
    const picker = new Picker(selection, t.allKnowledge);
    this.element = sheet(heading(t.search), el("div.desk", {}, form, picker.element), this.results);
    selection.addEventListener("change", () => this.element.isConnected && this.#follow());
  }

  show() {
    const { q = "", strategy } = viewState();
    this.field.value = q;
    this.strategy.value = STRATEGIES.includes(strategy) ? strategy : STRATEGIES[0];
    this.field.focus();
    this.#follow();
  }

  #submit() {
    const strategy = this.strategy.value === STRATEGIES[0] ? "" : this.strategy.value;
    setViewState({ q: this.field.value.trim(), strategy }, { step: true });
    this.#shown = null;
    this.#follow();
  }

  /** Shows the results for the address and the selected bases. */
  #follow() {
    const { chosen } = this.selection;
    const request = {
      query: viewState().q?.trim(),
      knowledge: chosen.length ? chosen : undefined,
      strategy: this.strategy.value,
      top_k: RESULTS,
      timezone: timezone(),
    };
    if (this.#shown === JSON.stringify(request)) return;
    this.#shown = JSON.stringify(request);
    const start = emptyState("search", t.searchStart, t.searchHelp);
    load(this.results, async () => (request.query ? this.#found(await this.api.post("search", request)) : start));
  }

  #found({ results, weak, date_range: range }) {
    if (!results.length) return [dateRange(range), emptyState("search", t.noResults, t.noResultsHelp)];
    const cards = results.map((hit) => this.#card(hit));
    if (!weak) return [dateRange(range), el("p.count", { role: "status" }, t.resultCount(cards.length)), cards];
    return [
      dateRange(range),
      el("div", { role: "status" }, emptyState("search", t.noGoodResults, t.noResultsHelp)),
      el("details.weak", {}, el("summary", {}, t.weakResults(cards.length)), el("div.results", {}, cards)),
    ];
  }

  #card(hit) {
    const isChunk = hit.kind === "chunk";
    const open = () => this.viewer.open({ ...hit, snippet: hit.text });
    const score = el("span.score", {}, t.score(hit.score.toFixed(2)));
    const about = `${t[`kind_${hit.kind}`]} · ${origin({ ...hit, project: hit.project && t.project(hit.project) })}`;
    return el(
      "article.result",
      { "data-kind": hit.kind },
      el("header", {}, icon(isChunk ? "document" : "chat"), el("h2", {}, hit.title || hit.source_id), score),
      contents(hit),
      hit.copies?.length > 0 && note(t.copiedIn(hit.copies.map((copy) => copyName(copy, hit)))),
      el(
        "footer",
        {},
        el("span", {}, about),
        button("text-button", open, isChunk ? t.openDocument : t.openConversation),
      ),
    );
  }
}

/** By its id, since the versions of a file share their title. */
function copyName({ knowledge, source_id: id }, hit) {
  return knowledge === hit.knowledge ? id : `${knowledge} / ${id}`;
}

function contents(hit) {
  if (hit.kind === "chunk") return passage(hit.text, { markdown: isMarkdown(hit) });
  const sides = hit.kind === "turn" ? { user: hit.user_message, assistant: hit.ai_message } : { [hit.role]: hit.text };
  return Object.entries(sides).map(([role, words]) => Boolean(words) && said(role, matched(words, hit.passage)));
}

/** A message too long for its card is shown from the part that matched. */
function matched(words, part) {
  const ranges = words.length > CHARS_IN_VIEW && part ? findPassage(words, part) : [];
  const start = ranges[0]?.[0] ?? 0;
  const lead = start ? "… " : "";
  const shifted = ranges.map((range) => range.map((offset) => offset - start + lead.length));
  return passage(lead + words.slice(start), { ranges: shifted });
}
