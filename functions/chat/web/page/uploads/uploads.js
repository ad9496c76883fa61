// The queue of uploads, which goes on while the reader looks at other views.

import { button, iconButton, reason } from "../../common/controls.js";
import { el } from "../../common/dom.js";
import { icon } from "../../common/icons.js";
import { badge, facts, row, rows } from "../parts/parts.js";
import { placesFor } from "./namesakes.js";
import { Queue } from "./queue.js";
import { t } from "./strings.js";
import { awaitWorker, checkSize, sendToBucket, sendToService } from "./transfer.js";

const CANCELLABLE = ["waiting", "undecided", "uploading", "indexing"];
const STORED = ["added", "updated", "indexed"];

/** A laptop that embeds several files at once finishes none of them sooner. */
const unsent = new Queue();
addEventListener("beforeunload", (event) => unsent.length > 0 && event.preventDefault());

/** The uploads to one base. */
export class Uploads {
  #all = [];
  #questions = new Map();

  /** `onIndexed()` is called after each file, whatever became of it. */
  constructor(api, config, knowledge, onIndexed) {
    this.api = api;
    this.config = config;
    this.knowledge = knowledge;
    this.onIndexed = onIndexed;
    this.list = rows(t.uploads);
    this.list.ariaLive = "polite";
    this.list.tabIndex = 0;
    const clear = () => {
      for (const item of this.list.querySelectorAll("[data-finished]")) item.remove();
    };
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
    const pictures = files.filter(({ file }) => file.type.startsWith("image/"));
    const batch = files.map((file) => new Upload(this, { ...file, pictures }));
    this.#all = this.#all.concat(batch);
    for (const upload of batch) this.list.append(upload.element);
    this.start(batch);
  }

