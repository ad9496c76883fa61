// The search view and its result cards.

import { button, origin } from "../../common/controls.js";
import { el } from "../../common/dom.js";
import { icon } from "../../common/icons.js";
import { isMarkdown, passage } from "../../common/passages.js";
import { emptyState, heading, load, said, sheet } from "../parts/parts.js";
import { Picker } from "../picker/picker.js";
import { t } from "../parts/strings.js";

const RESULTS = 10;
const STRATEGIES = ["hybrid", "turn", "message"];

export class SearchView {
  constructor({ api, selection, viewer }) {
    Object.assign(this, { api, selection, viewer });
    this.field = el("input", {
      type: "search",
      placeholder: t.searchPlaceholder,
      "aria-label": t.searchPlaceholder,
    });
    const options = STRATEGIES.map((value) => el("option", { value }, t[`strategy_${value}`]));
    this.strategy = el(
      "select",
      { "aria-label": t.strategy, title: t.strategy, onchange: () => this.#search() },
      options,
    );
    this.results = el("div.results", {}, emptyState("search", t.searchStart, t.searchHelp));
    const onsubmit = (event) => {
      event.preventDefault();
      this.#search();
    };
    const submit = el("button.button.primary", {}, t.search);
    const form = el("form.search-form", { role: "search", onsubmit }, this.field, this.strategy, submit);
    const picker = new Picker(selection, t.allKnowledge);
    this.element = sheet(heading(t.search), el("div.desk", {}, form, picker.element), this.results);
  }

  show() {
    this.field.focus();
  }

  #search() {
    const query = this.field.value.trim();
    if (!query) return;
    const { chosen } = this.selection;
    const request = {
      query,
      knowledge: chosen.length ? chosen : undefined,
      strategy: this.strategy.value,
      top_k: RESULTS,
    };
    load(this.results, async () => {
      const { results } = await this.api.post("search", request);
      if (!results.length) return emptyState("search", t.noResults, t.noResultsHelp);
      return [
        el("p.count", { role: "status" }, t.resultCount(results.length)),
        ...results.map((hit) => this.#card(hit)),
      ];
    });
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
      el(
        "footer",
        {},
        el("span", {}, about),
        button("text-button", open, isChunk ? t.openDocument : t.openConversation),
      ),
    );
  }
}

function contents(hit) {
  if (hit.kind === "chunk") return passage(hit.text, { markdown: isMarkdown(hit) });
  const sides = hit.kind === "turn" ? { user: hit.user_message, assistant: hit.ai_message } : { [hit.role]: hit.text };
  return Object.entries(sides).map(([role, words]) => Boolean(words) && said(role, passage(words)));
}
