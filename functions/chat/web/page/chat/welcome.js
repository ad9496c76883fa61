// What a chat shows before its first question.

import { button, failure, seal } from "../../common/controls.js";
import { el } from "../../common/dom.js";
import { icon } from "../../common/icons.js";
import { suggestions } from "../../thread/suggestions.js";
import { askForBase } from "../library/creation.js";
import { addressOf } from "../parts/address.js";
import { t } from "./strings.js";

const MAX_LINKED_SUGGESTIONS = 6;

export function welcome({ api, config, selection }, assistant, ask) {
  const linked = new URLSearchParams(location.search).getAll("suggest").filter((text) => text.trim());
  const isEmpty = selection.bases.every(({ sources }) => !sources);
  return [
    seal(),
    el("h2", {}, assistant?.title || t.welcome),
    el("p", {}, assistant?.greeting || t.welcomeHelp),
    suggestions(linked.length ? linked.slice(0, MAX_LINKED_SUGGESTIONS) : (assistant?.suggestions ?? []), ask),
    isEmpty && (config.caller.role === "admin" ? firstSteps(api, config) : el("p", {}, t.nothingToRead)),
  ];
}

function firstSteps(api, config) {
  const step = (name, iconName, onclick) =>
    button("first-step", onclick, icon(iconName), el("strong", {}, t[`first_${name}`]), t[`about_${name}`]);
  const fillBase = (kind) => () =>
    askForBase(api, { title: t[`first_${kind}`], help: t[`help_${kind}`], name: t[`name_${kind}`] }).catch((error) =>
      steps.after(failure(error)),
    );
  const steps = el(
    "div.first-steps",
    { role: "group", "aria-label": t.firstSteps },
    step("documents", "upload", fillBase("documents")),
    step("chats", "chat", fillBase("chats")),
    !config.llm && step("model", "bulb", () => (location.hash = addressOf("model"))),
  );
  return steps;
}
