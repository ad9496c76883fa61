// One answer: waiting, streaming, and then complete, stopped or failed.

import { button, copyButton, dateRange, loading, seal, warning } from "../common/controls.js";
import { el, fill } from "../common/dom.js";
import { icon } from "../common/icons.js";
import { t } from "../common/strings.js";
import { Claims } from "./claims.js";
import { Feedback } from "./feedback.js";
import { citedCards, relatedCards, titleOf } from "./references.js";

const MARKER = /\[(\d+)\]/;
const STATUS_ICONS = {
  answered: "grounded",
  clarify: "question",
  refused: "refused",
  ungrounded: "chat",
  stopped: "stop",
};

export class Answer {
  #references = [];
  #claims = null;

  /** `host` has `api`, `onCite(reference)` and `failure(error)`. */
  constructor(host, onRetry) {
    this.host = host;
    this.retry = button("text-button.retry", onRetry, icon("retry"), t.retry);
    this.heading = el("header", {}, loading(t.thinking));
    this.prose = el("div.prose", { onclick: ({ target }) => target.dataset.cite && this.#cite(target) });
    this.body = el("div.answer-body", {}, this.heading, this.prose);
    this.element = el("article.answer", { "aria-busy": "true", tabindex: -1 }, seal(), this.body);
  }

  /** Only some deltas bring the rendered answer. The text of the others is added as it is, until the next one does. */
  extend({ text, html, references }) {
    this.#references = references ?? this.#references;
    if (html !== undefined) {
      // The service has sanitised this HTML. No other text is ever parsed as markup.
      this.prose.innerHTML = html;
      return;
    }
    let end = this.prose;
    while (end.lastElementChild?.matches("p, ul, ol, li, blockquote, pre, pre > code, h1, h2, h3, h4")) {
      end = end.lastElementChild;
    }
    // The answer may be stopped before it is rendered again, and its markers must work then too.
    const pieces = end.closest("pre") ? [text] : text.split(MARKER);
    end.append(...pieces.map((piece, n) => (n % 2 ? el("button", { "data-cite": piece }, `[${piece}]`) : piece)));
  }

  /** `message` is an answer as a session stores it. */
  finish(message) {
    const { id, status, content, html, related, claims, finish_reason: reason } = message;
    const { onCite } = this.host;
    const references = message.references.map((reference) => ({ ...reference, quote: wordsUsed(reference, message) }));
    const feedback = new Feedback(this.host, id, message.feedback);
    this.extend({ html, references });
    if (claims?.length) this.#claims = new Claims(this.prose, claims, references, onCite);
    this.#end(status);
    this.prose.before(dateRange(message.date_range) ?? "");
    this.#append(
      this.#claims?.element,
      t[`finish_${reason}`] && warning(t[`finish_${reason}`]),
      citedCards(references, onCite),
      relatedCards(related ?? [], onCite),
      el("footer", {}, copyButton(content), feedback.thumbs, this.retry, cost(message)),
      feedback.element,
    );
  }

  /** Without an error, the reader stopped it. */
  breakOff(error) {
    this.#end(error ? "failed" : "stopped");
    const cards = citedCards(this.#references, this.host.onCite);
    this.#append(cards, error && this.host.failure(error), el("footer", {}, this.retry));
  }

  #append(...parts) {
    this.body.append(...parts.filter(Boolean));
  }

  #end(status) {
    this.element.dataset.status = status;
    this.element.removeAttribute("aria-busy");
    fill(this.heading, status in STATUS_ICONS && [icon(STATUS_ICONS[status]), t[status]]);
    for (const marker of this.prose.querySelectorAll("[data-cite]")) {
      const reference = this.#referenceOf(marker);
      if (reference) marker.ariaLabel = t.citation(reference.index, titleOf(reference));
      else marker.replaceWith(marker.textContent);
    }
    for (const code of this.prose.querySelectorAll("pre > code")) {
      const name = el("span", {}, code.className.replace("language-", ""));
      code.before(el("div.code-bar", {}, name, copyButton(code.textContent)));
    }
    for (const scrolling of this.prose.querySelectorAll("pre > code, table")) scrolling.tabIndex = 0;
  }

  #referenceOf(marker) {
    return this.#references.find(({ index }) => index === Number(marker.dataset.cite));
  }

  #cite(marker) {
    const reference = this.#referenceOf(marker);
    if (reference) this.host.onCite(this.#claims?.target(marker, reference) ?? reference);
  }
}

/** A reference may hold a whole section. Of that, the opened source marks what the answer drew on. */
function wordsUsed({ index, snippet }, { model, content, claims }) {
  if (model === "extractive") return content.replace(/\*\*|\[\d+\]/g, "");
  const quotes = (claims ?? []).filter(({ citations }) => citations.includes(index)).map(({ quote }) => quote);
  const inOrder = (a, b) => snippet.indexOf(a) - snippet.indexOf(b);
  return [...new Set(quotes)].filter(Boolean).sort(inOrder).join("\n");
}

function cost({ status, model, token_usage: usage }) {
  const author = ["extractive", "curated"].includes(model) ? status === "answered" && t[model] : model;
  const tokens = `${usage.estimated ? "≈ " : ""}${t.tokens(usage.total_tokens)}`;
  const title = t.tokenSplit(usage.prompt_tokens, usage.completion_tokens);
  return el("span.cost", { title }, [author, tokens].filter(Boolean).join(" · "));
}
