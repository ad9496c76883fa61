// The queue of uploads, which goes on while the reader looks at other views.

import { button, iconButton, verbatim } from "../../common/controls.js";
import { el } from "../../common/dom.js";
import { icon } from "../../common/icons.js";
import { badge, facts, row, rows } from "../parts/parts.js";
import { placesFor } from "./namesakes.js";
import { Queue } from "./queue.js";
import { t } from "./strings.js";
import { awaitWorker, checkSize, sendToBucket, sendToService } from "./transfer.js";

const CANCELLABLE = ["waiting", "uploading", "indexing"];

/** A laptop that embeds several files at once finishes none of them sooner. */
const unsent = new Queue();
addEventListener("beforeunload", (event) => unsent.length > 0 && event.preventDefault());

/** The uploads to one base. */
export class Uploads {
  #all = [];

  /** `onIndexed()` is called after each file, whatever became of it. */
  constructor(api, config, knowledge, onIndexed) {
    Object.assign(this, { api, config, knowledge, onIndexed });
    /** By file name, the worker's indexing of what is in the bucket. */
    this.indexing = new Map();
    this.list = rows(t.uploads);
    this.list.ariaLive = "polite";
    this.list.tabIndex = 0;
    const clear = () => this.list.querySelectorAll("[data-finished]").forEach((item) => item.remove());
    const actions = [
      button("text-button.cancel-all", () => this.cancel(), t.cancelAll),
      button("text-button", clear, t.clearFinished),
    ];
    this.element = el(
      "section.section.uploads",
      {},
      el("header", {}, el("h2.label", {}, t.uploads), actions),
      this.list,
    );
  }

  add(files) {
    const claimed = new Set();
    for (const file of files) {
      const upload = new Upload(this, file, claimed);
      this.#all.push(upload);
      this.list.append(upload.element);
      upload.start();
    }
  }

  cancel() {
    for (const upload of this.#all) upload.cancel();
  }
}

class Upload {
  element = el("li.row");

  constructor(owner, { name, file }, claimed) {
    Object.assign(this, { owner, name, file, claimed });
  }

  /** `choice` is `{replaces}`, with a source's id or null, once it is settled what the file is. */
  async start(choice) {
    const { api, knowledge, indexing } = this.owner;
    this.work = new AbortController();
    this.#show({ status: "waiting" });
    const { signal } = this.work;
    try {
      let outcome = await unsent.run(() => signal.aborted || this.#send(choice, signal));
      if (signal.aborted) return;
      if (!outcome) {
        this.work = null;
        indexing.set(
          this.name,
          awaitWorker(api, knowledge, this.id, (state) => this.#show(state)),
        );
        outcome = await indexing.get(this.name);
      }
      this.#show({ ...outcome, notes: [this.#placement(outcome.status), outcome.notes] });
    } catch (error) {
      if (!signal.aborted) this.#fail(error, choice);
    }
    this.owner.onIndexed();
  }

  cancel() {
    if (!this.element.hasAttribute("data-cancellable")) return;
    this.work.abort();
    this.#show({ status: "cancelled", notes: [this.status === "indexing" && facts(t.partlyIndexed)] });
  }

  async #send(choice, signal) {
    const { api, config, knowledge, indexing } = this.owner;
    const report = (state) => signal.aborted || this.#show(state);
    if (!config.bucket) checkSize(this.file, config.limits.upload_bytes);
    await indexing.get(this.name)?.catch(() => {});
    const { free, originals, sure } = await placesFor(api, knowledge, this, this.claimed);
    if (!choice && originals.length && !sure) return { status: "undecided", notes: this.#question(originals) };
    this.replaces = choice ? choice.replaces : originals[0];
    this.id = this.replaces ?? free;
    this.claimed.add(this.id);
    report({ status: "uploading" });
    return (config.bucket ? sendToBucket : sendToService)(
      api,
      knowledge,
      { name: this.id, file: this.file },
      report,
      signal,
    );
  }

  #question(originals) {
    const answer = (replaces, label) => button("button", () => this.#again({ replaces }), label);
    const answers = originals.map((id) => answer(id, originals.length > 1 ? t.replaceNamed(id) : t.replace));
    return [facts(t.whichOne(originals[0])), el("div.toolbar", {}, answers, answer(null, t.keepBoth))];
  }

  #placement(status) {
    if (!["added", "updated", "indexed"].includes(status)) return false;
    return facts(this.replaces ? t.replaced(this.id) : this.id !== this.name && t.keptBoth(this.id));
  }

  #fail(error, choice) {
    this.claimed.delete(this.id);
    const reason = el("div.reason", {}, error.advice ?? t[`error_${error.code}`] ?? t.error, verbatim(error.message));
    this.#show({ status: "failed", notes: [reason] });
    this.element.append(button("text-button", () => this.#again(choice), icon("retry"), t.retry));
    if (error.code === "knowledge_not_found") this.owner.cancel();
  }

  #again(choice) {
    this.owner.list.focus();
    this.start(choice);
  }

  /** The button stays in place while the rest changes, so that a click on it is not lost. */
  #show({ status, fraction, sources, notes }) {
    const cancellable = this.work !== null && CANCELLABLE.includes(status);
    const progress = !notes && status !== "waiting" && el("progress", { value: fraction, "aria-label": this.name });
    const { children } = row(
      "upload",
      this.name,
      [facts(sources > 1 && t.sourceCount(sources)), progress, notes],
      badge(status),
    );
    this.cancelButton ??= iconButton("x", t.cancelNamed(this.name), () => this.cancel());
    for (const child of [...this.element.children]) if (child !== this.cancelButton || !cancellable) child.remove();
    this.element.prepend(...children);
    if (cancellable && !this.cancelButton.parentNode) this.element.append(this.cancelButton);
    this.element.toggleAttribute("data-cancellable", cancellable);
    this.element.toggleAttribute("data-finished", Boolean(notes) && status !== "undecided");
    this.status = status;
  }
}
