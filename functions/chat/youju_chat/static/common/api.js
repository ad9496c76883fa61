// Calls to the service that served this file, under whatever path prefix it has.

export const SERVICE = new URL("../../", import.meta.url);

export class ApiError extends Error {
  constructor({ code, message = "" }) {
    super(message);
    this.code = code;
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

export class Api {
  constructor(key, onUnauthorized = () => {}) {
    this.headers = key ? { Authorization: `Bearer ${key}` } : {};
    this.onUnauthorized = onUnauthorized;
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
    const response = await this.request("POST", address, body, signal);
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let rest = "";
    for (;;) {
      const { done, value } = await reader.read().catch(() => ({ done: true }));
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

  async request(method, address, body, signal) {
    const headers = { ...this.headers, ...(body && { "Content-Type": "application/json" }) };
    const response = await fetch(this.url(address), { method, headers, body: JSON.stringify(body), signal }).catch(
      () => {
        throw new ApiError({ code: "network" });
      },
    );
    if (response.ok) return response;
    if (response.status === 401) this.onUnauthorized();
    throw ApiError.fromReply(response.status, await response.text());
  }
}
