// The chat view.

import { Composer } from "../../thread/composer.js";
import { button, note, seal } from "../../common/controls.js";
import { el } from "../../common/dom.js";
import { icon } from "../../common/icons.js";
import { inTab } from "../../common/storage.js";
import { Thread } from "../../thread/thread.js";
import { addressOf } from "../parts/address.js";
import { Picker } from "../picker/picker.js";
import { t } from "../parts/strings.js";

const MAX_SUGGESTIONS = 6;

export class ChatView {
  constructor({ api, config, selection, sessions, viewer }) {
    Object.assign(this, { config, selection, sessions });
    this.picker = new Picker(selection, t.noKnowledge);
    this.model = config.models.length > 1 ? modelChoice(config.models) : null;
    this.firstUpload = el("a.button", { href: addressOf("library") }, icon("upload"), t.firstUpload);
    this.advice = note(t.needsKnowledge, el("code", {}, "YOUJU_LLM_BASE_URL, YOUJU_LLM_MODEL"));
    this.gone = note(t.error_session_not_found);
    this.composer = new Composer({
      draft: inTab("draft"),
      onSend: (question) => this.#ask(question),
      onStop: () => this.thread.stop(),
    });
    if (this.model) this.composer.action.before(this.model);
    this.thread = new Thread({
      api,
      welcome: this.#welcome(),
      request: () => ({ knowledge: selection.chosen, model: this.model?.value }),
      onCite: (reference) => viewer.open(reference),
      onSession: (id, question) => this.#record(id, question),
      onBusy: (busy) => (this.composer.busy = busy),
    });
    const desk = el("div.desk", {}, this.picker.element, this.composer.element);
    this.element = el(
      "div.chat",
      {},
      el("h1.unseen", {}, t.chat),
      this.thread.element,
      el("div.column", {}, this.advice, desk),
    );

    selection.addEventListener("change", () => this.#advise());
    sessions.addEventListener("delete", ({ detail: id }) => id === this.thread.sessionId && this.reset());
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
    } else {
      await this.#reopen(sessionId);
    }
  }

  reset() {
    this.thread.clear();
    this.#syncAddress();
    this.composer.focus();
  }

  async #reopen(sessionId) {
    this.sessions.mark(sessionId);
    const session = await this.thread.restore(sessionId);
    if (session === null) {
      this.gone.hidden = false;
      this.sessions.forget(sessionId);
      this.#syncAddress();
    }
    const knowledge = session?.messages.findLast(({ role }) => role === "user")?.request?.knowledge;
    if (knowledge) this.selection.choose(knowledge);
  }

  #ask(question) {
    if (this.#canAnswer()) return this.thread.ask(question);
    this.advice.role = "alert";
    this.advice.classList.add("urgent");
    this.picker.add.focus();
    return false;
  }

  #canAnswer() {
    return this.config.llm || this.selection.chosen.length > 0;
  }

  #advise() {
    this.advice.hidden = this.#canAnswer();
    this.advice.classList.remove("urgent");
    this.firstUpload.hidden = this.selection.bases.length > 0 || this.config.caller.role !== "admin";
  }

  #record(sessionId, question) {
    this.sessions.raise(sessionId, question);
    this.#syncAddress();
  }

  #syncAddress() {
    this.sessions.mark(this.thread.sessionId);
    if (this.element.isConnected) history.replaceState(null, "", this.address);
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
  return el(
    "select",
    { "aria-label": t.model },
    models.map((model) => el("option", { value: model }, model)),
  );
}
