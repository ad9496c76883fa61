// One session's messages, and the exchange with the service that adds to them.

import { ApiError, path } from "../common/api.js";
import { loading, note } from "../common/controls.js";
import { el, fill } from "../common/dom.js";
import { timezone } from "../common/language.js";
import { t } from "../common/strings.js";
import { Answer } from "./answer.js";

const NEAR_THE_END_PX = 80;

export class Thread {
  /** The bases of the latest question. */
  knowledge = null;
  #work = null;

  /**
   * `host` is the page or the widget. Besides what an `Answer` needs, it has:
   * `welcome`, shown while there are no messages; `request()`, the fields that go with a question;
   * `onSession(thread, question)`, called once a question is stored; `onGone(id)`; and `onBusy(thread)`.
   */
  constructor(host, sessionId = null) {
    Object.assign(this, { host, sessionId });
    this.log = el("div.log", { role: "log", "aria-label": t.messages });
    this.element = el("div.thread", {}, this.log, host.welcome);
  }

  get busy() {
    return this.#work !== null;
  }

  ask(question) {
    if (this.busy) return;
    this.log.append(el("div.question", {}, question));
    this.#answer({ question, stored: false });
  }

  stop() {
    this.#work?.abort();
  }

  /** Shows the stored messages. */
  async restore() {
    const { sessionId, host } = this;
    this.#setWork(new AbortController());
    fill(this.log, loading());
    try {
      this.#replay((await host.api.get(path`sessions/${sessionId}?render=true`)).messages);
    } catch (error) {
      const gone = error.code === "session_not_found";
      fill(this.log, !gone && host.failure(error, () => this.restore()));
      if (gone) this.sessionId = null;
      if (gone) host.onGone(sessionId);
    }
    this.#setWork(null);
  }

  scrollToEnd() {
    this.element.scrollTop = this.element.scrollHeight;
  }

  #replay(messages) {
    fill(this.log);
    let exchange;
    for (const message of messages) {
      if (message.role === "user") {
        exchange = { question: message.content, stored: true };
        this.knowledge = message.request?.knowledge;
        this.log.append(el("div.question", {}, message.content));
      } else if (message.error) {
        const answer = this.#addAnswer(exchange);
        answer.extend(message);
        answer.breakOff(message.error.code === "cancelled" ? null : message.error);
      } else {
        this.#addAnswer(exchange).finish(message);
      }
    }
    // The page was left before the answer was stored.
    if (messages.at(-1)?.role === "user") this.#addAnswer(exchange).breakOff();
    this.scrollToEnd();
  }

  #addAnswer(exchange) {
    const answer = new Answer(this.host, () => {
      answer.element.remove();
      this.#answer(exchange);
      this.log.lastChild.focus({ preventScroll: true });
    });
    this.log.append(answer.element);
    return answer;
  }

  async #answer(exchange) {
    const answer = this.#addAnswer(exchange);
    const fields = this.host.request();
    const { signal } = this.#setWork(new AbortController());
    const receive = () => this.host.api.patiently(() => this.#receive(exchange, fields, answer, signal), signal);
    this.knowledge = fields.knowledge;
    this.scrollToEnd();
    try {
      await receive().catch((error) => {
        if (error.code !== "session_not_found") throw error;
        this.sessionId = null;
        answer.element.before(note(t.sessionRenewed));
        return receive();
      });
    } catch (error) {
      this.#following(() => answer.breakOff(signal.aborted ? null : error));
    }
    this.#setWork(null);
  }

  async #receive(exchange, fields, answer, signal) {
    const { question: message, stored: retry } = exchange;
    const options = { language: "auto", timezone: timezone(), render: true };
    const body = { ...fields, ...options, message, retry, session_id: this.sessionId };
    for await (const { event, data } of this.host.api.stream("chat/stream", body, signal)) {
      signal.throwIfAborted();
      if (event === "error") throw new ApiError(data.error);
      if (event === "meta") {
        [this.sessionId, exchange.stored] = [data.session_id, true];
        this.host.onSession(this, message);
      }
      if (event === "delta") this.#following(() => answer.extend(data));
      if (event === "done") {
        const stored = { ...data, id: data.message_id, content: data.answer, html: data.answer_html };
        this.#following(() => answer.finish(stored));
        // An LLM's answer has been read as it came. Any other comes at once, and is read from its start.
        if (!isWritten(data)) answer.heading.scrollIntoView({ block: "nearest" });
        return;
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
    this.host.onBusy(this);
    return work;
  }
}

function isWritten({ model, status }) {
  return !["extractive", "curated"].includes(model) && ["answered", "ungrounded"].includes(status);
}
