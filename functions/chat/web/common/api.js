// Calls to the service that served this file, under whatever path prefix it has.

export const SERVICE = new URL("../../", import.meta.url);

const PASSING_FAULTS = ["database_unavailable", "overloaded"];
const MAX_ATTEMPTS = 12;

/** `message` is the service's, in English. `advice` is the page's own, in the reader's language. */
export class ApiError extends Error {
  constructor({ code, message = "", advice = null }) {
    super(message);
    this.code = code;
    this.advice = advice;
  }

  /** A gateway or a bucket may answer in place of the service, with a body of its own. */
  static fromReply(status, text) {
    try {
      return new ApiError(JSON.parse(text).error);
    } catch {
      return new ApiError({ code: status === 413 ? "too_large" : "http", message: `HTTP ${status}` });
    }
  }
}

/** A template tag for an address under /api that escapes its values: path`knowledge/${name}/sources`. */
export function path(parts, ...values) {
  return String.raw({ raw: parts }, ...values.map(encodeURIComponent));
}

/** A query string without its empty values. A list repeats its name. */
export function query(parameters) {
  const pairs = Object.entries(parameters).flatMap(([name, values]) => [values].flat().map((value) => [name, value]));
  return new URLSearchParams(pairs.filter(([, value]) => value));
}

export class Api {
  #waits = new Map();

  /** `onWait(code)` tells why a request is being tried again, and is called without a code once none is. */
  constructor(key, { onUnauthorized = () => {}, onWait = (_code) => {} } = {}) {
    this.headers = key ? { Authorization: `Bearer ${key}` } : {};
    this.onUnauthorized = onUnauthorized;
    this.onWait = onWait;
  }

  url(address) {
    return new URL(`api/${address}`, SERVICE);
  }

  async get(address) {
    return (await this.request("GET", address)).json();
  }

  async post(address, body) {
    return (await this.request("POST", address, body)).json();
  }

  /** Yields `{event, data}` for each server-sent event of the reply. */
  async *stream(address, body, signal) {
    const response = await this.#send("POST", address, body, signal);
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let rest = "";
    for (;;) {
      const { done, value } = await reader.read().catch(() => ({ done: true, value: "" }));
      if (done) return;
      const blocks = (rest + value).split(/\r?\n\r?\n/);
      rest = blocks.pop();
      for (const block of blocks) {
        const lines = block.split(/\r?\n/);
        const field = (name) =>
          lines
            .find((line) => line.startsWith(name))
            ?.slice(name.length)
            .trim();
        if (field("data:")) yield { event: field("event:"), data: JSON.parse(field("data:")) };
      }
    }
  }

  request(method, address, body) {
    return this.patiently(() => this.#send(method, address, body));
  }

  /** Repeats `attempt` while a paused database wakes or the service is overloaded. */
  async patiently(attempt, signal) {
    try {
      for (let attempts = 1; ; attempts += 1) {
        try {
          return await attempt();
        } catch (error) {
          if (!PASSING_FAULTS.includes(error.code) || attempts === MAX_ATTEMPTS) throw error;
          this.#waits.set(attempt, error.code);
          this.onWait(error.code);
          // Unevenly, so that those who were turned away together do not come back together.
          await pause((error.retryAfter ?? 5) * (1000 + 300 * Math.random()), signal);
        }
      }
    } finally {
      if (this.#waits.delete(attempt)) this.onWait(this.#waits.values().next().value);
    }
  }

  async #send(method, address, body, signal) {
    const headers = { ...this.headers, ...(body && { "Content-Type": "application/json" }) };
    const response = await fetch(this.url(address), { method, headers, body: JSON.stringify(body), signal }).catch(
      () => {
        throw new ApiError({ code: "network" });
      },
    );
    if (response.ok) return response;
    if (response.status === 401) this.onUnauthorized();
    const retryAfter = Number(response.headers.get("Retry-After")) || undefined;
    throw Object.assign(ApiError.fromReply(response.status, await response.text()), { retryAfter });
  }
}

/** `fetch` cannot tell how much of a body has been sent. */
export function postForm(url, form, headers, onProgress, signal) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    signal.throwIfAborted();
    signal.addEventListener("abort", () => request.abort());
    request.onabort = () => reject(signal.reason);
    request.open("POST", url);
    for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
    request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    request.onerror = () => reject(new ApiError({ code: "network" }));
    request.onload = () => {
      if (request.status < 300) resolve(request.responseText);
      else reject(ApiError.fromReply(request.status, request.responseText));
    };
    request.send(form);
  });
}

export function pause(milliseconds, signal) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    signal?.addEventListener("abort", () => reject(signal.reason));
    setTimeout(resolve, milliseconds);
  });
}
