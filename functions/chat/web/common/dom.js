// Building elements. Children and attributes are set as text, so nothing here can turn a name or a title into markup.

/** `el("a.card", {href, onclick}, "text")`. Attributes and children that are false, null or undefined are left out. */
export function el(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (isPresent(value)) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isPresent));
  return element;
}

/** Replaces an element without dropping the keyboard's focus to the top of the page. */
export function replace(element, ...replacements) {
  element.parentElement?.closest("[tabindex]")?.focus({ preventScroll: true });
  element.replaceWith(...replacements);
}

/** Returns a function that gives the focus back to what has it now or, if that is gone, to the part around it. */
export function focusKeeper(root = document) {
  const places = [];
  for (let place = root.activeElement; place; place = place.parentElement?.closest("[tabindex]")) places.push(place);
  return () => places.find((place) => place.checkVisibility())?.focus({ preventScroll: true });
}

/** Hands a file that the page holds to the browser's downloads. */
export function saveFile(name, blob) {
  const href = URL.createObjectURL(blob);
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Safari ends a composition before it reports the key that ended it, and marks that key with code 229. */
export function isComposing(event) {
  return event.isComposing || event.keyCode === 229;
}

function isPresent(value) {
  return value !== false && value !== null && value !== undefined;
}
