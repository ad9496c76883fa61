// Who may read a base.

import { path } from "../../common/api.js";
import { button, iconButton, note, warning } from "../../common/controls.js";
import { el, fill, isComposing } from "../../common/dom.js";
import { formDialog, linesOf, textField, tick } from "../parts/forms.js";
import { row, rows } from "../parts/parts.js";
import { t } from "./strings.js";

// A group's name may hold commas and spaces, so pasted text is cut only where another reader begins.
const BEFORE_A_READER = /[\s,;，；、]+(?=group:|[^\s,;，；、]*@)/;

export async function editReaders(api, knowledge) {
  const address = path`knowledge/${knowledge}/readers`;
  const { readers, keys, shut_out_keys: shutOut } = await api.get(address);
  const names = (list) => list.map(({ name }) => name);
  const fields = [
    await readerFields(api, readers),
    keys.length > 0 && warning(t.keysThatRead(names(keys))),
    shutOut.length > 0 && note(t.keysShutOut(names(shutOut))),
  ];
  const submit = (values) => api.request("PUT", address, { readers: readersIn(values) });
  formDialog({ title: t.readersOf(knowledge), help: t.readersHelp, advice: t.readersRefused, fields, submit });
}

/** Null for all members. A reader who was typed but not yet added counts too. */
export function readersIn({ limited, readers, reader }) {
  const typed = reader.split(BEFORE_A_READER).map((entry) => entry.replace(/[\s,;，；、]+$/, ""));
  return limited ? [...new Set(linesOf([readers, ...typed].join("\n")))] : null;
}

export async function readerFields(api, readers) {
  const known = [...new Set((await api.get("people")).people.flatMap(({ names }) => names))];
  const limited = tick(t.onlyThese, { type: "radio", name: "limited", value: "yes", checked: readers !== null });
  const list = el("div");
  const added = el("input", { type: "hidden", name: "readers", value: readers?.join("\n") ?? "", oninput: show });
  const onkeydown = (event) => {
    if (event.key !== "Enter" || isComposing(event)) return;
    event.preventDefault();
    add();
  };
  const oninput = () => (limited.control.checked = true);
  const field = textField(t.addReader, { name: "reader", list: "known-readers", oninput, onkeydown });
  const typed = field.querySelector("input");

  function change(entries) {
    added.value = entries.join("\n");
    added.dispatchEvent(new Event("input", { bubbles: true }));
    typed.focus();
  }

  function add() {
    const entries = readersIn({ limited: true, readers: added.value, reader: typed.value });
    typed.value = "";
    change(entries);
  }

  function show() {
    const entries = linesOf(added.value);
    const item = (entry) => {
      const remove = iconButton("x", t.remove(entry), () => change(entries.filter((other) => other !== entry)));
      return row("lock", entry, [doubt(entry, known)], remove);
    };
    fill(list, entries.length > 0 && rows(t.readers, entries.map(item)));
  }

  show();
  const options = known.map((value) => el("option", { value }));
  return [
    tick(t.allMembers, { type: "radio", name: "limited", value: "", checked: readers === null }),
    limited,
    added,
    list,
    el(
      "div.labelled",
      {},
      el("div.toolbar", {}, field, button("button", add, t.addThem)),
      el("small", {}, t.readersFormat),
      el("datalist", { id: "known-readers" }, options),
    ),
  ];
}

/** Addresses ignore letter case, and groups do not. */
function doubt(entry, known) {
  const alike = known.find((name) => name.toLowerCase() === entry.toLowerCase());
  if (known.includes(entry) || (alike && !entry.startsWith("group:"))) return null;
  return el("div.reason.warning", {}, t.matchesNoOne, alike && t.didYouMean(alike));
}
