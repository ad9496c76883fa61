// The language of the labels. Answers follow the language of the question instead.

let chosen = "en";

export function language() {
  return chosen;
}

/** Takes the first of the given language tags, then of the browser's, that is Chinese or English. */
export function chooseLanguage(...tags) {
  const known = [...tags, ...navigator.languages].find((tag) => /^(zh|en)\b/i.test(tag ?? ""));
  chosen = known?.slice(0, 2).toLowerCase() ?? "en";
}

/** Turns `{name: [chinese, english]}` into an object whose values are in the chosen language. */
export function translated(table) {
  return new Proxy(table, { get: (_, name) => table[name]?.[chosen === "zh" ? 0 : 1] });
}

export function number(value) {
  return value.toLocaleString(chosen);
}

export function day(timestamp) {
  return new Date(timestamp).toLocaleDateString(chosen);
}

export function plural(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}
