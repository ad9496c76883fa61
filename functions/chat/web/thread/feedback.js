// Thumbs under an answer, and the comment that may follow one.

import { ApiError, path } from "../common/api.js";
import { iconButton, note } from "../common/controls.js";
import { el, fill } from "../common/dom.js";
import { t } from "../common/strings.js";

const MAX_COMMENT_CHARS = 2000;

export class Feedback {
  #saving = Promise.resolve();

  /** `given` is the stored `{rating, comment}`, if there is one. */
  constructor({ api, failure }, messageId, given) {
    this.api = api;
    this.failure = failure;
    this.address = path`messages/${messageId}/feedback`;
    this.thumbs = ["up", "down"].map((rating) => {
      const thumb = iconButton("thumb", t[`rate_${rating}`], () => this.#inTurn(() => this.#rate(rating)));
      thumb.dataset.rating = rating;
      return thumb;
    });
    this.element = el("div.feedback", { tabindex: -1 });
    this.#show(given?.rating);
  }

  /** Quick clicks must reach the service in their order. */
  #inTurn(save) {
    this.#saving = this.#saving.then(save).catch((error) => {
      if (error.code === "forbidden") fill(this.element, note(t.ratedByAsker));
      else fill(this.element, this.element.querySelector("form"), this.failure(error));
    });
  }

  /** A second click on a thumb takes the rating back. */
  async #rate(rating) {
    const withdrawn = rating === this.rating;
    await (withdrawn ? this.api.request("DELETE", this.address) : this.#save(rating));
    if (withdrawn) this.#show();
    fill(this.element, !withdrawn && this.#form());
    this.element.scrollIntoView({ block: "nearest" });
  }

  /** The service replies with the rating that stands, which for an admin in another's chat may be the asker's. */
  async #save(rating, comment) {
    const standing = await this.api.post(this.address, { rating, comment });
    this.#show(standing.rating);
    const isOwn = standing.rating === rating && (standing.comment ?? undefined) === comment;
    if (!isOwn) throw new ApiError({ code: "forbidden" });
  }

  #show(rating) {
    this.rating = rating;
    for (const thumb of this.thumbs) thumb.ariaPressed = String(thumb.dataset.rating === rating);
  }

  #form() {
    const field = el("input.field", { placeholder: t.comment, "aria-label": t.comment, maxlength: MAX_COMMENT_CHARS });
    const onsubmit = (event) => {
      event.preventDefault();
      this.#inTurn(async () => {
        await this.#save(this.rating, field.value.trim() || undefined);
        fill(this.element, el("p", { role: "status" }, t.thanks)).focus();
      });
    };
    return el("form", { onsubmit }, field, el("button.button", {}, t.submit));
  }
}
