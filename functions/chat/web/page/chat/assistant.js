// The assistant that the questions go to. The address names it, so a link leads to it.

import { el, fill } from "../../common/dom.js";
import { t } from "./strings.js";

const DEFAULT = "default";

export class AssistantChoice {
  /** `onChange()` is called when the reader chooses another. */
  constructor(config, onChange) {
    this.config = config;
    const onchange = () => {
      this.choose(this.element.value);
      onChange();
    };
    this.element = el("select", { "aria-label": t.assistant, onchange });
  }

  /** Undefined for the default one. It may name one that does not exist, which the service then refuses. */
  get name() {
    const named = this.config.caller.assistant ?? new URLSearchParams(location.search).get("assistant");
    return named && (named !== DEFAULT || this.config.caller.assistant) ? named : undefined;
  }

  get current() {
    return this.config.assistants.find(({ name }) => name === (this.name ?? DEFAULT));
  }

  /** The bases to which it is held. Those of the default one are only a first selection. */
  get bases() {
    return (this.name && this.current?.knowledge) || [];
  }

  choose(name) {
    const address = new URL(location.href);
    if (name && name !== DEFAULT) address.searchParams.set("assistant", name);
    else address.searchParams.delete("assistant");
    history.replaceState(history.state, "", address);
  }

  render() {
    const titles = new Map([["", t.noAssistant]]);
    if (this.name) titles.set(this.name, this.name);
    for (const { name, title } of this.config.assistants) {
      titles.set(name === DEFAULT ? "" : name, title || (name === DEFAULT ? t.noAssistant : name));
    }
    const option = ([value, title]) => el("option", { value, selected: value === (this.name ?? "") }, title);
    fill(this.element, [...titles].map(option)).hidden = titles.size < 2 || Boolean(this.config.caller.assistant);
  }
}
