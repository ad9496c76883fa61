// Finding a cited passage in the text of its source.

const MIN_PIECE_CHARS = 6;
const MAX_GAP_CHARS = 200;
const MAX_PATTERN_CHARS = 1000;

/**
 * The `[start, end]` ranges of `text` that `snippet` quotes, in order. A snippet is not always one stretch: a table's
 * chunk repeats the header, and an abridged one has gaps. Then each of its lines and sentences is looked for.
 */
export function findPassage(text, snippet, from = 0) {
  const whole = findStretch(text, snippet.trim(), from);
  if (whole) return [whole];
  const ranges = [];
  for (const piece of snippet.split(/\n|…|(?<=[。！？]|[.!?]\s)/).map((part) => part.trim())) {
    const range = piece.length >= MIN_PIECE_CHARS && findStretch(text, piece, ranges.at(-1)?.[1] ?? from);
    if (range) ranges.push(range);
  }
  return ranges;
}

/** Like `findPassage`, but empty unless most of the snippet is there, and without a header that stands far above. */
export function locatePassage(text, snippet, page, section = "") {
  const from = pageStart(text, page);
  // A short passage, such as one side of a difference, may stand under several headings.
  const inSection = findStretch(text, snippet.trim(), Math.max(from, sectionStart(text, section)));
  if (inSection) return [inSection];
  const ranges = findPassage(text, snippet, from);
  const found = ranges.reduce((total, [start, end]) => total + end - start, 0);
  if (found < snippet.trim().length / 2) return [];
  return ranges.slice(
    Math.max(
      ranges.findLastIndex(([start], n) => start - ranges[n - 1]?.[1] > MAX_GAP_CHARS),
      0,
    ),
  );
}

export function escaped(text) {
  return text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
}

/** Where page number `page` starts. Pages are separated by form feeds. */
function pageStart(text, page) {
  return text.split("\f", (page ?? 1) - 1).reduce((offset, earlier) => offset + earlier.length + 1, 0);
}

/** Where the last of the headings in "Terms > Payment" stands, as far as they are found. */
function sectionStart(text, section) {
  return section.split(" > ").reduce((from, name) => {
    const heading = new RegExp(`(?<=^|\\f)#+ +${escaped(name)} *$`, "gm");
    heading.lastIndex = from;
    return heading.exec(text)?.index ?? from;
  }, 0);
}

function findStretch(text, stretch, from) {
  if (!stretch) return null;
  const start = text.indexOf(stretch, from);
  if (start >= 0) return [start, start + stretch.length];
  if (stretch.length > MAX_PATTERN_CHARS) return null;
  const words = stretch.split(/\s+/).map(escaped);
  const anySpacing = new RegExp(words.join(String.raw`\s*`), "g");
  anySpacing.lastIndex = from;
  const match = anySpacing.exec(text);
  return match && [match.index, anySpacing.lastIndex];
}
