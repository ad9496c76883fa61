// Making a base, and renaming one.

import { ApiError, path } from "../../common/api.js";
import { addressOf, ILLEGAL_NAME, SIGN_IN } from "../parts/address.js";
import { formDialog, textField } from "../parts/forms.js";
import { readerFields, readersIn } from "./readers.js";
import { t } from "./strings.js";

/** Asks for a name and, with sign-in, who may read it. */
export async function askForBase(api, { title = t.newBaseTitle, help = SIGN_IN && t.whoMayRead, name }) {
  const fields = [nameField(name), SIGN_IN && (await readerFields(api, []))];
  const submit = (values) => createBase(api, values.name, SIGN_IN && readersIn(values));
  formDialog({ title, help, fields, action: t.create, submit });
}

/** Goes to the base. One that exists keeps its readers. */
export async function createBase(api, rawName, readers) {
  const name = checked(rawName);
  if (!SIGN_IN) await api.request("PUT", path`knowledge/${name}`);
  else if (!(await api.get("knowledge")).knowledge.some((base) => base.name === name))
    await api.request("PUT", path`knowledge/${name}/readers`, { readers });
  location.hash = addressOf("library", name);
}

/** `onRenamed(name)` is awaited before the page goes to the new name. */
export function askForName(api, old, onRenamed) {
  const submit = async (values) => {
    const name = checked(values.name);
    await api.request("PATCH", path`knowledge/${old}`, { name });
    await onRenamed(name);
    location.replace(addressOf("library", name));
  };
  formDialog({ title: t.renameNamed(old), help: t.renameHelp, fields: nameField(old), submit });
}

function nameField(value) {
  return textField(t.itsName, { name: "name", required: true, value });
}

function checked(rawName) {
  const name = rawName.trim().normalize("NFC");
  if (ILLEGAL_NAME.test(name)) throw new ApiError({ code: "invalid_request", advice: t.illegalName });
  return name;
}
