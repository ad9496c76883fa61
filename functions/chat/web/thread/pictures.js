// The pictures that stand in an answer's cited passages, and a passage as it looks on its page.

import { el } from "../common/dom.js";
import { translated } from "../common/language.js";
import { fetchPicture } from "../common/originals.js";
import { titleOf } from "./references.js";

const MOST_PICTURES = 6;

const t = translated({
  pictures: ["来源中的图片", "Pictures in the sources"],
  pictureIn: [(title) => `“${title}”中的图片`, (title) => `A picture in “${title}”`],
  citedPart: ["页面上被引用的部分", "The cited part of the page"],
});

/** Each appears once it has arrived. One whose source has changed since is left out. */
export function citedPictures(api, references) {
  const cited = references.flatMap((reference) => (reference.pictures ?? []).map((each) => ({ ...each, reference })));
  const distinct = cited.filter(({ url }, index) => cited.findIndex((other) => other.url === url) === index);
  const figures = distinct.slice(0, MOST_PICTURES).map(({ url, alt, reference }) => {
    const caption = el("figcaption", {}, `[${reference.index}] ${alt || titleOf(reference)}`);
    const figure = el("figure", { hidden: true }, caption);
    const show = (picture) => {
      figure.prepend(picture);
      figure.hidden = false;
    };
    fetchPicture(api, url, alt || t.pictureIn(titleOf(reference))).then(show, () => figure.remove());
    return figure;
  });
  return figures.length > 0 && el("div.pictures", { role: "group", "aria-label": t.pictures }, figures);
}

/** For a caller who may see no more of the page than the passage. Resolves to null where there is no picture of it. */
export async function passagePicture(api, { page_image_url: address }) {
  return address ? fetchPicture(api, address, t.citedPart).catch(() => null) : null;
}
