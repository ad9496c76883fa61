// Getting in, by signing in or with a key, and leaving.

import { Api, query, SERVICE } from "../../common/api.js";
import { failure, failureBox, note, seal } from "../../common/controls.js";
import { el, fill } from "../../common/dom.js";
import { clearStorage, inBrowser, inTab, setOwner } from "../../common/storage.js";
import { SIGN_IN } from "../parts/address.js";
import { labelled, tick } from "../parts/forms.js";
import { preferences } from "./preferences.js";
import { t } from "./strings.js";

const remembered = inBrowser("key");
const forThisTab = inTab("key");
const wasSignedIn = inTab("signed in");
const signOutOwed = inBrowser("sign-out owed");
const otherTabs = new BroadcastChannel(`youju ${SERVICE} sign-out`);

/** Resolves with `{api, config}` once the service lets the reader in. Until then, `root` shows the ways in. */
export async function enter(root, onWait) {
  const attempt = async (key) => {
    const api = new Api(key, { onWait });
    const config = await api.get("config");
    // When a key is revoked or a sign-in ends while the page is open, the page starts again as on a first visit.
    api.onUnauthorized = () => location.reload();
    setOwner(config.caller.id);
    wasSignedIn.value = config.caller.signed_in;
    return { api, config };
  };
  const signInError = takeSignInError();
  otherTabs.onmessage = ({ data: owed }) => leave(owed);
  if (signOutOwed.value) await endSignIn();
  signOutOwed.value = null;
  try {
    return await attempt(heldKey());
  } catch (error) {
    if (!["unauthorized", "forbidden"].includes(error.code)) throw error;
    remembered.value = forThisTab.value = null;
    return new Promise((resolve) => {
      const form = keyForm(attempt, resolve, error);
      const ways = SIGN_IN
        ? [signInPrompt(signInError), el("details", {}, el("summary", {}, t.useKey), form)]
        : [
            el("h1", {}, t.keyTitle),
            el("p", {}, t.keyHelp),
            el("code", {}, "youju keys create --name me --role admin"),
            form,
          ];
      fill(root, el("main.entrance", {}, el("div", {}, seal(), ways, el("footer", {}, preferences()))));
      root.querySelector("a, input").focus();
    });
  }
}

export function heldKey() {
  return forThisTab.value ?? remembered.value;
}

export function rememberKey(api, key) {
  remembered.value = key;
  api.headers = new Api(key).headers;
}

export async function signOut(caller) {
  // Only the service can take its cookie back. If it cannot be reached, the page asks again before it shows anything.
  fill(document.body);
  signOutOwed.value = caller.signed_in;
  if (caller.signed_in) await endSignIn().then(() => (signOutOwed.value = false), console.warn);
  otherTabs.postMessage(signOutOwed.value);
  leave(signOutOwed.value);
}

function endSignIn() {
  return new Api(null).post("../auth/logout");
}

/** Nothing that was read or typed stays behind. */
function leave(owed) {
  clearStorage();
  signOutOwed.value = owed || null;
  fill(document.body);
  location.replace(SERVICE);
}

function takeSignInError() {
  const address = new URL(location.href);
  const code = address.searchParams.get("sign_in_error");
  address.searchParams.delete("sign_in_error");
  if (code) history.replaceState(null, "", address);
  return code;
}

function signInPrompt(code) {
  const prompt = ["not_a_member", "unverified_email", "too_many_groups"].includes(code) && "select_account";
  const href = `auth/login?${query({ next: `/${location.search}${location.hash}`, prompt })}`;
  return [
    el("h1", {}, t.signInTitle),
    code
      ? failureBox(t[`signIn_${code}`] ?? t.error)
      : wasSignedIn.value
        ? note(t.signInEnded)
        : el("p", {}, t.signInHelp),
    el("a.button.primary", { href }, prompt ? t.otherAccount : t.signIn),
  ];
}

function keyForm(attempt, onAccepted, refusal) {
  // Anything but printable ASCII cannot go into a header.
  const field = el("input.field", {
    type: "password",
    required: true,
    pattern: String.raw`\s*[!-~]+\s*`,
    autocomplete: "off",
  });
  const remember = tick(t.keyRemember);
  const outcome = el("div", {}, refusal.code === "forbidden" && failure(refusal));
  const onsubmit = async (event) => {
    event.preventDefault();
    try {
      const key = field.value.trim();
      const access = await attempt(key);
      (remember.control.checked ? remembered : forThisTab).value = key;
      onAccepted(access);
    } catch (error) {
      fill(outcome, failure(error));
      field.select();
    }
  };
  return el(
    "form",
    { onsubmit },
    labelled(t.key, field),
    remember,
    outcome,
    el("button.button.primary", {}, t.keyContinue),
  );
}
