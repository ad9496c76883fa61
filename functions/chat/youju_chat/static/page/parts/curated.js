// Writing or editing a curated answer.

import { ApiError, path } from "../../common/api.js";
import { formDialog, labelled, linesOf, textArea } from "./forms.js";
import { choice } from "./parts.js";
import { t } from "./strings.js";

/** `bases` are those that it may go into. With an `id`, it replaces that answer. */
export function editAnswer(api, { bases, id, questions = [], answer = "" }, onSaved) {
  const submit = async (values) => {
    const { knowledge = bases[0] } = values;
    const answers = [{ id, questions: linesOf(values.questions), answer: values.answer }];
    const {
      sources: [{ error }],
    } = await api.post(path`knowledge/${knowledge}/answers`, { answers });
    if (error) throw new ApiError({ code: "invalid_request", message: error });
    onSaved(knowledge);
  };
  const fields = [
    textArea(t.wordings, { name: "questions", required: true, rows: 3 }, questions.join("\n"), t.wordingsHelp),
    textArea(
      t.answer,
      { name: "answer", required: true, rows: 7, autofocus: questions.length > 0 },
      answer,
      t.answerFormat,
    ),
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
