// One session's messages, and the exchange with the service that adds to them.

import { ApiError, path, pause } from "../common/api.js";
import { loading, note } from "../common/controls.js";
import { el, fill } from "../common/dom.js";
import { timezone } from "../common/language.js";
import { t } from "../common/strings.js";
import { Answer } from "./answer.js";
import { attachedList } from "./attachments.js";

const NEAR_THE_END_PX = 80;
const ARRIVAL_WAIT_MS = 15_000;
const CHECK_WAITS_MS = [500, 1500, 4000, 10_000];

export class Thread {
  /** The fields that went with the latest question. */
  request = null;
  /** Whether the session holds attachments. */
  hasFiles = false;
  #work = null;
  /** The latest question, as `{question, stored, attached, element, answer}`. */
  #exchange = null;
  /** Resolves once the latest request has either stored its question or failed. */
  #arrival = null;

  /**
   * `host` is the page or the widget. Besides what an `Answer` needs, it has:
   * `composer`; `attachments`; `welcome`, shown while there are no messages; `request()`, the fields that go with a
   * question; `onSession(thread, question)`, called once a question is stored; `onGone(id)`; `onBusy(thread)`;
   * and perhaps `onFailure(error)`.
   */
  constructor(host, sessionId = null) {
    this.host = host;
    this.sessionId = sessionId;
    this.log = el("div.log", { role: "log", "aria-label": t.messages });
    this.element = el("div.thread", {}, this.log, host.welcome);
  }

  get busy() {
    return this.#work !== null;
  }

  /** Returns false where the question cannot go yet. */
  ask(question) {
    if (this.busy || !this.host.attachments.check()) return false;
    this.#giveBack(question);
    this.#addQuestion(question, false);
    this.host.composer.hold(question);
    this.#answer(this.#exchange);
  }

  /** Shows another thread in this one's place. */
  replaceWith(other) {
    this.element.replaceWith(other.element);
    if (!this.busy) this.#giveBack();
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
      this.#replay(await this.#stored());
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

  #stored() {
    return this.host.api.get(path`sessions/${this.sessionId}?render=true`);
  }

  #replay({ messages, own }) {
    fill(this.log);
    for (const message of messages) {
      if (message.role === "user") {
        this.request = message.request;
        this.#addQuestion(message.content, true);
        this.#showFiles(this.#exchange, message.request?.attached ?? []);
      } else {
        this.#addAnswer(this.#exchange).restore(message);
      }
    }
    // The page was left before the answer was stored.
    if (messages.at(-1)?.role === "user") this.#addAnswer(this.#exchange).breakOff();
    // An admin may read another's chat, but not continue it.
    if (!own) this.#exchange.answer.retry.remove();
    this.scrollToEnd();
  }

  #addQuestion(question, stored) {
    this.#exchange = { question, stored, element: el("div.question", {}, question) };
    this.log.append(this.#exchange.element);
  }

  #showFiles(exchange, attached) {
    exchange.attached = attached;
    this.hasFiles ||= attached.length > 0;
    fill(exchange.element, attachedList(attached), exchange.question);
  }

  #addAnswer(exchange) {
    exchange.answer = new Answer(this.host, () => {
      this.#answer(exchange);
      exchange.answer.element.focus({ preventScroll: true });
    });
    this.log.append(exchange.answer.element);
    return exchange.answer;
  }

  /** A question that never reached the service returns to the box once it can no longer be tried again here. */
  async #giveBack(asked) {
    const exchange = this.#exchange;
    await this.#arrival;
    if (!exchange || exchange.stored) return;
    exchange.element.remove();
    exchange.answer.element.remove();
    if (this.#exchange === exchange) this.#exchange = null;
    if (exchange.question !== asked) this.host.composer.giveBack(exchange.question);
  }

  /** A whole answer stays, as it does in the stored chat, until a new try is whole too. */
  async #answer(exchange) {
    const earlier = exchange.answer;
    earlier?.element.remove();
    const answer = this.#addAnswer(exchange);
    const fields = this.host.request();
    const { signal } = this.#setWork(new AbortController());
    const stopped = new Promise((_, reject) => signal.addEventListener("abort", reject));
    const receive = () => this.host.api.patiently(() => this.#receive(exchange, fields, answer, signal), signal);
    const renew = (error) => {
      if (error.code !== "session_not_found") throw error;
      [this.sessionId, this.hasFiles] = [null, false];
      answer.element.before(note(t.sessionRenewed));
      return receive();
    };
    this.request = fields;
    this.scrollToEnd();
    try {
      await Promise.race([receive().catch(renew), stopped]);
    } catch (caught) {
      const error = signal.aborted ? null : caught;
      this.#following(() => (earlier?.isWhole ? earlier.reinstate(answer, error) : answer.breakOff(error)));
      if (earlier?.isWhole) exchange.answer = earlier;
      else if (!error && answer.isCited) this.#showCheck(exchange, answer).catch(() => {});
      if (error) this.host.onFailure?.(error);
      if (!this.element.parentNode) this.#giveBack();
    }
    this.#setWork(null);
  }

  /** A request is not broken off before the service has said where it stored the question, lest it be stored twice. */
  async #receive(exchange, fields, answer, signal) {
    await this.#arrival;
    signal.throwIfAborted();
    const { question: message, stored: retry } = exchange;
    const options = { language: "auto", timezone: timezone(), render: true };
    const attached = exchange.attached ?? this.host.attachments.ready;
    const attachments = attached.map(({ id }) => id);
    const body = { ...fields, ...options, message, attachments, retry, session_id: this.sessionId };
    const line = new AbortController();
    /** @type {PromiseWithResolvers<void>} */
    const arrival = Promise.withResolvers();
    this.#arrival = arrival.promise;
    signal.addEventListener("abort", () => setTimeout(() => line.abort(), ARRIVAL_WAIT_MS));
    try {
      for await (const { event, data } of this.host.api.stream("chat/stream", body, line.signal)) {
        if (event === "meta") {
          [this.sessionId, exchange.stored, answer.id] = [data.session_id, true, data.message_id];
          this.#following(() => this.#showFiles(exchange, attached));
          this.host.attachments.release(attached);
          this.host.composer.release(message);
          this.host.onSession(this, message);
          signal.addEventListener("abort", () => line.abort());
          arrival.resolve();
        }
        signal.throwIfAborted();
        if (event === "error") throw new ApiError(data.error);
        if (event === "step") this.#following(() => answer.step(data));
        if (event === "delta") this.#following(() => answer.extend(data));
        if (event === "done") return this.#finish(answer, data);
      }
      throw new ApiError({ code: "interrupted" });
    } catch (error) {
      line.abort();
      throw error;
    } finally {
      arrival.resolve();
    }
  }

  #finish(answer, reply) {
    const stored = { ...reply, id: reply.message_id, content: reply.answer, html: reply.answer_html };
    this.#following(() => answer.finish(stored));
    // An LLM's answer has been read as it came. Any other comes at once, and is read from its start.
    if (!isWritten(reply)) answer.heading.scrollIntoView({ block: "nearest" });
  }

  /** The service checks a stopped answer after the connection has closed, and stores what it found. */
  async #showCheck(exchange, answer) {
    for (const wait of CHECK_WAITS_MS) {
      await pause(wait);
      if (exchange.answer !== answer) return;
      const message = (await this.#stored()).messages.find(({ id }) => id === answer.id);
      if (message) return this.#following(() => answer.markClaims(message.claims));
    }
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
