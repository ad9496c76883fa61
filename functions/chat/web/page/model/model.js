// The model view, in which an admin connects an LLM.

import { button, failure, loading, note, warning } from "../../common/controls.js";
import { el, fill } from "../../common/dom.js";
import { ownInTab } from "../../common/storage.js";
import { labelled } from "../parts/forms.js";
import { choice, heading, load, sheet } from "../parts/parts.js";
import { t } from "./strings.js";

const SETTINGS = "settings/llm";
const PRESETS = {
  Ollama: "http://localhost:11434/v1",
  OpenAI: "https://api.openai.com/v1",
  DeepSeek: "https://api.deepseek.com",
  DashScope: "https://dashscope.aliyuncs.com/compatible-mode/v1",
};
/** What was typed and not yet connected, without the key. */
const draft = ownInTab("model form");

export class ModelView {
  constructor({ api }) {
    this.api = api;
    this.content = el("div.report");
    this.element = sheet(heading(t.title, t.help), this.content);
  }

  show() {
    return load(this.content, async () => {
      const stored = await this.api.get(SETTINGS);
      return [
        el("p", {}, stored.model ? t.connected(stored.model) : t.none),
        stored.source === "variables" ? note(t.byVariables) : new ModelForm(this.api, stored).element,
      ];
    });
  }
}

class ModelForm {
  constructor(api, stored) {
    this.api = api;
    this.stored = stored;
    const shown = draft.value ?? stored;
    const field = (attributes) => el("input.field", { autocomplete: "off", spellcheck: "false", ...attributes });
    const presets = [["", t.other], ...Object.entries(PRESETS).map(([name, address]) => [address, name])];
    this.preset = choice({ onchange: () => this.#usePreset() }, presets);
    this.address = field({ type: "url", required: true, value: shown.base_url, oninput: () => this.#readdress() });
    this.key = field({ type: "password", autocomplete: "new-password" });
    this.name = field({ required: true, value: shown.model, list: "served-models", onfocus: () => this.#list() });
    this.served = el("datalist", { id: "served-models" });
    this.listing = el("span", { role: "status" });
    this.outcome = el("div.outcome", { role: "status" });
    const onsubmit = (event) => {
      event.preventDefault();
      this.#change("PUT", this.#request());
    };
    this.element = el(
      "form.report",
      { onsubmit, oninput: () => this.#edited() },
      labelled(t.provider, this.preset),
      labelled(t.address, this.address, t.addressHelp),
      labelled(t.key, this.key, t.keyHelp),
      labelled(t.name, this.name, [this.served, this.listing]),
      el(
        "div.toolbar",
        {},
        button("button", () => this.#test(), t.test),
        el("button.button.primary", {}, t.connect),
        stored.model && button("button", () => this.#change("DELETE"), t.disconnect),
      ),
      this.outcome,
    );
    this.#readdress();
  }

  get #isStoredAddress() {
    return this.address.value.replace(/\/+$/, "") === this.stored.base_url;
  }

  #server() {
    return { base_url: this.address.value, api_key: this.key.value || (this.#isStoredAddress ? null : "") };
  }

  #request() {
    return { ...this.#server(), model: this.name.value };
  }

  /** A key that was typed for one provider must not go to the next. */
  #usePreset() {
    this.address.value = this.preset.value;
    this.key.value = this.name.value = "";
    this.#readdress();
    this.#edited();
  }

  #edited() {
    draft.value = { base_url: this.address.value, model: this.name.value };
    fill(this.outcome);
  }

  #readdress() {
    this.preset.value = Object.values(PRESETS).includes(this.address.value) ? this.address.value : "";
    this.key.placeholder = this.stored.has_key ? (this.#isStoredAddress ? t.keyKept : t.keyAgain) : "";
    this.listed = null;
    fill(this.served);
    fill(this.listing);
  }

  async #list() {
    const asked = JSON.stringify(this.#server());
    if (!this.address.checkValidity() || asked === this.listed) return;
    this.listed = asked;
    const { models = [] } = await this.api.post(`${SETTINGS}/models`, this.#server()).catch(() => ({}));
    if (asked !== this.listed) return;
    if (!models.length) this.listed = null;
    fill(
      this.served,
      models.map((value) => el("option", { value })),
    );
    fill(this.listing, models.length ? t.offered(models.length) : t.notListed);
  }

  async #test() {
    if (!this.element.reportValidity()) return;
    const waiting = loading(t.testing);
    fill(this.outcome, waiting);
    const result = await this.api.post(`${SETTINGS}/test`, this.#request()).then(trial, failure);
    if (waiting.isConnected) fill(this.outcome, result);
  }

  /** Every view was built for the former model, so the page starts anew. */
  #change(method, body) {
    this.api.request(method, SETTINGS, body).then(
      () => {
        draft.value = null;
        location.reload();
      },
      (error) => fill(this.outcome, failure(error)),
    );
  }
}

function trial({ ok, tools, context_window: size, cause, message }) {
  if (!ok) return failure({ code: `llm_${cause}`, message, advice: cause === "address" && t.failed });
  return tools ? note(t.works(size), t.tools) : warning(t.works(size), t.noTools);
}
