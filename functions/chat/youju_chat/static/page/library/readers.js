// Who may read a base.

import { path } from "../../common/api.js";
import { note, warning } from "../../common/controls.js";
import { formDialog, linesOf, textArea, tick } from "../parts/forms.js";
import { t } from "./strings.js";

export async function editReaders(api, knowledge) {
  const address = path`knowledge/${knowledge}/readers`;
  const { readers, keys, shut_out_keys: shutOut } = await api.get(address);
  const names = (list) => list.map(({ name }) => name);
  const limited = tick(t.onlyThese, { type: "radio", name: "limited", value: "yes", checked: readers !== null });
  const oninput = () => (limited.control.checked = true);
  const fields = [
    tick(t.allMembers, { type: "radio", name: "limited", value: "", checked: readers === null }),
    limited,
    textArea(t.readers, { name: "readers", rows: 4, oninput }, readers?.join("\n"), t.readersFormat),
    keys.length > 0 && warning(t.keysThatRead(names(keys))),
    shutOut.length > 0 && note(t.keysShutOut(names(shutOut))),
  ];
  const submit = async (values) => {
    await api.request("PUT", address, {
      readers: values.limited ? linesOf(values.readers.replace(/[,，]/g, "\n")) : null,
    });
  };
  formDialog({ title: t.readersOf(knowledge), help: t.readersHelp, advice: t.readersRefused, fields, submit });
}
