// The box for a question, and all that goes with the question: assistant, bases, document, files and model.

import { button, note, warning } from "../../common/controls.js";
import { el, fill } from "../../common/dom.js";
import { headline } from "../../common/failures.js";
import { inBrowser, ownInTab } from "../../common/storage.js";
import { Attachments } from "../../thread/attachments.js";
import { Composer } from "../../thread/composer.js";
import { addressOf } from "../parts/address.js";
import { Picker } from "../picker/picker.js";
import { AssistantChoice } from "./assistant.js";
import { Mention } from "./mention.js";
import { t } from "./strings.js";

export class Desk {
  /**
   * `onAssistant()` and `onHold()` tell of the reader's choice of an assistant or a document, and `onChange()` of any.
   * `hasFiles()` is whether the shown chat holds attachments.
   */
  constructor({ api, config, selection }, { onSend, onStop, onAssistant, onHold, onChange, hasFiles }) {
    this.config = config;
    this.selection = selection;
    this.onChange = onChange;
    this.hasFiles = hasFiles;
    this.composer = new Composer({ draft: ownInTab("draft"), placeholder: t.placeholder, onSend, onStop });
    this.attachments = new Attachments(api, this.composer, ownInTab("attachments"));
    const searched = () => this.#searchedBases();
    this.mention = new Mention(api, searched, this.composer, () => {
      this.update();
      onHold();
    });
    this.assistant = new AssistantChoice(config, () => {
      this.selection.choose(this.#firstSelection());
      onAssistant();
    });
    this.picker = new Picker(selection, t.noKnowledge);
    this.picker.element.prepend(this.assistant.element);
    this.model = modelChoice(config.models);
    this.composer.action.before(this.model);
    this.advice = el("div.advice");
    const parts = [this.picker, this.mention, this.attachments, this.composer].map(({ element }) => element);
    this.element = el("div.column", {}, this.advice, el("div.desk", {}, parts));

    this.mention.hold(history.state?.held);
    const isFresh = !history.state && !new URLSearchParams(location.search).has("knowledge");
    if (isFresh && this.#firstSelection().length) selection.choose(this.#firstSelection());
    for (const source of [selection, this.attachments]) source.addEventListener("change", () => this.update());
  }

  get fields() {
    const model = this.model.hidden ? undefined : this.model.value;
    return { assistant: this.assistant.name, knowledge: this.selection.chosen, model, ...this.mention.fields };
  }

  /** Returns to the choices with which a stored question was asked. */
  restore({ assistant, knowledge, filter }) {
    this.assistant.choose(assistant);
    if (knowledge && filter?.source_id) this.mention.hold({ knowledge: knowledge[0], id: filter.source_id });
    if (knowledge) this.selection.choose(knowledge);
  }

  /** Whether a question can be answered at all. If not, it points to what is missing. */
  check() {
    if (!this.attachments.check()) return false;
    if (this.config.llm || this.#hasKnowledge()) return true;
    fill(this.advice, Object.assign(warning(t.needsKnowledge, this.#remedies()), { role: "alert" }));
    this.picker.add.focus();
    return false;
  }

  update() {
    const { bases, current } = this.assistant;
    this.assistant.render();
    this.picker.showEmptyAs(bases.length ? t.assistantsBases(bases) : this.#hasFiles() ? t.filesAlone : t.noKnowledge);
    this.model.hidden = this.config.models.length < 2 || Boolean(current?.model);
    fill(this.advice, this.#advice());
    this.onChange();
  }

  #advice() {
    const { name, current, bases } = this.assistant;
    if (name && !current) return warning(headline({ code: "assistant_not_found" }));
    const unread = bases.length ? this.fields.knowledge.filter((base) => !bases.includes(base)) : [];
    if (unread.length) return warning(t.notTheAssistants(unread));
    if (this.#hasKnowledge() || !this.selection.bases.length) return null;
    return this.config.llm ? warning(t.plainChat, this.#remedies()) : note(t.needsKnowledge, this.#remedies());
  }

  #remedies() {
    const { llm, caller } = this.config;
    return [
      this.selection.bases.length > 0 && button("link", () => this.selection.chooseAll(), t.useAll),
      !llm && caller.role === "admin" && el("a", { href: addressOf("model") }, t.first_model),
    ];
  }

  #hasKnowledge() {
    return this.fields.knowledge.length > 0 || this.assistant.bases.length > 0 || this.#hasFiles();
  }

  #hasFiles() {
    return this.attachments.ready.length > 0 || this.hasFiles();
  }

  #searchedBases() {
    const { chosen, bases, limit } = this.selection;
    const all = bases.filter(({ sources }) => sources).map(({ name }) => name);
    return [chosen, this.assistant.bases].find((names) => names.length) ?? all.slice(0, limit);
  }

  #firstSelection() {
    return (!this.assistant.name && this.assistant.current?.knowledge) || [];
  }
}

function modelChoice(models) {
  const chosen = inBrowser("model");
  const options = models.map((model) => el("option", { value: model, selected: model === chosen.value }, model));
  return el("select", { "aria-label": t.model, onchange: ({ target }) => (chosen.value = target.value) }, options);
}
