// The widget's chat window.

import { Api, SERVICE } from "../common/api.js";
import { Attachments } from "../thread/attachments.js";
import { Composer } from "../thread/composer.js";
import { failureBox, iconButton, origin, originalLink, seal, waitNotice } from "../common/controls.js";
import { el, fill, isComposing } from "../common/dom.js";
import { headline } from "../common/failures.js";
import { chooseLanguage, language, translated } from "../common/language.js";
import { quotation } from "../common/passages.js";
import { inBrowser, inTab } from "../common/storage.js";
import { chatStrings } from "../common/strings.js";
import { threadStyles } from "../thread/styles.js";
import { passagePicture } from "../thread/pictures.js";
import { titleOf } from "../thread/references.js";
import { suggestions } from "../thread/suggestions.js";
import { Thread } from "../thread/thread.js";
import styles from "./panel.css" with { type: "css" };

const t = translated({
  ...chatStrings,
  title: ["在线问答", "Ask us"],
  greeting: ["有什么想了解的？", "What would you like to know?"],
  promise: ["回答来自我们的资料，并注明出处。", "Answers come from our documents, and say which."],
  unavailable: ["暂时无法回答，请稍后再试", "We cannot answer right now. Please try again later"],
  closed: ["在线问答已停用，请通过其他方式联系我们", "This chat is not in service. Please contact us another way"],
});

const TOLD_AS_THEY_ARE = ["network", "interrupted", "too_large", "rate_limited", "overloaded", "budget_exceeded"];
const LASTING_FAULTS = ["unauthorized", "forbidden", "knowledge_not_found", "assistant_not_found"];

const fullScreen = matchMedia("(width <= 520px), (height <= 480px)");

/** `options` is the script tag's live `dataset`, so a site that changes product without a page load can update it. */
export function createPanel({ root, bubble, language: wanted, options }) {
  chooseLanguage(wanted);
  root.adoptedStyleSheets.push(...threadStyles, styles);
  const panel = new Panel(bubble, options);
  root.append(panel.element);
  return panel;
}

class Panel {
  /** Where the window covers the site, it adds a step to the history, so that Back closes it. */
  #inHistory = false;

  constructor(bubble, options) {
    this.bubble = bubble;
    // A session belongs to its key and its assistant. A tab keeps its own, and a new tab goes on with the latest.
    const key = [options.key?.slice(-8), options.assistant].filter(Boolean).join(" ");
    this.latest = inBrowser(`widget session ${key}`);
    this.own = inTab(`widget session ${key}`);
    this.own.value ??= { id: this.latest.value };
    this.composer = new Composer({
      draft: inTab(`widget draft ${key}`),
      onSend: (question) => this.thread.ask(question),
      onStop: () => this.thread.stop(),
    });
    this.notice = waitNotice();
    const api = new Api(options.key, { onWait: this.notice.show });
    this.host = {
      api,
      composer: this.composer,
      attachments: new Attachments(api, this.composer, inTab(`widget attachments ${key}`)),
      welcome: el("div.greeting"),
      failure: (error, retry) => failure(api, error, retry),
      request: () => pageFields(options),
      onCite: (reference) => this.#quote(reference),
      onSession: (thread) => thread === this.thread && this.#keep(thread.sessionId),
      onGone: () => this.#keep(null),
      onBusy: () => (this.composer.busy = this.thread.busy),
    };
    this.thread = new Thread(this.host, this.own.value.id);
    this.source = el("aside.quotation", { hidden: true, tabindex: -1, "aria-label": t.sources });
    this.element = this.#frame(options.title || t.title, options.theme ?? "light");
    this.#greet();
    // Without attachments and its assistant's words, the window still works.
    this.#introduce(api, options).catch(() => {});
    if (this.thread.sessionId) this.thread.restore();
    addEventListener("popstate", () => {
      if (!this.#inHistory) return;
      this.#inHistory = false;
      if (!this.element.hidden) this.toggle();
    });
  }

  toggle() {
    const opening = this.element.hidden;
    this.element.hidden = !opening;
    this.bubble.setAttribute("aria-expanded", String(opening));
    (opening ? this.element : this.bubble).focus();
    if (this.#inHistory) history.back();
    this.#inHistory = opening && fullScreen.matches;
    // The site's own state goes along, since its router may read it.
    if (this.#inHistory) history.pushState(history.state, "");
    if (!opening) return;
    this.thread.scrollToEnd();
    this.composer.focus();
  }

  async #introduce(api, options) {
    const { assistants, caller, limits } = await api.get("config");
    if (caller.may_attach) this.host.attachments.enable(this.element, limits);
    const assistant = assistants.find(({ name }) => name === (options.assistant || caller.assistant || "default"));
    if (!assistant) return;
    this.#greet(assistant);
    if (assistant.title && !options.title) this.title.textContent = this.element.ariaLabel = assistant.title;
  }

  #greet({ greeting = "", suggestions: questions = [] } = {}) {
    fill(
      this.host.welcome,
      seal(),
      el("strong", {}, t.greeting),
      el("p", {}, greeting || t.promise),
      suggestions(questions, (question) => this.thread.ask(question)),
    );
  }

  #keep(id) {
    this.latest.value = id;
    this.own.value = { id };
  }

  #frame(title, theme) {
    this.title = el("strong", {}, title);
    const heading = el(
      "header",
      { role: "none" },
      this.title,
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
      this.host.attachments.element,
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
    this.#keep(null);
    this.source.hidden = true;
    const earlier = this.thread;
    earlier.stop();
    this.thread = new Thread(this.host);
    earlier.replaceWith(this.thread);
    this.composer.busy = false;
    this.composer.focus();
  }

  async #quote(reference) {
    const words = quotation(reference);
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
      words,
      el("footer", {}, el("span", {}, origin(reference)), originalLink(reference.url)),
    );
    this.source.hidden = false;
    this.source.focus();
    this.source.querySelector("mark")?.scrollIntoView({ block: "nearest" });
    const picture = await passagePicture(this.host.api, reference);
    if (picture) words.prepend(picture);
  }

  #unquote() {
    this.source.hidden = true;
    this.citation?.focus();
  }
}

/** A visitor is told what a visitor can act on. The cause is for the site's owner, who finds it in the console. */
function failure(api, error, retry) {
  console.warn(`Youju: ${error.code}. ${error.message}`);
  if (LASTING_FAULTS.includes(error.code)) return closed();
  const box = failureBox(TOLD_AS_THEY_ARE.includes(error.code) ? headline(error) : t.unavailable, null, retry);
  if (error.code === "network") isTurnedAway(api).then((turnedAway) => turnedAway && box.replaceWith(closed()));
  return box;
}

function closed() {
  return Object.assign(failureBox(t.closed), { className: "failure lasting" });
}

/** Once no key allows this site, the browser reports the refusal as a lost connection. The script still loads then. */
async function isTurnedAway(api) {
  const probes = [api.get("config"), fetch(new URL("widget.js", SERVICE), { cache: "no-store" })];
  const [asked, loaded] = await Promise.allSettled(probes);
  return asked.reason?.code === "network" && Boolean(loaded.value?.ok);
}

function pageFields({ assistant, knowledge = "", productId, skuId }) {
  const names = knowledge.split(",").filter((name) => name.trim());
  return {
    assistant: assistant || undefined,
    knowledge: names.length ? names : undefined,
    context: { url: location.href, productId: productId || undefined, skuId: skuId || undefined },
  };
}
