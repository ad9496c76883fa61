// Work that runs one piece at a time, in the order in which it was given.

export class Queue {
  length = 0;
  /** @type {Promise<unknown>} */
  #last = Promise.resolve();

  /** @type {<T>(work: () => Promise<T>) => Promise<T>} */
  run(work) {
    this.length += 1;
    const result = this.#last.then(work).finally(() => (this.length -= 1));
    this.#last = result.catch(() => {});
    return result;
  }
}
