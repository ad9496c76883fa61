// Values that outlive the page. Names carry the service's address, since one site may talk to several.

import { SERVICE } from "./api.js";

class Stored {
  constructor(area, name) {
    this.area = area;
    this.name = `youju ${SERVICE} ${name}`;
  }

  get value() {
    try {
      return JSON.parse(window[this.area].getItem(this.name));
    } catch {
      return this.unsaved ?? null;
    }
  }

  set value(value) {
    try {
      if (value === null) window[this.area].removeItem(this.name);
      else window[this.area].setItem(this.name, JSON.stringify(value));
    } catch {
      // A browser that blocks storage throws. The value then lasts as long as the page.
      this.unsaved = value;
    }
  }
}

export const inBrowser = (name) => new Stored("localStorage", name);
export const inTab = (name) => new Stored("sessionStorage", name);
