// Titles that begin alike, in a list that cuts them short.

const HEAD = 5;
const LEAD = 3;

const wholeTitles = new WeakMap();

/** Leaves out the middle of a long opening that a label shares with another, so that what differs is in view. */
export function tellApart([...labels]) {
  for (const label of labels) if (!wholeTitles.has(label)) wholeTitles.set(label, [...label.textContent]);
  const titles = labels.map((label) => wholeTitles.get(label));
  for (const [n, title] of titles.entries()) {
    const shared = Math.max(...titles.map((other) => firstDifference(title, other)));
    const shown = shared > HEAD + LEAD ? [...title.slice(0, HEAD), "…", ...title.slice(shared - LEAD)] : title;
    labels[n].textContent = shown.join("");
  }
}

/** -1 where there is none. */
function firstDifference(title, other) {
  return (title.length > other.length ? title : other).findIndex((_, n) => title[n] !== other[n]);
}
