// The access key: asking for it, keeping it and forgetting it.

import { Api } from "../../common/api.js";
import { failure, seal } from "../../common/controls.js";
import { el, fill } from "../../common/dom.js";
import { inBrowser, inTab } from "../../common/storage.js";
import { t } from "../parts/strings.js";

const remembered = inBrowser("key");
const forThisTab = inTab("key");

/** Resolves with `{key, config}` once the service lets the reader in. */
export async function signIn() {
  try {
    return await attempt(forThisTab.value ?? remembered.value);
  } catch (error) {
    if (!["unauthorized", "forbidden"].includes(error.code)) throw error;
    forget();
    return new Promise((resolve) => {
      fill(document.body, el("main.entrance", {}, keyForm(resolve, error)))
        .querySelector("input")
        .focus();
    });
  }
}

export function signOut() {
  forget();
  location.hash = "";
  location.reload();
}

function forget() {
  remembered.value = forThisTab.value = null;
}

async function attempt(key) {
  return { key, config: await new Api(key).get("config") };
}

function keyForm(onAccepted, refusal) {
  // Anything but printable ASCII cannot go into a header.
  const field = el("input.field", {
    type: "password",
    required: true,
    pattern: String.raw`\s*[!-~]+\s*`,
    autocomplete: "off",
  });
  const remember = el("input", { type: "checkbox" });
  const outcome = el("div", {}, refusal.code === "forbidden" && failure(refusal));
  const onsubmit = async (event) => {
    event.preventDefault();
    try {
      const access = await attempt(field.value.trim());
      (remember.checked ? remembered : forThisTab).value = access.key;
      onAccepted(access);
    } catch (error) {
      fill(outcome, failure(error));
      field.select();
    }
  };
  return el(
    "form",
    { onsubmit },
    seal(),
    el("h1", {}, t.keyTitle),
    el("p", {}, t.keyHelp),
    el("code", {}, "youju keys create --name me --role admin"),
    el("label", {}, t.key, field),
    el("label.choice", {}, remember, t.keyRemember),
    outcome,
    el("button.button.primary", {}, t.keyContinue),
  );
}
