// A connector's settings, as a form for a new one or for one that exists.

import { el } from "../../common/dom.js";
import { formDialog, labelled, linesOf, textArea, textField, tick } from "../parts/forms.js";
import { choice } from "../parts/parts.js";
import { t } from "./connector-strings.js";

const PERIODS = ["", "1h", "1d", "7d"];
const PATTERNS = ["include", "exclude"];

export function period(every) {
  return t[`every_${every ?? ""}`] ?? t.everyOther(every);
}

/** Empty fields are not sent, so a target that is followed already keeps those settings. */
export function addConnector(save) {
  const [target, every, ...more] = fields({ every: "1d", include: [], exclude: [] });
  const options = el("details", {}, el("summary", {}, t.moreOptions), textField(t.itsName, { name: "name" }), more);
  formDialog({
    title: t.addConnector,
    help: t.connectorHelp,
    fields: [target, every, options],
    action: t.connect,
    advice: t.connectorRefused,
    submit: (values) => save(Object.fromEntries(settings(values).filter(([, value]) => value.length))),
  });
}

export function editConnector(connector, save) {
  const submit = ({ forget, ...values }) =>
    save(Object.fromEntries(settings(values).filter(([name, value]) => name !== "token" || value || forget)));
  formDialog({ title: t.editNamed(connector.name), fields: fields(connector), advice: t.connectorRefused, submit });
}

function settings(values) {
  return Object.entries(values).map(([name, text]) => [name, PATTERNS.includes(name) ? linesOf(text) : text.trim()]);
}

/**
 * Those that its type can have. A new connector has no type yet.
 * @param {Record<string, any>} connector
 */
function fields({ type, target, every, include, exclude, branch, base_url: base, username, has_token: hasToken }) {
  const is = (...types) => !type || types.includes(type);
  const isRemote = !type || target.includes("://");
  const periods = [...new Set([...PERIODS, every ?? ""])].map((each) => [each, period(each)]);
  const token = { name: "token", type: "password", autocomplete: "new-password" };
  return [
    isRemote && textField(t.target, { name: "target", value: target, required: true, inputmode: "url" }, t.targetHelp),
    labelled(t.every, choice({ name: "every" }, periods, every ?? "")),
    is("folder", "git", "site") && [
      textArea(t.include, { name: "include" }, include.join("\n"), t.globHelp),
      textArea(t.exclude, { name: "exclude" }, exclude.join("\n")),
    ],
    is("git") && textField(t.branch, { name: "branch", value: branch }),
    is("folder", "git") && textField(t.baseUrl, { name: "base_url", value: base, inputmode: "url" }, t.baseUrlHelp),
    is("git") &&
      isRemote && [
        textField(t.token, token, hasToken ? t.tokenKept : t.tokenHelp),
        hasToken && tick(t.forgetToken, { name: "forget" }),
        textField(t.username, { name: "username", value: username }),
      ],
  ];
}
