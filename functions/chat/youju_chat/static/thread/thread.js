// A session's messages, and the exchange with the service that adds to them.

import { Answer } from "./answer.js";
import { ApiError, path } from "../common/api.js";
import { failure, loading, note } from "../common/controls.js";
import { el, fill, replace } from "../common/dom.js";
import { t } from "../common/strings.js";

const NEAR_THE_END_PX = 80;

export class Thread {
  sessionId = null;
  #work = null;

  /** `request()` gives the fields that go with a question. `welcome` is shown while there are no messages. */
  constructor({ api, welcome, request, onCite, onSession, onBusy }) {
    Object.assign(this, { api, request, onCite, onSession, onBusy });
    this.log = el("div.log", { role: "log", "aria-label": t.messages });
    this.element = el("div.thread", {}, this.log, welcome);
  }

  ask(question) {
    if (this.#work) return;
    this.log.append(el("div.question", {}, question));
    this.#answer(question);
  }

  stop() {
    this.#work?.abort();
  }

  clear() {
    this.stop();
    this.#setWork(null);
    this.sessionId = null;
    fill(this.log);
  }

  /** Shows a stored session and returns it. Returns null if it is gone, and nothing if it could not be shown. */
  async restore(sessionId) {
    this.clear();
    this.sessionId = sessionId;
    const work = this.#setWork(new AbortController());
    fill(this.log, loading());
    const session = await this.api.get(path`sessions/${sessionId}?render=true`).catch((error) => error);
    if (this.#work !== work) return;
    this.#setWork(null);
    if (session.code === "session_not_found") {
      this.clear();
      return null;
    }
    if (session instanceof Error) {
      fill(
        this.log,
        failure(session, () => this.restore(sessionId)),
      );
      return;
    }
    this.#replay(session.messages);
    return session;
  }

  scrollToEnd() {
    this.element.scrollTop = this.element.scrollHeight;
  }

  #replay(messages) {
    fill(this.log);
    let question;
    for (const { role, content, html, error, token_usage: usage, ...rest } of messages) {
      if (role === "user") {
        question = content;
        this.log.append(el("div.question", {}, content));
      } else if (error) {
        const answer = this.#addAnswer(question);
        answer.extend({ text: content, html });
        answer.breakOff(error.code === "cancelled" ? null : error);
      } else {
        this.#addAnswer(question).finish({ ...rest, text: content, html, usage });
      }
    }
    // The page was left before the answer was stored.
    if (messages.at(-1)?.role === "user") this.#addAnswer(question).breakOff();
    this.scrollToEnd();
  }

  #addAnswer(question) {
    const onRetry = () => {
      replace(answer.element);
      this.#answer(question);
    };
    const answer = new Answer({ onCite: this.onCite, onRetry });
    this.log.append(answer.element);
    return answer;
  }

  async #answer(question) {
    const answer = this.#addAnswer(question);
    const work = this.#setWork(new AbortController());
    this.scrollToEnd();
    try {
      await this.#receive(question, answer, work.signal).catch((error) => {
        if (error.code !== "session_not_found") throw error;
        this.sessionId = null;
        answer.element.before(note(t.sessionRenewed));
        return this.#receive(question, answer, work.signal);
      });
    } catch (error) {
      this.#following(() => answer.breakOff(work.signal.aborted ? null : error));
    }
    if (this.#work === work) this.#setWork(null);
  }

  async #receive(message, answer, signal) {
    const body = { ...this.request(), message, session_id: this.sessionId, language: "auto", render: true };
    for await (const { event, data } of this.api.stream("chat/stream", body, signal)) {
      signal.throwIfAborted();
      if (event === "error") throw new ApiError(data.error);
      if (event === "meta") this.onSession((this.sessionId = data.session_id), message);
      if (event === "delta") this.#following(() => answer.extend(data));
      if (event === "done") {
        const whole = { ...data, text: data.answer, html: data.answer_html, usage: data.token_usage };
        return this.#following(() => answer.finish(whole));
      }
    }
    throw new ApiError({ code: "interrupted" });
  }

  /** Keeps the end in view through a change, unless the reader has scrolled away from it. */
  #following(change) {
    const { scrollHeight, scrollTop, clientHeight } = this.element;
    change();
    if (scrollHeight - scrollTop - clientHeight < NEAR_THE_END_PX) this.scrollToEnd();
  }

  #setWork(work) {
    this.#work = work;
    this.onBusy(work !== null);
    return work;
  }
}
