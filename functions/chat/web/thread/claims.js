// Each sentence of an LLM's answer with its proof: the source's own words, on hover, tap or focus.

import { button } from "../common/controls.js";
import { el, fill } from "../common/dom.js";
import { icon } from "../common/icons.js";
import { escaped } from "../common/matching.js";
import { plainWords } from "../common/passages.js";
import { t } from "../common/strings.js";
import { titleOf } from "./references.js";

const LETTER = /[\p{L}\p{N}]/gu;
const UNSHOWN_MARKDOWN = /\]\([^)]*\)|^\s*(?:```|~~~).*|&#?\w+;/gm;
const FORMULA = /\$\$[\s\S]*?\$\$|\$[^$\n]*\$|\\\([\s\S]*?\\\)|\\\[[\s\S]*?\\\]/g;
const CLOSING = /^[^\p{L}\p{N}\s]*/u;
const VERDICT_ICONS = { supported: "check", calculated: "check", unsupported: "alert", unchecked: "question" };
const ENDING_CHARS = 200;
const LINGER_MS = 250;

/** An answer's Markdown for the clipboard, with the mark on each sentence that was not found in its source. */
export function withFlags(markdown, claims = []) {
  const flag = t.aside(t.claim_unsupported);
  let [done, rest] = ["", markdown];
  let unplaced = "";
  for (const { text, verdict } of claims) {
    const letters = [...text.replace(/\s/g, "")].slice(-ENDING_CHARS).map(escaped);
    const found = rest.match(new RegExp(letters.join(String.raw`(?:\s|\[\d+\])*`)));
    const end = found ? found.index + found[0].length : 0;
    [done, rest] = [done + rest.slice(0, end), rest.slice(end)];
    if (verdict === "unsupported" && found) done += flag;
    else if (verdict === "unsupported") unplaced += `\n\n“${text}”${flag}`;
  }
  return done + rest + unplaced;
}

export class Claims {
  #ofElement = new WeakMap();
  #shown = null;
  #leaving;

  constructor(prose, claims, references, onOpen) {
    this.prose = prose;
    this.references = references;
    this.onOpen = onOpen;
    this.element = el("div.proof", { hidden: true, onpointerenter: () => clearTimeout(this.#leaving) });
    this.#watchLeaving(this.element);
    let rest = 0;
    for (const claim of claims) rest = this.#mark(claim, rest);
    let latest;
    for (const element of prose.querySelectorAll(".claim, [data-cite]")) {
      latest = this.#ofElement.get(element) ?? latest;
      if (!element.dataset.cite || !latest?.citations.includes(Number(element.dataset.cite))) continue;
      this.#watch(element, latest);
    }
  }

  /** What a citation marker opens: its source, at the quote of the sentence that it follows. */
  target(marker, reference) {
    const claim = this.#ofElement.get(marker);
    this.hide();
    return claim?.quote && this.#sourceOf(claim) === reference ? { ...reference, quote: claim.quote } : reference;
  }

  hide() {
    if (this.element.matches(":focus-within")) this.prose.closest("[tabindex]").focus({ preventScroll: true });
    this.element.hidden = true;
    this.#light(null);
  }

  /** A claim is Markdown and the answer is HTML, so only their letters and digits are compared. Returns where it ends. */
  #mark(claim, from) {
    const letters = lettersOf(this.prose);
    const shown = claim.text.replace(UNSHOWN_MARKDOWN, "");
    const spellings = [shown, claim.text, shown.replace(FORMULA, "")].map((text) => text.match(LETTER)?.join(""));
    const wanted = spellings.find((spelling) => spelling && letters.text.includes(spelling, from));
    const start = wanted ? letters.text.indexOf(wanted, from) : -1;
    const spans =
      start < 0 ? [] : wrap(letters.places[start], letters.places[start + wanted.length - 1], letters.nodes);
    for (const span of spans) {
      span.dataset.verdict = claim.verdict;
      this.#watch(span, claim);
    }
    if (claim.verdict === "unsupported") {
      const flag = this.#watch(
        button("flag", () => {}, t.claim_unsupported),
        claim,
      );
      if (spans.length) (spans.at(-1).closest("a, pre, code:not(pre *)") ?? spans.at(-1)).after(flag);
      else this.prose.append(el("p", {}, `“${claim.text}”`, flag));
    }
    return start < 0 ? from : start + wanted.length;
  }

  #watch(element, claim) {
    const show = () => this.#show(claim, element);
    this.#ofElement.set(element, claim);
    element.addEventListener("pointerenter", ({ pointerType }) => pointerType === "mouse" && show());
    element.addEventListener("focusin", () => element.matches(":focus-visible") && show());
    if (!element.dataset.cite) element.addEventListener("click", show);
    this.#watchLeaving(element);
    return element;
  }

  /** The card lingers, so that the pointer can reach it. */
  #watchLeaving(element) {
    element.addEventListener("pointerleave", ({ pointerType }) => {
      if (pointerType === "mouse") this.#leaving = setTimeout(() => this.hide(), LINGER_MS);
    });
  }

  #show(claim, anchor) {
    clearTimeout(this.#leaving);
    if (claim === this.#shown) return;
    const { verdict, quote, missing = [] } = claim;
    const source = this.#sourceOf(claim);
    const open = () => {
      this.hide();
      this.onOpen({ ...source, quote });
    };
    fill(
      this.element,
      el(
        "strong",
        { "data-verdict": verdict },
        icon(VERDICT_ICONS[verdict]),
        t[`claim_${verdict}`],
        missing.length > 0 && t.missing(missing),
      ),
      quote &&
        source && [
          !["supported", "calculated"].includes(verdict) && el("small", {}, t.nearest),
          el("blockquote", {}, plainWords(quote)),
          el(
            "div",
            {},
            el("span", {}, `[${source.index}] ${titleOf(source)}`),
            button("text-button", open, t.showInSource),
          ),
        ],
    );
    this.element.hidden = false;
    this.#light(claim);
    this.#place(anchor);
  }

  /** Below the sentence, or above it where the thread ends too soon. */
  #place(anchor) {
    const [line, frame, thread] = [anchor, this.element.offsetParent, anchor.closest(".thread")].map((element) =>
      element.getBoundingClientRect(),
    );
    const height = this.element.offsetHeight + 6;
    const above = line.bottom + height > thread.bottom && line.top - height > thread.top;
    this.element.style.top = `${(above ? line.top - height : line.bottom + 6) - frame.top}px`;
  }

  #light(claim) {
    this.#shown = claim;
    for (const span of this.prose.querySelectorAll(".claim"))
      span.classList.toggle("lit", this.#ofElement.get(span) === claim);
    for (const type of ["pointerdown", "focusin", "keydown"]) {
      (claim ? addEventListener : removeEventListener)(type, this.#dismiss, { capture: true });
    }
  }

  #dismiss = (event) => {
    if (event.key === "Escape") event.stopPropagation();
    else if (event.key || event.composedPath().includes(this.element)) return;
    this.hide();
  };

  #sourceOf({ citations, quote }) {
    const cited = this.references.filter(({ index }) => !citations.length || citations.includes(index));
    return cited.find(({ snippet }) => snippet.includes(quote)) ?? cited[0];
  }
}

/** The letters and digits that `prose` shows outside its controls and formulas, with the text node and offset of each. */
function lettersOf(prose) {
  const letters = { text: "", places: [], nodes: [] };
  const walker = document.createTreeWalker(prose, NodeFilter.SHOW_TEXT);
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    if (node.parentElement.closest("button, .code-bar, math")) continue;
    letters.nodes.push(node);
    for (const { 0: letter, index } of node.nodeValue.matchAll(LETTER)) {
      letters.text += letter;
      for (let unit = 0; unit < letter.length; unit += 1) letters.places.push({ node, offset: index + unit });
    }
  }
  return letters;
}

/** Puts the text from the first letter to the last, and the punctuation that closes it, into spans. */
function wrap(first, last, nodes) {
  const end = last.offset + 1 + last.node.data.slice(last.offset + 1).match(CLOSING)[0].length;
  const within = nodes.slice(nodes.indexOf(first.node), nodes.indexOf(last.node) + 1);
  return within
    .filter(({ data }) => data.trim())
    .map((node) => {
      const [range, span] = [new Range(), el("span.claim")];
      range.setStart(node, node === first.node ? first.offset : 0);
      range.setEnd(node, node === last.node ? end : node.length);
      range.surroundContents(span);
      return span;
    });
}
