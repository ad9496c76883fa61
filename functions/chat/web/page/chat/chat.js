// The chat view.

import { failure, note } from "../../common/controls.js";
import { el, fill } from "../../common/dom.js";
import { headline } from "../../common/failures.js";
import { Thread } from "../../thread/thread.js";
import { addressOf } from "../parts/address.js";
import { Desk } from "./desk.js";
import { t } from "./strings.js";
import { welcome } from "./welcome.js";

export class ChatView {
  /** A thread that is being answered goes on while another is shown. */
  #busy = new Set();

  constructor(parts) {
    const { api, config, selection, sessions, viewer } = parts;
    const refresh = () => selection.refresh().catch(() => {});
    this.sessions = sessions;
    this.gone = note(headline({ code: "session_not_found" }));
    this.desk = new Desk(parts, {
      onSend: (question) => this.#ask(question),
      onStop: () => this.thread.stop(),
      // A session keeps its assistant.
      onAssistant: () => this.reset(),
      onChange: () => {
        const ask = (question) => this.#ask(question);
        fill(this.host.welcome, welcome(parts, this.desk.assistant.current, ask), this.gone);
      },
      onHold: () => this.#syncAddress(),
      hasFiles: () => this.thread.hasFiles,
    });
    this.composer = this.desk.composer;
    this.host = {
      api,
      failure,
      composer: this.composer,
      attachments: this.desk.attachments,
      welcome: el("div.welcome.column"),
      request: () => this.desk.fields,
      onCite: (reference) => viewer.open(reference),
      onSession: (thread, question) => this.#record(thread, question),
      // A base may have been deleted, or closed to this reader.
      onFailure: ({ code }) => ["knowledge_not_found", "forbidden"].includes(code) && refresh(),
      onGone: (id) => this.#forget(id),
      onBusy: (thread) => this.#track(thread),
    };
    this.thread = new Thread(this.host);
    this.element = el("div.chat", {}, el("h1.unseen", {}, t.chat), this.thread.element, this.desk.element);
    if (config.caller.may_attach) this.desk.attachments.enable(this.element, config.limits);

    document.addEventListener("visibilitychange", () => document.hidden || refresh());
    sessions.addEventListener("delete", ({ detail: id }) => {
      this.#running(id)?.stop();
      if (id === this.thread.sessionId) this.reset();
    });
  }

  get address() {
    return addressOf("chat", this.thread.sessionId);
  }

  async show(sessionId) {
    this.gone.hidden = true;
    this.composer.focus();
    if ((sessionId || null) === this.thread.sessionId) {
      this.thread.scrollToEnd();
      this.desk.update();
      this.#syncAddress();
    } else if (sessionId) {
      await this.#reopen(sessionId);
    } else {
      this.reset();
    }
  }

  reset() {
    this.#switchTo(new Thread(this.host));
    this.composer.focus();
  }

  /** A chat gets back its choices, unless a reload or Back returns to it: then the address has the latest ones. */
  async #reopen(sessionId) {
    const returned = history.state?.chat === sessionId;
    const thread = this.#running(sessionId) ?? new Thread(this.host, sessionId);
    this.#switchTo(thread, returned ? history.state.held : null);
    if (!thread.busy) await thread.restore();
    if (thread !== this.thread) return;
    if (thread.request && !returned) this.desk.restore(thread.request);
    this.desk.update();
    this.#syncAddress();
  }

  #switchTo(thread, held) {
    this.thread.replaceWith(thread);
    this.thread = thread;
    this.composer.busy = thread.busy;
    this.desk.mention.hold(held);
    this.desk.update();
    thread.scrollToEnd();
    this.#syncAddress();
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
    return this.desk.check() && this.thread.ask(question);
  }

  #record({ sessionId }, question) {
    this.sessions.raise(sessionId, question);
    this.#syncAddress();
  }

  #syncAddress() {
    this.sessions.mark(this.thread.sessionId);
    const state = { chat: this.thread.sessionId, held: this.desk.mention.held };
    if (this.element.isConnected) history.replaceState(state, "", this.address);
  }
}
