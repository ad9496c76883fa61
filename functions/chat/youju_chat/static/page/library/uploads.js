// The queue of uploads, which goes on while the reader looks at other views.

import { button } from "../../common/controls.js";
import { el, fill } from "../../common/dom.js";
import { icon } from "../../common/icons.js";
import { Queue } from "./queue.js";
import { t } from "../parts/strings.js";
import { awaitWorker, checkSize, sendToBucket, sendToService } from "./transfer.js";

export class Uploads {
  #lists = new Map();
  /** A laptop that embeds several files at once finishes none of them sooner. */
  #unsent = new Queue();

  /** `onIndexed(knowledge)` is called after each file, whatever became of it. */
  constructor(api, config, onIndexed) {
    Object.assign(this, { api, config, onIndexed });
    addEventListener("beforeunload", (event) => this.#unsent.length > 0 && event.preventDefault());
  }

  listFor(knowledge) {
    if (!this.#lists.has(knowledge)) {
      const rows = el("ul.rows", { "aria-label": t.uploads, "aria-live": "polite" });
      const clear = () => rows.querySelectorAll("[data-finished]").forEach((row) => row.remove());
      const title = el("header", {}, el("h2.label", {}, t.uploads), button("text-button", clear, t.clearFinished));
      this.#lists.set(knowledge, el("section.uploads", {}, title, rows));
    }
    return this.#lists.get(knowledge);
  }

  add(knowledge, files) {
    for (const upload of files) {
      const row = el("li.row");
      this.listFor(knowledge).lastChild.append(row);
      this.#process(knowledge, upload, row);
    }
  }

  async #process(knowledge, upload, row) {
    const report = (state) => describe(row, upload.name, state);
    row.removeAttribute("data-finished");
    report({ status: "waiting" });
    try {
      const outcome = await this.#unsent.run(() => this.#send(knowledge, upload, report));
      report(outcome ?? (await awaitWorker(this.api, knowledge, upload.name, report)));
    } catch (error) {
      report({ status: "failed", reasons: [t[`error_${error.code}`], error.message].filter(Boolean) });
      row.append(button("text-button", () => this.#process(knowledge, upload, row), icon("retry"), t.retry));
    }
    row.toggleAttribute("data-finished", true);
    this.onIndexed(knowledge);
  }

  #send(knowledge, upload, report) {
    report({ status: "uploading" });
    if (this.config.bucket) return sendToBucket(this.api, knowledge, upload, report);
    checkSize(upload.file, this.config.limits.upload_bytes);
    return sendToService(this.api, knowledge, upload, report);
  }
}

function describe(row, name, { status, fraction, sources, reasons }) {
  const underway = !reasons && status !== "waiting";
  fill(
    row,
    icon("upload"),
    el(
      "div",
      {},
      el("span.row-title", {}, name),
      sources > 1 && el("small", {}, t.sourceCount(sources)),
      underway && el("progress", { value: fraction, "aria-label": name }),
      reasons?.map((reason) => el("p.reason", {}, reason)),
    ),
    el("span.status", { "data-status": status }, t[`status_${status}`]),
  );
}
