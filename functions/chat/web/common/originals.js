// Files that take the request's key, which neither a link nor an image's address can carry.

import { el } from "./dom.js";
import { translated } from "./language.js";

const t = translated({ zoom: ["放大或缩小", "Zoom in or out"] });

/** `address` is as a reference or a source gives it. */
export async function fetchFile(api, address) {
  const response = await api.request("GET", address.replace(/^\/api\//, ""));
  const [, name = ""] = response.headers.get("Content-Disposition")?.match(/UTF-8''(.+)/) ?? [];
  return { blob: await response.blob(), name: decodeURIComponent(name) };
}

/** On a canvas, which no security policy forbids. A browser shrinks one coarsely, so it is drawn as it is shown. */
export async function fetchPicture(api, address, alt) {
  const bitmap = await createImageBitmap((await fetchFile(api, address)).blob);
  const picture = el("canvas", { role: "img", "aria-label": alt });
  picture.style.setProperty("--width", `${bitmap.width}px`);
  picture.style.setProperty("--ratio", bitmap.width / bitmap.height);
  new ResizeObserver(() => {
    picture.width = Math.min(picture.clientWidth * devicePixelRatio, bitmap.width);
    picture.height = (picture.width * bitmap.height) / bitmap.width;
    const context = Object.assign(picture.getContext("2d"), { imageSmoothingQuality: "high" });
    context.drawImage(bitmap, 0, 0, picture.width, picture.height);
  }).observe(picture);
  return zoomable(picture);
}

/** A click shows the picture at its own size, centred on the place that was clicked, and another one fits it. */
function zoomable(picture) {
  const onclick = ({ clientX, clientY, detail }) => {
    const { left, top, width, height } = picture.getBoundingClientRect();
    const [across, down] = detail ? [(clientX - left) / width, (clientY - top) / height] : [0, 0];
    control.ariaPressed = frame.toggleAttribute("data-zoomed");
    const { clientWidth, clientHeight } = picture;
    frame.scrollTo(across * clientWidth - frame.clientWidth / 2, down * clientHeight - frame.clientHeight / 2);
  };
  const control = el("button", { type: "button", title: t.zoom, "aria-pressed": "false", onclick }, picture);
  const frame = el("div.zoomable", {}, control);
  return frame;
}
