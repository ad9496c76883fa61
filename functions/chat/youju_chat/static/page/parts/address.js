// The part of the address after "#/" names a view, and perhaps a session or a knowledge base in it.

/** Whether this service lets people sign in. */
export const SIGN_IN = document.documentElement.dataset.signIn === "on";

export function addressOf(view, subject) {
  return subject ? `#/${view}/${encodeURIComponent(subject)}` : `#/${view}`;
}

export function currentAddress() {
  const [, view, subject] = location.hash.split("/");
  try {
    return { view, subject: subject && decodeURIComponent(subject) };
  } catch {
    return { view };
  }
}
