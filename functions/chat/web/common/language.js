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

/**
 * Turns `{name: [chinese, english]}` into an object whose values are in the chosen language.
 * @template {object} Table
 * @param {Table} table
 * @returns {Record<keyof Table, any>}
 */
export function translated(table) {
  return new Proxy(table, { get: (_, name) => table[name]?.[chosen === "zh" ? 0 : 1] });
}

export function number(value) {
  return value.toLocaleString(chosen);
}

/** A date without a time is a day of the reader's calendar, where `Date` would take it as UTC. */
export function moment(timestamp) {
  return new Date(/^[\d-]{10}$/.test(timestamp) ? `${timestamp}T00:00` : timestamp);
}

export function day(timestamp) {
  return moment(timestamp).toLocaleDateString(chosen, { dateStyle: "medium" });
}

export function time(timestamp) {
  return moment(timestamp).toLocaleString(chosen, { dateStyle: "medium", timeStyle: "short" });
}

export function age(timestamp) {
  const midnight = (date) => date.setHours(0, 0, 0, 0);
  const days = Math.round((midnight(moment(timestamp)) - midnight(new Date())) / 86_400_000);
  const [unit, length] = Object.entries({ year: 365, month: 30.4 }).find(([, n]) => Math.abs(days) >= n) ?? ["day", 1];
  const words = new Intl.RelativeTimeFormat(chosen, { numeric: unit === "day" ? "auto" : "always" });
  return words.format(Math.trunc(days / length), /** @type {Intl.RelativeTimeFormatUnit} */ (unit));
}

export function timezone() {
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  return timeZone === "Etc/Unknown" ? undefined : timeZone;
}

export function plural(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}
