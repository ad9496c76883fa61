// Writing or editing a curated answer.

import { ApiError, path } from "../../common/api.js";
import { el } from "../../common/dom.js";
import { translated } from "../../common/language.js";
import { formDialog, labelled, linesOf, textArea, textField } from "./forms.js";
import { choice } from "./parts.js";
import { pageStrings } from "./strings.js";

const PREVIEW_DELAY = 250;

const t = translated({
  ...pageStrings,
  answerHelp: [
    "以后再问这个问题，会原样给出这个答案。多写几种问法，更容易匹配。",
    "It is given word for word to this question. More wordings make it easier to match.",
  ],
  preview: ["访客看到的样子", "What a visitor sees"],
  product: ["商品 ID", "Product ID"],
  productHelp: [
    "填写后，答案只用于这件商品。留空则用于所有商品。",
    "The answer is given only for this product. Leave it empty for all.",
  ],
});

/**
 * `bases` are those that it may go into. With an `id`, it replaces that answer.
 * @param {import("../../common/api.js").Api} api
 * @param {{bases: string[], id?: string, questions?: string[], answer?: string, product?: string, url?: string}} draft
 * @param {(knowledge: string) => void} onSaved
 */
export function editAnswer(api, { bases, id, questions = [], answer = "", product, url }, onSaved) {
  const submit = async (values) => {
    const { knowledge = bases[0] } = values;
    const answers = [
      { id, questions: linesOf(values.questions), answer: values.answer, product_id: values.product, url },
    ];
    const {
      sources: [{ error }],
    } = await api.post(path`knowledge/${knowledge}/answers`, { answers });
    if (error) throw new ApiError({ code: "invalid_request", message: error });
    onSaved(knowledge);
  };
  const fields = [
    textArea(t.wordings, { name: "questions", required: true, rows: 3 }, questions.join("\n"), t.wordingsHelp),
    ...withPreview(api, answer, questions.length > 0),
    textField(t.product, { name: "product", value: product ?? "" }, t.productHelp),
    bases.length > 1 &&
      labelled(
        t.base,
        choice(
          { name: "knowledge" },
          bases.map((name) => [name, name]),
        ),
      ),
  ];
  formDialog({ title: id ? t.editAnswer : t.writeAnswer, help: t.answerHelp, fields, submit });
}

function withPreview(api, answer, autofocus) {
  const prose = el("div.prose");
  const preview = el("section.labelled", { "aria-label": t.preview, hidden: true }, el("small", {}, t.preview), prose);
  let latest;
  const show = (text) => {
    clearTimeout(latest);
    const own = setTimeout(async () => {
      const { html } = await api.post("insights/preview", { answer: text }).catch(() => ({ html: "" }));
      if (own !== latest) return;
      prose.innerHTML = html;
      preview.hidden = !html;
    }, PREVIEW_DELAY);
    latest = own;
  };
  if (answer) show(answer);
  const attributes = {
    name: "answer",
    required: true,
    rows: 5,
    autofocus,
    oninput: ({ target }) => show(target.value),
  };
  return [textArea(t.answer, attributes, answer, t.answerFormat), preview];
}