  cancel() {
    for (const upload of this.#all) upload.cancel();
  }

  /** A batch gets its names only when its turn comes, so that it finds what earlier ones have stored. */
  start(batch) {
    for (const upload of batch) upload.wait();
    if (batch.length) unsent.run(() => this.#send(batch.filter(({ isWanted }) => isWanted)));
  }

  /** A failure that a later try has made good is no longer shown, nor is a question that no file waits for. */
  settled(upload) {
    for (const { name, status, element } of this.#all)
      if (upload.isStored && name === upload.name && status === "failed") element.remove();
    for (const [question, asked] of this.#questions)
      if (!asked.some(({ status }) => status === "undecided")) this.#drop(question);
  }

  async #send(batch) {
    const names = new Set(batch.map(({ name }) => name));
    const needsFreeName = batch.some(({ choice }) => choice === "keep");
    // A file in the bucket takes its name only once the worker has indexed it.
    await Promise.all(this.#all.filter(({ name }) => needsFreeName || names.has(name)).map(({ indexing }) => indexing));
    const places = await placesFor(this.api, this.knowledge, batch).catch((error) => {
      for (const upload of batch) upload.fail(error);
    });
    if (!places) return;
    const asked = new Set(batch.filter((upload, index) => upload.isWanted && places[index].free && !upload.choice));
    if (asked.size) this.#ask([...asked]);
    for (const [index, upload] of batch.entries())
      if (upload.isWanted && !asked.has(upload)) await upload.send(places[index]);
  }

  #ask(asked) {
    const answer = (choice) => () => {
      const waiting = asked.filter(({ status }) => status === "undecided");
      for (const upload of waiting) upload.choice = choice;
      this.#drop(question);
      this.start(waiting);
    };
    const answers = [button("button", answer("replace"), t.replace), button("button", answer("keep"), t.keepBoth)];
    const question = el(
      "div.namesakes",
      { role: "group", "aria-label": t.nameTaken },
      el("p", { role: "alert" }, asked.length > 1 ? t.namesTaken(asked.length) : t.oneNameTaken(asked[0].name)),
      el("div.toolbar", {}, answers),
    );
    for (const upload of asked) upload.show({ status: "undecided" });
    this.#questions.set(question, asked);
    this.list.before(question);
  }

  #drop(question) {
    if (question.matches(":focus-within")) this.list.focus();
    question.remove();
    this.#questions.delete(question);
  }
}

class Upload {
  element = el("li.row");
  /** "replace" or "keep", once the reader has been asked. */
  choice = null;
  /** The worker's indexing of the file, once it is in the bucket. */
  indexing = null;
  cancelButton = null;

  /** `pictures` came with the same drop. */
  constructor(owner, { name, file, pictures }) {
    this.owner = owner;
    this.name = name;
    this.file = file;
    this.pictures = pictures;
  }

  get isWanted() {
    return this.status === "waiting";
  }

  get isStored() {
    return [...STORED, "unchanged"].includes(this.status);
  }

  wait() {
    this.work = new AbortController();
    this.show({ status: "waiting" });
  }

  cancel() {
    if (!this.element.hasAttribute("data-cancellable")) return;
    this.work.abort();
    this.show({ status: "cancelled", notes: [] });
    this.owner.settled(this);
  }

  /** Resolves once the file has arrived, which in a bucket is before it is indexed. */
  async send({ name: taken, free, connector }) {
    const { api, config, knowledge } = this.owner;
    const { signal } = this.work;
    const replaces = Boolean(free) && this.choice === "replace";
    const name = replaces ? taken : (free ?? taken);
    const report = (state) => signal.aborted || this.show(state);
    const finish = (outcome) => {
      const place = connector ? t.besideConnector(connector, name) : name !== this.name && t.keptBoth(name);
      const notes = STORED.includes(outcome.status) ? facts(replaces && t.replaced(name), place) : false;
      this.show({ ...outcome, notes: [notes, outcome.notes] });
      this.owner.settled(this);
      this.owner.onIndexed();
    };
    const fail = (error) => signal.aborted || this.fail(error);
    try {
      report({ status: "uploading" });
      if (config.bucket) {
        await sendToBucket(api, knowledge, { ...this, name, replaces }, report, signal);
        this.work = null;
        this.indexing = awaitWorker(api, knowledge, name, report).then(finish, fail);
      } else {
        checkSize(this.file, config.limits.upload_bytes);
        finish(await sendToService(api, knowledge, { ...this, name, replaces }, report, signal));
      }
    } catch (error) {
      fail(error);
    }
  }

  fail(error) {
    if (this.status === "cancelled") return;
    const again = () => {
      this.owner.list.focus();
      this.owner.start([this]);
    };
    this.show({ status: "failed", notes: [reason(error)] });
    this.element.append(button("text-button", again, icon("retry"), t.retry));
    if (error.code === "knowledge_not_found") this.owner.cancel();
    this.owner.onIndexed();
  }

  /**
   * The button stays in place while the rest changes, so that a click on it is not lost.
   * @param {{status: string, fraction?: number, sources?: number, notes?: unknown[]}} state
   */
  show({ status, fraction, sources, notes }) {
    const cancellable = this.work !== null && CANCELLABLE.includes(status);
    const isBusy = !notes && !["waiting", "undecided"].includes(status);
    const progress = isBusy && el("progress", { value: fraction, "aria-label": this.name });
    const { children } = row(
      "upload",
      this.name,
      [facts(sources > 1 && t.sourceCount(sources)), progress, notes],
      badge(status),
    );
    this.cancelButton ??= iconButton("x", t.cancelNamed(this.name), () => this.cancel());
    if (!cancellable && this.cancelButton.matches(":focus")) this.owner.list.focus();
    for (const child of [...this.element.children]) if (child !== this.cancelButton || !cancellable) child.remove();
    this.element.prepend(...children);
    if (cancellable && !this.cancelButton.parentNode) this.element.append(this.cancelButton);
    this.element.toggleAttribute("data-cancellable", cancellable);
    this.element.toggleAttribute("data-finished", Boolean(notes));
    this.status = status;
  }
}
