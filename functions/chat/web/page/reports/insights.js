// The insights view: what people asked, what is missing, and the step from a gap to its answer.

import { query } from "../../common/api.js";
import { button, failure, note, webLink } from "../../common/controls.js";
import { el, fill, saveFile } from "../../common/dom.js";
import { icon } from "../../common/icons.js";
import { age, number, timezone } from "../../common/language.js";
import { plainWords } from "../../common/passages.js";
import { titleOf } from "../../thread/references.js";
import { addressOf, setViewState, viewState } from "../parts/address.js";
import { editAnswer } from "../parts/curated.js";
import { resumable } from "../parts/forms.js";
import { badge, choice, emptyState, facts, heading, load, row, rows, section, sheet } from "../parts/parts.js";
import { questionsByDay, totals } from "./chart.js";
import { t } from "./strings.js";

const PERIODS = [7, 30, 90];
const FORMATS = ["csv", "jsonl"];
const ANSWER_CHARS = 240;
const MAX_SOURCES = 10;

export class InsightsView {
  constructor({ api, config, selection, viewer }) {
    this.api = api;
    this.config = config;
    this.selection = selection;
    this.viewer = viewer;
    this.filters = el("form.toolbar", { onchange: (event) => this.#narrow(event.target) });
    this.outcome = el("div.outcome", { role: "status" });
    this.report = el("div.report", { tabindex: -1 });
    this.element = sheet(heading(t.insights, t.insightsHelp), this.filters, this.outcome, this.report);
  }

  show() {
    const { days = 30, knowledge, assistant } = viewState();
    const assistants = (this.config.assistants ?? []).map(({ name, title }) => [name, title || name]);
    const bases = [["", t.allKnowledge], ...this.selection.bases.map(({ name }) => [name, name])];
    const download = (format) => () => this.#export(format).catch((error) => fill(this.outcome, failure(error)));
    fill(
      this.filters,
      choice(
        { name: "days", "aria-label": t.period },
        PERIODS.map((n) => [n, t.lastDays(n)]),
        Number(days),
      ),
      choice({ name: "knowledge", "aria-label": t.base }, bases, knowledge),
      assistants.length > 0 &&
        choice({ name: "assistant", "aria-label": t.assistant }, [["", t.allAssistants], ...assistants], assistant),
      FORMATS.map((format) => button("button", download(format), icon("download"), t.export(format.toUpperCase()))),
    );
    this.#load();
  }

  #narrow({ name, value }) {
    setViewState({ [name]: value });
    this.#load();
  }

  #wanted() {
    return { ...Object.fromEntries(new FormData(this.filters)), timezone: timezone() };
  }

  #load(options) {
    fill(this.outcome);
    return load(
      this.report,
      async () => this.#render(await this.api.get(`insights?${query(this.#wanted())}`)),
      options,
    );
  }

  #render(insights) {
    const { questions, answered, upvotes, downvotes, days, gaps, downvoted } = insights;
    if (!questions) return emptyState("bulb", t.noQuestions);
    const uncited = insights.uncited_sources.slice(0, MAX_SOURCES);
    return [
      totals([
        [t.questions, number(questions)],
        [t.answeredShare, `${Math.floor((100 * answered) / questions)}%`],
        [t.rate_up, number(upvotes)],
        [t.rate_down, number(downvotes)],
      ]),
      questionsByDay(days),
      list(
        t.gaps,
        gaps.map((gap) => this.#gap(gap)),
        insights.total_gaps,
        t.noGaps,
      ),
      list(
        t.downvoted,
        downvoted.map((rated) => this.#downvoted(rated)),
      ),
      el(
        "div.pair",
        {},
        list(
          t.topSources,
          insights.top_sources.slice(0, MAX_SOURCES).map((source) => this.#source(source)),
        ),
        list(
          t.uncitedSources,
          uncited.map((source) => this.#source(source)),
          insights.total_uncited_sources,
        ),
      ),
    ];
  }

  #gap({ question, count, examples, pages, knowledge, product_id: product, last_asked_at: latest }) {
    const others = examples.filter((example) => example !== question);
    const lines = [
      facts(t.timesAsked(count), age(latest), ...(product ? [product] : []), ...knowledge),
      others.length > 0 && el("small", {}, t.alsoAsked, others.join(" / ")),
      pages.length > 0 &&
        el(
          "small.pages",
          {},
          t.askedOn,
          pages.map(({ url }) => webLink(url, url)),
        ),
    ];
    return row("question", question, lines, this.#writeButton([question, ...others], knowledge, product));
  }

  #downvoted({ question, answer, comment, session_id: session, rated_at: rated, knowledge, product_id: product }) {
    const lines = [
      el("small", {}, plainWords(answer.slice(0, ANSWER_CHARS)), answer.length > ANSWER_CHARS && "…"),
      Boolean(comment) && el("q", {}, comment),
      el("small", {}, age(rated), session && [" · ", el("a", { href: addressOf("chat", session) }, t.openChat)]),
    ];
    return row("chat", question, lines, this.#writeButton([question], knowledge, product));
  }

  /** The answer goes into a base that the question was asked of, where the asker will find it. */
  #writeButton(questions, asked, product) {
    const names = this.selection.bases.map(({ name }) => name);
    const own = asked.filter((name) => names.includes(name));
    const bases = [own, names, [t.defaultBase]].find(({ length }) => length);
    const onSaved = async (knowledge) => {
      await this.#load({ quietly: true });
      fill(this.outcome, note(t.answerSaved(knowledge)));
      this.report.focus({ preventScroll: true });
    };
    const open = () => editAnswer(this.api, { bases, questions, product }, onSaved);
    const write = resumable(`answer ${product} ${questions[0]}`, open);
    return button("button", write, icon("edit"), t.writeAnswer);
  }

  #source(source) {
    const title = button("row-title", () => this.viewer.open(source), titleOf(source));
    return row(
      "document",
      title,
      [facts(source.knowledge)],
      source.citations > 0 && badge("cited", t.timesAsked(source.citations)),
    );
  }

  /** A plain link could not carry the key. */
  async #export(format) {
    const response = await this.api.request("GET", `insights/export?${query({ ...this.#wanted(), format })}`);
    saveFile(`youju-questions.${format}`, await response.blob());
  }
}

function list(title, items, total = 0, whenEmpty = t.none) {
  const rest = total > items.length && el("p", {}, t.andMore(total - items.length));
  return section(title, items.length ? rows(title, items) : el("p", {}, whenEmpty), rest);
}
