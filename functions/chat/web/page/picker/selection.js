// The knowledge bases that exist, and those that are chosen. The address mirrors the choice, so a link shares it.

const fold = (text) => text.normalize("NFKC").toLowerCase().trim();

export class Selection extends EventTarget {
  chosen = [];
  /** What the last choice asked for and did not get. */
  unknown = [];
  leftOut = 0;

  constructor(api, config) {
    super();
    this.api = api;
    this.bases = config.knowledge;
    this.limit = config.limits.knowledge_bases;
  }

  get isFull() {
    return this.chosen.length >= this.limit;
  }

  async refresh() {
    const { knowledge } = await this.api.get("knowledge");
    if (JSON.stringify(knowledge) === JSON.stringify(this.bases)) return;
    this.bases = knowledge;
    if (this.chosen.every((name) => this.#exists(name))) this.dispatchEvent(new Event("change"));
    else this.choose(this.chosen);
  }

  choose(rawNames) {
    const tidy = rawNames.flatMap((name) => name.split(",")).map((name) => name.trim().normalize("NFC"));
    const names = [...new Set(tidy.filter(Boolean))];
    const known = names.filter((name) => this.#exists(name));
    this.chosen = known.slice(0, this.limit);
    this.unknown = names.filter((name) => !known.includes(name));
    this.leftOut = known.length - this.chosen.length;

    const address = new URL(location.href);
    address.searchParams.delete("knowledge");
    for (const name of this.chosen) address.searchParams.append("knowledge", name);
    history.replaceState(history.state, "", address);
    this.dispatchEvent(new Event("change"));
  }

  /** Takes the choice from the address, as after Back. */
  followAddress() {
    const named = new URLSearchParams(location.search).getAll("knowledge");
    if (named.join() !== this.chosen.join()) this.choose(named);
  }

  matching(words) {
    return this.bases.filter(({ name }) => fold(name).includes(fold(words)));
  }

  toggle(name) {
    if (this.chosen.includes(name)) this.choose(this.chosen.filter((other) => other !== name));
    else if (!this.isFull) this.choose([...this.chosen, name]);
  }

  /** Bases may have been added from elsewhere. If the service does not answer, the known ones still serve. */
  async chooseAll(words = "") {
    await this.refresh().catch(() => {});
    this.choose([...this.chosen, ...this.matching(words).map(({ name }) => name)]);
  }

  #exists(name) {
    return this.bases.some((base) => base.name === name);
  }
}
