// Adopted style sheets work in a shadow root too, and need no `style-src` from the site that shows the widget.

const COMMON = ["theme", "controls", "thread", "prose", "passages"];

/** Gives `root` the styles that page and widget share, and then its own. */
export async function adoptStyles(root, ownUrls) {
  const urls = [...COMMON.map((name) => new URL(`${name}.css`, import.meta.url)), ...ownUrls];
  root.adoptedStyleSheets = [...root.adoptedStyleSheets, ...(await Promise.all(urls.map(sheetAt)))];
}

async function sheetAt(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return new CSSStyleSheet().replace(await response.text());
}
