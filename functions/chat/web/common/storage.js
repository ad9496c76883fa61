// Values that outlive the page. Names carry the service's address, since one site may talk to several.

import { SERVICE } from "./api.js";

const PREFIX = `youju ${SERVICE} `;
const PREFERENCES = ["language", "theme"].map((name) => PREFIX + name);

let owner = null;

class Stored {
  /**
   * @param {"localStorage" | "sessionStorage"} area
   * @param {() => string | null} name Null while the value has no place.
   */
  constructor(area, name) {
    this.area = area;
    this.name = name;
  }

  get value() {
    try {
      return this.name() && JSON.parse(window[this.area].getItem(PREFIX + this.name()));
    } catch {
      return this.unsaved ?? null;
    }
  }

  set value(value) {
    if (!this.name()) return;
    try {
      if (value === null) window[this.area].removeItem(PREFIX + this.name());
      else window[this.area].setItem(PREFIX + this.name(), JSON.stringify(value));
    } catch {
      // A browser that blocks storage throws. The value then lasts as long as the page.
      this.unsaved = value;
    }
  }
}

export const inBrowser = (name) => new Stored("localStorage", () => name);
export const inTab = (name) => new Stored("sessionStorage", () => name);

/** What was read or typed belongs to one person or key, and the next one in this browser does not get it. */
export const ownInBrowser = (name) => new Stored("localStorage", () => owner && `${owner} ${name}`);
export const ownInTab = (name) => new Stored("sessionStorage", () => owner && `${owner} ${name}`);

export function setOwner(id) {
  owner = id;
}

/** Signing out leaves nothing but the language and the theme. */
export function clearStorage() {
  owner = null;
  for (const area of ["localStorage", "sessionStorage"]) {
    try {
      const names = Object.keys(window[area]).filter((name) => name.startsWith(PREFIX) && !PREFERENCES.includes(name));
      for (const name of names) window[area].removeItem(name);
    } catch {
      // Storage is blocked, so it holds nothing.
    }
  }
}
