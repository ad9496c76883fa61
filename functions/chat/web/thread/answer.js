// One answer: waiting, streaming, and then complete, stopped or failed.

import { button, copyButton, dateRange, loading, note, seal, warning } from "../common/controls.js";
import { el, fill } from "../common/dom.js";
import { icon } from "../common/icons.js";
import { t } from "../common/strings.js";
import { Claims, withFlags } from "./claims.js";
import { Feedback } from "./feedback.js";
import { citedPictures } from "./pictures.js";
import { citedCards, relatedCards, titleOf } from "./references.js";
import { Steps } from "./steps.js";

const MARKER = /\[(\d+)\]/;
const STATUS_ICONS = {
  answered: "grounded",
  closest: "search",
  clarify: "question",
  refused: "refused",
  ungrounded: "chat",
  stopped: "stop",
  withheld: "lock",
};

export class Answer {
  #references = [];
  #claims = null;
  #steps = new Steps();
  #setback = el("div");
  isWhole = false;

  /** `host` has `api`, `onCite(reference)` and `failure(error)`. */
  constructor(host, onRetry) {
    this.host = host;
    this.retry = button("text-button.retry", onRetry, icon("retry"), t.retry);
    this.heading = el("header", {}, loading(t.thinking));
    this.prose = el("div.prose", { onclick: ({ target }) => target.dataset.cite && this.#cite(target) });
    this.body = el("div.answer-body", {}, this.heading, this.#steps.element, this.prose);
    this.element = el("article.answer", { "aria-busy": "true", tabindex: -1 }, seal(), this.body);
  }

  get isCited() {
    return this.#references.length > 0;
  }

  /** What was written before a step was the model thinking aloud. */
  step(step) {
    this.#steps.add(step);
    this.extend({ html: "", restart: true });
  }

  /**
   * Only some deltas bring the rendered answer. The text of the others is added as it is, until the next one does.
   * @param {{text?: string, html?: string, references?: object[], restart?: boolean}} delta
   */
  extend({ text, html, references, restart }) {
    this.#references = references ?? (restart ? [] : this.#references);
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
  restore(message) {
    if (message.withheld) {
      this.#end("withheld");
      this.#append(note(t.withheldWhy));
    } else if (message.error) {
      this.extend(message);
      this.breakOff(message.error.code === "cancelled" ? null : message.error, message.steps);
      this.markClaims(message.claims);
    } else {
      this.finish(message);
    }
  }

  finish(message) {
    const { id, status, model, content, html, related, claims, steps, finish_reason: reason } = message;
    const { onCite } = this.host;
    const references = message.references.map((reference) => ({ ...reference, quote: wordsUsed(reference, message) }));
    const feedback = new Feedback(this.host, id, message.feedback);
    this.isWhole = true;
    this.extend({ html, references });
    this.#steps.fold(steps);
    this.#end(status, status === "answered" && model === "extractive" ? "closest" : status);
    this.markClaims(claims);
    this.prose.before(dateRange(message.date_range) ?? "");
    this.#append(
      t[`finish_${reason}`] && warning(t[`finish_${reason}`]),
      citedPictures(this.host.api, references),
      citedCards(references, onCite),
      relatedCards(related ?? [], onCite),
      this.#setback,
      el("footer", {}, copyButton(withFlags(content, claims)), feedback.thumbs, this.retry, cost(message)),
      feedback.element,
    );
  }

  /** Without an error, the reader stopped it. */
  breakOff(error, steps) {
    this.#steps.fold(steps);
    this.#end(error ? "failed" : "stopped");
    const cards = citedCards(this.#references, this.host.onCite);
    this.#append(cards, error && this.host.failure(error), el("footer", {}, this.retry));
  }

  /** Takes the place of a new try that was stopped, or failed with `error`. */
  reinstate(attempt, error) {
    const hadFocus = attempt.element.matches(":focus-within");
    fill(this.#setback, note(t.earlierKept), error && this.host.failure(error));
    attempt.element.replaceWith(this.element);
    if (hadFocus) this.element.focus({ preventScroll: true });
  }

  markClaims(claims) {
    if (!claims?.length) return;
    this.#claims = new Claims(this.prose, claims, this.#references, this.host.onCite);
    this.prose.after(this.#claims.element);
  }

  #append(...parts) {
    this.body.append(...parts.filter(Boolean));
  }

  #end(status, label = status) {
    this.element.dataset.status = status;
    this.heading.dataset.label = label;
    this.element.removeAttribute("aria-busy");
    fill(this.heading, label in STATUS_ICONS && [icon(STATUS_ICONS[label]), t[label]]);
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
