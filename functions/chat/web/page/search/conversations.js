// The list of imported conversations.

import { query } from "../../common/api.js";
import { button } from "../../common/controls.js";
import { el, fill } from "../../common/dom.js";
import { moment, time } from "../../common/language.js";
import { setViewState, viewState } from "../parts/address.js";
import { labelled, textField } from "../parts/forms.js";
import { choice, emptyState, facts, heading, load, moreItem, row, rows, sheet } from "../parts/parts.js";
import { t } from "./strings.js";

export class ConversationsView {
  constructor({ api, selection, viewer }) {
    this.api = api;
    this.selection = selection;
    this.viewer = viewer;
    this.bases = choice({ name: "knowledge" }, []);
    this.projects = choice({ name: "project" }, []);
    this.filters = el(
      "form.toolbar",
      { onchange: () => this.#list() },
      labelled(t.base, this.bases),
      labelled(t.projectFilter, this.projects),
      textField(t.from, { name: "from", type: "date" }),
      textField(t.to, { name: "to", type: "date" }),
    );
    this.list = el("div", { tabindex: -1 });
    this.element = sheet(heading(t.conversations, t.conversationsHelp), this.filters, this.list);
  }

  show() {
    const { knowledge, project, from = "", to = "" } = viewState();
    const bases = this.selection.bases.map(({ name }) => name);
    offer(this.bases, t.allKnowledge, bases, knowledge);
    offer(this.projects, t.allProjects, project ? [project] : [], project);
    this.filters.elements.from.value = from;
    this.filters.elements.to.value = to;
    this.#list();
  }

  #list() {
    const { knowledge, project, from, to } = Object.fromEntries(new FormData(this.filters));
    setViewState({ knowledge, project, from, to });
    const wanted = { knowledge, project, after: midnight(from), before: midnight(to, 1) };
    load(this.list, async () => {
      const items = await this.#page(wanted);
      return items.length
        ? rows(t.conversations, items)
        : emptyState("clock", t.noConversations, t.noConversationsHelp);
    });
  }

  async #page(wanted, cursor) {
    const {
      conversations,
      projects,
      next_cursor: next,
    } = await this.api.get(`conversations?${query({ ...wanted, cursor })}`);
    const known = wanted.project ? [...this.projects.options].map(({ value }) => value).filter(Boolean) : [];
    offer(this.projects, t.allProjects, [...new Set([...known, ...projects])], wanted.project);
    const items = conversations.map((conversation) => this.#row(conversation));
    return next ? [...items, moreItem(() => this.#page(wanted, next))] : items;
  }

  #row(conversation) {
    const { title, source_id: id, knowledge, project, turns, last_message_at: latest } = conversation;
    const name = button("row-title", () => this.viewer.open(conversation), title || id);
    return row("chat", name, [facts(latest && time(latest), project, knowledge, t.turnCount(turns))]);
  }
}

function offer(select, all, names, value) {
  const option = (name) => el("option", { value: name, selected: name === value }, name || all);
  fill(select, ["", ...names].map(option));
}

/** The start of a day on the reader's calendar. */
function midnight(date, daysLater = 0) {
  if (!date) return undefined;
  const start = moment(date);
  start.setDate(start.getDate() + daysLater);
  return start.toJSON();
}
