// Files for one conversation: chosen, dropped or pasted, and waiting by the box until a question takes them along.

import { ApiError, path, postForm } from "../common/api.js";
import { iconButton, reason } from "../common/controls.js";
import { el, fill } from "../common/dom.js";
import { icon } from "../common/icons.js";
import { t } from "../common/strings.js";

/** Dispatches `change` when the files that are ready change. */
export class Attachments extends EventTarget {
  /** Each is `{id, title, element, work}`. It has `work` until it is read, and then an `id`, unless it failed. */
  #files = [];
  #limits = null;

  /** `draft` keeps the files across a reload. */
  constructor(api, composer, draft) {
    super();
    this.api = api;
    this.composer = composer;
    this.draft = draft;
    this.list = el("ul.attachments", { "aria-label": t.attachments, "aria-live": "polite" });
    this.hint = el("p.note.warning", { role: "alert" });
    this.element = el("div.attaching", {}, this.list, this.hint);
    for (const file of draft.value ?? []) this.#show(this.#add(file));
  }

  /** Offers attaching, for a caller who may. Files can be dropped anywhere on `zone`. */
  enable(zone, limits) {
    this.#limits = limits;
    const onchange = () => {
      this.#take(chooser.files);
      chooser.value = "";
    };
    const chooser = el("input", { type: "file", multiple: true, hidden: true, onchange });
    const choose = iconButton("clip", t.attach, () => chooser.click());
    this.composer.element.prepend(choose, chooser);
    this.composer.field.addEventListener("paste", (event) => {
      const { files, types } = event.clipboardData;
      // Office programs copy text together with a picture of it.
      if (!files.length || (types.includes("text/plain") && types.includes("text/html"))) return;
      event.preventDefault();
      this.#take(files);
    });
    for (const type of ["dragover", "dragleave", "drop"]) {
      zone.addEventListener(type, (event) => {
        if (!event.dataTransfer.types.includes("Files")) return;
        event.preventDefault();
        zone.classList.toggle("dropping", type === "dragover");
        if (type === "drop") this.#take(event.dataTransfer.files);
      });
    }
  }

  get ready() {
    return this.#files.filter(({ id }) => id).map(({ id, title }) => ({ id, title }));
  }

  /** Whether a question may go. It must not seem to be about a file that did not go with it. */
  check() {
    const unready = this.#files.find(({ id }) => !id);
    fill(this.hint, unready && (unready.work ? t.attachmentsBusy : t.attachmentsFailed));
    return !unready;
  }

  /** These now belong to a session. */
  release(attached) {
    for (const file of this.#files.filter(({ id }) => attached.some((other) => other.id === id))) this.#drop(file);
  }

  #take([...files]) {
    const tooMany = this.#files.length + files.length > this.#limits.attachments;
    fill(this.hint, tooMany && t.tooManyAttachments(this.#limits.attachments));
    if (!tooMany) for (const file of files) this.#send(file);
    this.composer.focus();
  }

  async #send(content) {
    const file = this.#add({ title: content.name, work: new AbortController() });
    const { signal } = file.work;
    const status = el("span.loading", {}, t.sending(0));
    this.#show(file, status);
    const report = (fraction) =>
      fill(status, fraction < 1 ? t.sending(Math.floor(100 * fraction)) : [el("span.spinner"), t.reading]);
    const [outcome] = await Promise.allSettled([this.#upload(content, report, signal)]);
    if (signal.aborted) return;
    const { id, title = file.title, warning } = outcome.value ?? {};
    Object.assign(file, { id, title, work: null });
    const caveat = warning && el("p.note.warning", { lang: "en" }, warning);
    this.#show(file, id ? caveat : reason(outcome.reason, t.notAttached));
    this.#changed();
  }

  async #upload(content, report, signal) {
    const most = this.#limits.attachment_bytes;
    if (content.size > most) throw new ApiError({ code: "too_large", advice: t.attachmentTooLarge(most / 2 ** 20) });
    const form = new FormData();
    form.append("file", content);
    const send = () => postForm(this.api.url("attachments"), form, this.api.headers, report, signal);
    const [outcome] = JSON.parse(await this.api.patiently(send, signal)).attachments;
    if (!outcome.id) throw new ApiError({ code: `file_${outcome.code}`, message: outcome.error });
    return outcome;
  }

  #add(fields) {
    const file = { ...fields, element: el("li") };
    this.#files.push(file);
    this.list.append(file.element);
    return file;
  }

  #show(file, status) {
    const remove = () => {
      file.work?.abort();
      // One that is left behind is deleted after a day.
      if (file.id) this.api.request("DELETE", path`attachments/${file.id}`).catch(() => {});
      this.#drop(file);
      this.composer.field.focus();
    };
    const words = el("div", {}, el("span", {}, file.title), status);
    fill(file.element, icon("document"), words, iconButton("x", t.remove(file.title), remove));
  }

  #drop(file) {
    this.#files = this.#files.filter((other) => other !== file);
    file.element.remove();
    this.#changed();
  }

  #changed() {
    this.draft.value = this.ready;
    fill(this.hint);
    this.dispatchEvent(new Event("change"));
  }
}

/** The files that went with a question. */
export function attachedList(attached) {
  const items = attached.map(({ title }) => el("li", {}, icon("document"), el("div", {}, title)));
  return items.length > 0 && el("ul.attachments", { "aria-label": t.attachments }, items);
}
