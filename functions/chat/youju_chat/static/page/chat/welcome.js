// What a chat shows before its first question.

import { seal } from "../../common/controls.js";
import { el } from "../../common/dom.js";
import { icon } from "../../common/icons.js";
import { suggestions } from "../../thread/suggestions.js";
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
  return el("a.button", { href: addressOf("library") }, icon("upload"), t.firstUpload);
}
