// Making a key, and showing it the one time that it can be seen.

import { ApiError, SERVICE } from "../../common/api.js";
import { button, copyButton, warning } from "../../common/controls.js";
import { el } from "../../common/dom.js";
import { formDialog, labelled, linesOf, textArea, textField, tick } from "../parts/forms.js";
import { choice } from "../parts/parts.js";
import { t } from "./strings.js";

const WIDGET_LIMITS = { daily_tokens: 200_000, requests_per_minute: 300, visitor_requests_per_minute: 20 };
export const LIMITS = Object.keys(WIDGET_LIMITS);

/** `kind` is admin, chat, widget or personal. */
export function askForKey({ api, config, selection }, kind, onCreated) {
  const submit = async (values, form) => {
    /** @type {Partial<ReturnType<typeof chatRights>>} */
    const body = kind === "personal" ? {} : kind === "admin" ? { role: "admin" } : chatRights(values, form);
    const held = config.assistants.find(({ name }) => name === body.assistant);
    if (body.origins?.length && !body.knowledge && !held?.knowledge.length)
      throw new ApiError({ code: "invalid_request", advice: t.pickABase });
    onCreated(await api.post(kind === "personal" ? "me/keys" : "keys", { name: values.name, ...body }));
  };
  const fields = [
    textField(t.itsName, { name: "name", required: true }),
    ["chat", "widget"].includes(kind) && chatFields(kind === "widget", selection.bases, config.assistants),
  ];
  formDialog({
    title: t[`new_${kind}`],
    help: t[`help_${kind}`],
    fields,
    action: t.create,
    advice: t.keyRefused,
    submit,
  });
}

function chatFields(forWidget, bases, assistants) {
  const ticks = bases.map(({ name }) => tick(name, { name: "knowledge", value: name }));
  const limit = (name) => textField(t[name], { name, type: "number", min: 0, value: forWidget && WIDGET_LIMITS[name] });
  const origins = textArea(t.origins, { name: "origins", required: forWidget }, "", t.originsHelp);
  const held = [["", t.anyAssistant], ...assistants.map(({ name, title }) => [name, title || name])];
  return [
    assistants.length > 0 && labelled(t.assistant, choice({ name: "assistant" }, held), t.assistantHelp),
    el("fieldset", {}, el("legend", {}, forWidget ? t.knowledge : t.basesOrAll), ticks),
    forWidget ? origins : tick(t.read_sources, { name: "read_sources" }),
    el(
      "details",
      {},
      el("summary", {}, t.moreOptions),
      forWidget ? tick(t.mayAttach, { name: "attachments" }) : origins,
      LIMITS.map(limit),
      el("p", {}, t.limitsHelp),
    ),
  ];
}

function chatRights(values, form) {
  return {
    role: "chat",
    knowledge: values.knowledge && form.getAll("knowledge"),
    assistant: values.assistant || undefined,
    origins: linesOf(values.origins),
    attachments: Boolean(values.attachments),
    read_sources: Boolean(values.read_sources),
    ...Object.fromEntries(LIMITS.map((name) => [name, values[name] ? Number(values[name]) : undefined])),
  };
}

export function newKey(kind, { name, key, knowledge, assistant, restricted_knowledge: restricted }, mostBases, onDone) {
  const tag = () =>
    el("script", {
      src: new URL("widget.js", SERVICE),
      async: true,
      "data-key": key,
      "data-assistant": assistant,
      // A question may name only so many bases, but one that names none reads all of the key's.
      "data-knowledge": !assistant && knowledge.length <= mostBases && knowledge.join(),
    });
  const preview = () => {
    endPreview();
    const script = tag();
    script.onload = () => document.querySelector("youju-widget").shadowRoot.querySelector("button").click();
    card.append(script);
  };
  const mcp = { mcpServers: { youju: { url: new URL("mcp", SERVICE), headers: { Authorization: `Bearer ${key}` } } } };
  const card = el(
    "section.new-key",
    { tabindex: -1, "aria-label": t.created(name) },
    el("h2", {}, t.created(name)),
    snippet(t.shownOnce, key),
    restricted?.length > 0 && warning(t.readsRestricted(restricted)),
    kind === "widget" &&
      snippet(t.scriptTag, tag().outerHTML.replace('async=""', "async").replaceAll(" data-", "\n  data-")),
    kind === "personal" && snippet(t.mcpEntry, JSON.stringify(mcp, null, 2)),
    el(
      "div.toolbar",
      {},
      kind === "widget" && button("button", preview, t.preview),
      button("button.primary", onDone, t.done),
    ),
  );
  return card;
}

export function endPreview() {
  document.querySelector("youju-widget")?.remove();
}

function snippet(label, text) {
  return el("figure", {}, el("figcaption", {}, label, copyButton(text)), el("pre", {}, text));
}
