// What the originals of a base take.

import { path } from "../../common/api.js";
import { t } from "./strings.js";

const UNITS = ["kB", "MB", "GB", "TB"];

/** A few words for admins. Empty where there is nothing to say, or the service does not answer. */
export async function originalsSize(api, knowledge) {
  const { kept = true, bytes = 0 } = await api.get(path`knowledge/${knowledge}/originals`).catch(() => ({}));
  const power = Math.max(Math.floor(Math.log10(bytes) / 3), 1);
  const size = `${Math.ceil((10 * bytes) / 1000 ** power) / 10} ${UNITS[power - 1]}`;
  return [bytes > 0 && t.originals(size), !kept && t.originalsOff].filter(Boolean).join(" · ");
}
