// The part of the address after "#/" names a view, perhaps a session or a knowledge base in it, and the view's state:
// #/library/handbook?q=travel. So a reload, Back and a shared link all lead to the same screen.

import { query } from "../../common/api.js";

/** Whether this service lets people sign in. */
export const SIGN_IN = document.documentElement.dataset.signIn === "on";

/** For a base or an assistant. An address cannot hold "." or ".." as a part of its path. */
export const ILLEGAL_NAME = /[,/]|^\.?\.?$/;

const latest = new Map();

/** A view is found again in the state in which it was left. */
export function addressOf(view, subject) {
  return subject ? `#/${view}/${encodeURIComponent(subject)}` : (latest.get(`#/${view}`) ?? `#/${view}`);
}

/** The view and its subject, without the state. */
export function place() {
  return location.hash.split("?")[0];
}

export function currentAddress() {
  const [, view, subject] = place().split("/");
  try {
    return { view, subject: subject && decodeURIComponent(subject) };
  } catch {
    return { view };
  }
}

/** The shown view's state, as texts by name. Anyone can type an address, so they may be anything. */
export function viewState() {
  latest.set(place(), location.hash);
  return Object.fromEntries(new URLSearchParams(location.hash.slice(place().length)));
}

/** An empty value removes its name. With `step`, Back returns to the state before, through the view's `show`. */
export function setViewState(changes, { step = false } = {}) {
  const state = String(query({ ...viewState(), ...changes }));
  const address = state ? `${place()}?${state}` : place();
  latest.set(place(), address);
  if (address === location.hash) return;
  if (step) history.pushState(null, "", address);
  else history.replaceState(history.state, "", address);
}
