// The part of the address after "#/" names a view, and perhaps a session or a knowledge base in it.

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
