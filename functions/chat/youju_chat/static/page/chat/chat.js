// The chat view.

import { Composer } from "../../thread/composer.js";
import { button, failure, note, seal, warning } from "../../common/controls.js";
import { el } from "../../common/dom.js";
import { headline } from "../../common/failures.js";
import { icon } from "../../common/icons.js";
import { inBrowser, ownInTab, setOwner } from "../../common/storage.js";
import { Thread } from "../../thread/thread.js";
import { addressOf } from "../parts/address.js";
import { Picker } from "../picker/picker.js";
import { Mention } from "./mention.js";
import { t } from "./strings.js";

const MAX_SUGGESTIONS = 6;

export class ChatView {
  /** A thread that is being answered goes on while another is shown. */
  #busy = new Set();

  constructor({ api, config, selection, sessions, viewer }) {
    Object.assign(this, { config, selection, sessions });
    setOwner(config.caller.id ?? config.caller.name);
    this.picker = new Picker(selection, t.noKnowledge);
    this.model = config.models.length > 1 ? modelChoice(config.models) : null;
    this.firstUpload = el("a.button", { href: addressOf("library") }, icon("upload"), t.firstUpload);
    this.advice = note(t.needsKnowledge);
    this.plainChat = warning(
      t.plainChat,
      button("link", () => selection.chooseAll(), t.useAll),
    );
    this.gone = note(headline({ code: "session_not_found" }));
    this.composer = new Composer({
      draft: ownInTab("draft"),
      placeholder: t.placeholder,
      onSend: (question) => this.#ask(question),
      onStop: () => this.thread.stop(),
    });
    this.mention = new Mention(api, selection, this.composer, () => {
      this.#syncAddress();
      this.#advise();
    });
    this.mention.hold(history.state?.held);
    if (this.model) this.composer.action.before(this.model);
    const refresh = () => selection.refresh().catch(() => {});
    this.host = {
      api,
      failure,
      composer: this.composer,
      welcome: this.#welcome(),
      request: () => ({ knowledge: selection.chosen, model: this.model?.value, ...this.mention.fields }),
      onCite: (reference) => viewer.open(reference),
      onSession: (thread, question) => this.#record(thread, question),
      // A base may have been deleted, or closed to this reader.
      onFailure: ({ code }) => ["knowledge_not_found", "forbidden"].includes(code) && refresh(),
      onGone: (id) => this.#forget(id),
      onBusy: (thread) => this.#track(thread),
    };
    this.thread = new Thread(this.host);
    const desk = el("div.desk", {}, this.picker.element, this.mention.element, this.composer.element);
    this.element = el(
      "div.chat",
      {},
      el("h1.unseen", {}, t.chat),
      this.thread.element,
      el("div.column", {}, this.advice, this.plainChat, desk),
    );

    selection.addEventListener("change", () => this.#advise());
    document.addEventListener("visibilitychange", () => document.hidden || refresh());
    sessions.addEventListener("delete", ({ detail: id }) => {
      this.#running(id)?.stop();
      if (id === this.thread.sessionId) this.reset();
    });
    this.#advise();
  }

  get address() {
    return addressOf("chat", this.thread.sessionId);
  }

  async show(sessionId) {
    this.gone.hidden = true;
    this.composer.focus();
    if (!sessionId) {
      if (this.thread.sessionId) this.reset();
    } else if (sessionId === this.thread.sessionId) {
      this.thread.scrollToEnd();
      this.#syncAddress();
    } else {
      await this.#reopen(sessionId);
    }
  }

  reset() {
    this.mention.hold(null);
    this.#switchTo(new Thread(this.host));
    this.composer.focus();
  }

  /** A chat gets back its bases, unless a reload or Back returns to it: then the address has the latest choice. */
  async #reopen(sessionId) {
    const returned = history.state?.chat === sessionId;
    this.mention.hold(returned ? history.state.held : null);
    const thread = this.#running(sessionId) ?? new Thread(this.host, sessionId);
    this.#switchTo(thread);
    if (!thread.busy) await thread.restore();
    if (thread !== this.thread || returned || !thread.request?.knowledge) return;
    const { knowledge, filter } = thread.request;
    if (filter?.source_id) this.mention.hold({ knowledge: knowledge[0], id: filter.source_id });
    this.selection.choose(knowledge);
    this.#syncAddress();
  }

  #switchTo(thread) {
    this.thread.replaceWith(thread);
    this.thread = thread;
    this.composer.busy = thread.busy;
    thread.scrollToEnd();
    this.#syncAddress();
    this.#advise();
  }

  #running(sessionId) {
    return [...this.#busy].find((thread) => thread.sessionId === sessionId);
  }

  #track(thread) {
    if (thread.busy) this.#busy.add(thread);
    else this.#busy.delete(thread);
    this.composer.busy = this.thread.busy;
  }

  #forget(sessionId) {
    this.gone.hidden = false;
    this.sessions.forget(sessionId);
    this.#syncAddress();
  }

  #ask(question) {
    if (this.#canAnswer()) return this.thread.ask(question);
    this.advice.role = "alert";
    this.advice.classList.add("urgent");
    this.picker.add.focus();
    return false;
  }

  #canAnswer() {
    return this.config.llm || this.#hasKnowledge();
  }

  #hasKnowledge() {
    return this.selection.chosen.length > 0 || this.mention.held !== null;
  }

  #advise() {
    this.advice.hidden = this.#canAnswer();
    this.advice.classList.remove("urgent");
    this.plainChat.hidden = !this.config.llm || this.#hasKnowledge() || !this.selection.bases.length;
    this.firstUpload.hidden = this.selection.bases.length > 0 || this.config.caller.role !== "admin";
  }

  #record({ sessionId }, question) {
    this.sessions.raise(sessionId, question);
    this.#syncAddress();
  }

  #syncAddress() {
    this.sessions.mark(this.thread.sessionId);
    const state = { chat: this.thread.sessionId, held: this.mention.held };
    if (this.element.isConnected) history.replaceState(state, "", this.address);
  }

  #welcome() {
    const questions = new URLSearchParams(location.search).getAll("suggest").filter((text) => text.trim());
    const suggestion = (text) => button("suggestion", () => this.#ask(text), el("span", {}, text), icon("send"));
    const suggestions = questions.slice(0, MAX_SUGGESTIONS).map(suggestion);
    return el(
      "div.welcome.column",
      {},
      seal(),
      el("h2", {}, t.welcome),
      el("p", {}, t.welcomeHelp),
      suggestions.length > 0 && el("div.suggestions", { role: "group", "aria-label": t.suggestions }, suggestions),
      this.firstUpload,
      this.gone,
    );
  }
}

function modelChoice(models) {
  const chosen = inBrowser("model");
  const options = models.map((model) => el("option", { value: model, selected: model === chosen.value }, model));
  return el("select", { "aria-label": t.model, onchange: ({ target }) => (chosen.value = target.value) }, options);
}
