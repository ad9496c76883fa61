// The assistants view, where an admin makes, edits and tries them.

import { ApiError, path, query, SERVICE } from "../../common/api.js";
import { button, copyButton, iconButton } from "../../common/controls.js";
import { el } from "../../common/dom.js";
import { icon } from "../../common/icons.js";
import { ILLEGAL_NAME } from "../parts/address.js";
import { confirmDelete, formDialog, labelled, linesOf, resumable, textArea, textField, tick } from "../parts/forms.js";
import { badge, choice, emptyState, facts, heading, load, row, rows, sheet } from "../parts/parts.js";
import { t } from "./strings.js";

const DEFAULT = "default";

export class AssistantsView {
  constructor({ api, config, selection }) {
    this.api = api;
    this.config = config;
    this.selection = selection;
    this.list = el("div.report", { tabindex: -1 });
    this.element = sheet(heading(t.assistants, t.assistantsHelp), this.list);
  }

  show() {
    return load(this.list, () => this.#listing(), { quietly: this.list.hasChildNodes() });
  }

  async #listing() {
    const [{ assistants }] = await Promise.all([this.api.get("assistants"), this.selection.refresh()]);
    // The other views share this list.
    this.config.assistants.splice(0, Infinity, ...assistants);
    const house = assistants.find(({ name }) => name === DEFAULT);
    const maker = (label, start) => {
      const open = resumable(`new ${start.name}`, () => this.#edit(label, start));
      return button("button", open, icon("plus"), label);
    };
    const items = assistants.map((assistant) => this.#row(assistant));
    return [
      el(
        "div.toolbar",
        {},
        maker(t.newAssistant, { instructions: house?.instructions }),
        !house && maker(t.newDefault, { name: DEFAULT }),
      ),
      items.length ? rows(t.assistants, items) : emptyState("question", t.noAssistants, t.defaultHelp),
    ];
  }

  #row(assistant) {
    const { name, title, knowledge, model } = assistant;
    const link = new URL(`?${query({ assistant: name })}#/chat`, SERVICE).href;
    const remove = () => confirmDelete(name, t.deleteAssistant, () => this.#change("DELETE", name));
    const edit = resumable(`edit ${name}`, () => this.#edit(t.editNamed(name), assistant));
    const copy = Object.assign(copyButton(link), { ariaLabel: t.copyLink, title: t.copyLink });
    return row(
      "question",
      title || name,
      [facts(title && name, knowledge.join(", ") || t.anyBases, model), name === DEFAULT && badge("ok", t.isDefault)],
      el("a.button", { href: link, "aria-label": t.tryNamed(name) }, t.tryIt),
      copy,
      iconButton("edit", t.editNamed(name), edit),
      iconButton("trash", t.deleteNamed(name), remove),
    );
  }

  #edit(heading, { name, title, instructions, knowledge = [], model, greeting, suggestions = [] }) {
    const { models, llm, assistants } = this.config;
    // A base that was deleted stays in the form, or saving would widen the assistant unasked.
    const bases = new Set([...knowledge, ...this.selection.bases.map((base) => base.name)]);
    const ticks = [...bases].map((value) =>
      tick(value, { name: "knowledge", value, checked: knowledge.includes(value) }),
    );
    const offered = [["", t.usualModel], ...models.map((one) => [one, one]), ["extractive", t.extractive]];
    const fields = [
      !name && textField(t.itsName, { name: "name", required: true }, t.nameHelp),
      textField(t.title, { name: "title", value: title, maxlength: 200 }),
      textArea(
        t.instructions,
        { name: "instructions", rows: 5 },
        instructions,
        llm ? t.instructionsHelp : t.needsModel,
      ),
      ticks.length > 0 && el("fieldset", {}, el("legend", {}, t.basesOrAny), ticks),
      llm && labelled(t.model, choice({ name: "model" }, offered, model)),
      textArea(t.greeting, { name: "greeting" }, greeting),
      textArea(t.suggested, { name: "suggestions", rows: 3 }, suggestions.join("\n"), t.suggestedHelp),
    ];
    const submit = (values, form) => {
      const wanted = name ?? values.name.trim().normalize("NFC");
      const taken = !name && assistants.some((other) => other.name === wanted);
      const advice = taken ? t.nameTaken : ILLEGAL_NAME.test(wanted) && t.badName;
      if (advice) throw new ApiError({ code: "invalid_request", advice });
      const lists = { knowledge: form.getAll("knowledge"), suggestions: linesOf(values.suggestions) };
      return this.#change("PUT", wanted, { model, ...values, ...lists });
    };
    formDialog({ title: heading, help: name === DEFAULT && t.defaultHelp, fields, submit });
  }

  async #change(method, name, body) {
    await this.api.request(method, path`assistants/${name}`, body);
    this.show();
  }
}
