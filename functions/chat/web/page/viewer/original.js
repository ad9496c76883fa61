// A source's own file: its pages as pictures, and its download.

import { button, failure, iconButton } from "../../common/controls.js";
import { el, fill, saveFile } from "../../common/dom.js";
import { icon } from "../../common/icons.js";
import { fetchFile, fetchPicture } from "../../common/originals.js";
import { load } from "../parts/parts.js";
import { t } from "./strings.js";

const PAGE_BREAK = "\f";

export function downloadButton(api, address, onFailure) {
  const download = async () => {
    if (control.ariaBusy) return;
    control.ariaBusy = true;
    fill(control, el("span.spinner"), t.download);
    try {
      const { blob, name } = await fetchFile(api, address);
      saveFile(name, blob);
    } catch (error) {
      onFailure(failure(error));
    }
    control.ariaBusy = null;
    fill(control, icon("download"), t.download);
  };
  const control = button("text-button", download, icon("download"), t.download);
  return control;
}

/** All pages of a whole `source`, from the one that `target` cites. Rejects if that one cannot be had. */
export async function pagePictures(api, source, target) {
  const count = source.text.split(PAGE_BREAK).length;
  const cited = Math.min(target.page ?? 1, count);
  const picture = (number) => {
    const isCited = number === cited && target.page_image_url;
    const address = isCited ? target.page_image_url : source.page_image_url.replace(/page=1$/, `page=${number}`);
    return fetchPicture(api, address, t.page(number));
  };
  const sheet = el("div.sheet-picture", {}, await picture(cited));
  const turn = (wanted) => {
    const number = Math.min(Math.max(Math.round(wanted) || 1, 1), count);
    field.value = number;
    [previous.ariaDisabled, next.ariaDisabled] = [number === 1, number === count];
    if (number !== shown) load(sheet, () => picture(number), { quietly: true });
    shown = number;
  };
  let shown = cited;
  const field = el("input.field", { type: "number", "aria-label": t.pageNumber, onchange: () => turn(field.value) });
  const previous = iconButton("back", t.previousPage, () => turn(shown - 1));
  const next = iconButton("back", t.nextPage, () => turn(shown + 1));
  turn(cited);
  return el("div", {}, count > 1 && el("div.pager", {}, previous, field, `/ ${count}`, next), sheet);
}
