// Questions that are offered before the first one is asked.

import { button } from "../common/controls.js";
import { el } from "../common/dom.js";
import { icon } from "../common/icons.js";
import { t } from "../common/strings.js";

export function suggestions(questions, ask) {
  const buttons = questions.map((text) => button("suggestion", () => ask(text), el("span", {}, text), icon("send")));
  return buttons.length > 0 && el("div.suggestions", { role: "group", "aria-label": t.suggestions }, buttons);
}
