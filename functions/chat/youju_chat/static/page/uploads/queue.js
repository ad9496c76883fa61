// Work that runs one piece at a time, in the order in which it was given.

export class Queue {
  length = 0;
  #last = Promise.resolve();

  run(work) {
    this.length += 1;
    const result = this.#last.then(work).finally(() => (this.length -= 1));
    this.#last = result.catch(() => {});
    return result;
  }
}
