// One answer: waiting, streaming, and then complete, stopped or failed.

import { button, copyButton, failure, loading, origin, seal } from "../common/controls.js";
import { el, fill } from "../common/dom.js";
import { icon } from "../common/icons.js";
import { t } from "../common/strings.js";

const STATUS_ICONS = {
  answered: "grounded",
  clarify: "question",
  refused: "refused",
  ungrounded: "chat",
  stopped: "stop",
};

export class Answer {
  constructor({ onCite, onRetry }) {
    this.onCite = onCite;
    this.retry = button("text-button.retry", onRetry, icon("retry"), t.retry);
    this.heading = el("header", {}, loading(t.thinking));
    this.prose = el("div.prose");
    this.body = el("div.answer-body", {}, this.heading, this.prose);
    this.element = el("article.answer", { "aria-busy": "true" }, seal(), this.body);
  }

  /** Only some deltas bring the rendered answer. The text of the others is added as it is, until the next one does. */
  extend({ text, html }) {
    if (html !== undefined) return this.#show(html);
    let end = this.prose;
    while (end.lastElementChild?.matches("p, ul, ol, li, blockquote, pre, pre > code, h1, h2, h3, h4")) {
      end = end.lastElementChild;
    }
    end.append(text);
  }

  finish({ status, text, html, references, usage, model }) {
    this.#show(html);
    this.#end(status, references);
    const cards = references.map((reference) => el("li", {}, this.#card(reference)));
    if (cards.length) this.body.append(el("ol.references", { "aria-label": t.sources }, cards));
    this.body.append(el("footer", {}, copyButton(text), this.retry, cost(status, model, usage)));
  }

  /** Without an error, the reader stopped it. */
  breakOff(error) {
    this.#end(error ? "failed" : "stopped", []);
    if (error) this.body.append(failure(error));
    this.body.append(el("footer", {}, this.retry));
  }

  #show(html) {
    // The service has sanitised this HTML. No other text is ever parsed as markup.
    this.prose.innerHTML = html;
  }

  #end(status, references) {
    this.element.dataset.status = status;
    this.element.removeAttribute("aria-busy");
    fill(this.heading, status in STATUS_ICONS && [icon(STATUS_ICONS[status]), t[status]]);
    for (const marker of this.prose.querySelectorAll("[data-cite]")) {
      const reference = references.find(({ index }) => index === Number(marker.dataset.cite));
      if (reference) this.#link(marker, reference);
      else marker.replaceWith(marker.textContent);
    }
    for (const code of this.prose.querySelectorAll("pre > code")) {
      const name = el("span", {}, code.className.replace("language-", ""));
      code.tabIndex = 0;
      code.before(el("div.code-bar", {}, name, copyButton(code.textContent)));
    }
  }

  #link(marker, reference) {
    marker.title = reference.title;
    marker.setAttribute("aria-label", t.citation(reference.index, reference.title));
    marker.addEventListener("click", () => this.onCite(reference));
  }

  #card(reference) {
    return button(
      "reference",
      () => this.onCite(reference),
      el("span.reference-index", {}, reference.index),
      el("span.reference-title", {}, reference.title || reference.source_id),
      el("span.reference-origin", {}, origin(reference)),
    );
  }
}

function cost(status, model, usage) {
  const author = model === "extractive" ? status === "answered" && t.extractive : model;
  const tokens = `${usage.estimated ? "≈ " : ""}${t.tokens(usage.total_tokens)}`;
  const title = t.tokenSplit(usage.prompt_tokens, usage.completion_tokens);
  return el("span.cost", { title }, [author, tokens].filter(Boolean).join(" · "));
}
