// The widget's chat window.

import { Api } from "../common/api.js";
import { Composer } from "../thread/composer.js";
import { failureBox, iconButton, origin, originalLink, seal, waitNotice } from "../common/controls.js";
import { el, fill, isComposing } from "../common/dom.js";
import { headline } from "../common/failures.js";
import { chooseLanguage, language, translated } from "../common/language.js";
import { quotation } from "../common/passages.js";
import { inBrowser, inTab } from "../common/storage.js";
import { chatStrings } from "../common/strings.js";
import { threadStyles } from "../thread/styles.js";
import { titleOf } from "../thread/references.js";
import { Thread } from "../thread/thread.js";
import styles from "./panel.css" with { type: "css" };

const t = translated({
  ...chatStrings,
  title: ["在线问答", "Ask us"],
  greeting: ["有什么想了解的？", "What would you like to know?"],
  promise: ["回答来自我们的资料，并注明出处。", "Answers come from our documents, and say which."],
  unavailable: ["暂时无法回答，请稍后再试", "We cannot answer right now. Please try again later"],
});

const VISITORS_FAULTS = ["network", "interrupted", "too_large", "rate_limited", "overloaded"];

/** `options` is the script tag's live `dataset`, so a site that changes product without a page load can update it. */
export function createPanel({ root, bubble, language: wanted, options }) {
  chooseLanguage(wanted);
  root.adoptedStyleSheets.push(...threadStyles, styles);
  const panel = new Panel(bubble, options);
  root.append(panel.element);
  return panel;
}

class Panel {
  constructor(bubble, options) {
    this.bubble = bubble;
    // A session belongs to the key that made it.
    this.session = inBrowser(`widget session ${options.key?.slice(-8) ?? ""}`);
    this.composer = new Composer({
      draft: inTab("widget draft"),
      onSend: (question) => this.thread.ask(question),
      onStop: () => this.thread.stop(),
    });
    this.notice = waitNotice();
    this.host = {
      api: new Api(options.key, { onWait: this.notice.show }),
      welcome: el("div.greeting", {}, seal(), el("strong", {}, t.greeting), el("p", {}, t.promise)),
      failure,
      request: () => pageFields(options),
      onCite: (reference) => this.#quote(reference),
      onSession: ({ sessionId }) => {
        this.session.value = sessionId;
        this.composer.delivered();
      },
      onGone: () => (this.session.value = null),
      onBusy: () => (this.composer.busy = this.thread.busy),
    };
    this.thread = new Thread(this.host, this.session.value);
    this.source = el("aside.quotation", { hidden: true, tabindex: -1, "aria-label": t.sources });
    this.element = this.#frame(options.title || t.title, options.theme ?? "light");
    if (this.session.value) this.thread.restore();
  }

  toggle() {
    const opening = this.element.hidden;
    this.element.hidden = !opening;
    this.bubble.setAttribute("aria-expanded", String(opening));
    (opening ? this.element : this.bubble).focus();
    if (!opening) return;
    this.thread.scrollToEnd();
    this.composer.focus();
  }

  #frame(title, theme) {
    const heading = el(
      "header",
      { role: "none" },
      el("strong", {}, title),
      iconButton("plus", t.newChat, () => this.#startOver()),
      iconButton("x", t.close, () => this.toggle()),
    );
    const attributes = { role: "dialog", "aria-label": title, lang: language(), "data-theme": theme, tabindex: -1 };
    const frame = el(
      "section.panel",
      attributes,
      heading,
      this.notice.element,
      this.thread.element,
      this.source,
      this.composer.element,
    );
    frame.hidden = true;
    frame.addEventListener("keydown", (event) => {
      if (event.key !== "Escape" || isComposing(event)) return;
      if (this.source.hidden) this.toggle();
      else this.#unquote();
    });
    // The site's keyboard shortcuts cannot see that the visitor is typing inside a shadow root.
    for (const type of ["keydown", "keypress", "keyup"])
      frame.addEventListener(type, (event) => event.stopPropagation());
    return frame;
  }

  #startOver() {
    this.session.value = null;
    this.source.hidden = true;
    const earlier = this.thread;
    earlier.stop();
    this.thread = new Thread(this.host);
    earlier.element.replaceWith(this.thread.element);
    this.composer.busy = false;
    this.composer.focus();
  }

  #quote(reference) {
    this.citation = this.element.getRootNode().activeElement;
    const title = el("strong", {}, titleOf(reference));
    fill(
      this.source,
      el(
        "header",
        {},
        title,
        iconButton("x", t.close, () => this.#unquote()),
      ),
      quotation(reference),
      el("footer", {}, el("span", {}, origin(reference)), originalLink(reference.url)),
    );
    this.source.hidden = false;
    this.source.focus();
    this.source.querySelector("mark")?.scrollIntoView({ block: "nearest" });
  }

  #unquote() {
    this.source.hidden = true;
    this.citation?.focus();
  }
}

/** A visitor is told what a visitor can act on. The cause is for the site's owner, who finds it in the console. */
function failure(error, retry) {
  console.warn(`Youju: ${error.code}. ${error.message}`);
  return failureBox(VISITORS_FAULTS.includes(error.code) ? headline(error) : t.unavailable, null, retry);
}

function pageFields({ knowledge = "", productId, skuId }) {
  const names = knowledge.split(",").filter((name) => name.trim());
  return {
    knowledge: names.length ? names : undefined,
    context: { url: location.href, productId: productId || undefined, skuId: skuId || undefined },
  };
}
