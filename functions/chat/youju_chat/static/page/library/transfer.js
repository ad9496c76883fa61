// Sending one file: to the service, or, where there is a bucket, to that, from which a worker indexes it.
// Progress is reported as `{status, fraction?, sources?}`. An outcome is `{status, sources?, reasons}`.

import { ApiError, path } from "../../common/api.js";
import { Queue } from "./queue.js";
import { t } from "../parts/strings.js";

const PASSING_FAULTS = ["network", "http", "database_unavailable", "bucket_unavailable", "rate_limited"];
const MAX_REASONS = 5;
const MAX_PAUSE_MS = 5000;
const QUEUE_PATIENCE_MS = 15 * 60 * 1000;

// A dropped folder would otherwise start as many functions at once as it has files.
const polls = new Queue();

export async function sendToService(api, knowledge, { name, file }, report) {
  const form = new FormData();
  form.append("file", file, name);
  const onProgress = (fraction) => report(fraction < 1 ? { status: "uploading", fraction } : { status: "indexing" });
  const { sources } = JSON.parse(
    await post(api.url(path`knowledge/${knowledge}/files`), form, api.headers, onProgress),
  );
  if (!sources.length) return { status: "skipped", reasons: [t.nothingRead] };
  const has = (status) => sources.some((source) => source.status === status);
  const faults = sources.filter(({ error }) => error).sort((a, b) => a.status.localeCompare(b.status));
  const reasons = faults.map(({ id, error }) => (id === name ? error : `${id}: ${error}`));
  return {
    status: ["added", "updated", "unchanged", "failed", "skipped"].find(has),
    sources: sources.length - faults.length,
    reasons: reasons.length > MAX_REASONS ? [...reasons.slice(0, MAX_REASONS), "…"] : reasons,
  };
}

export async function sendToBucket(api, knowledge, { name, file }, report) {
  const { url, fields, max_bytes: limit } = await api.post(path`knowledge/${knowledge}/uploads`, { filename: name });
  checkSize(file, limit);
  const form = new FormData();
  for (const [field, value] of Object.entries(fields)) form.append(field, value);
  // S3 ignores whatever follows the file.
  form.append("file", file);
  await post(url, form, {}, (fraction) => report({ status: "uploading", fraction }));
}

export async function awaitWorker(api, knowledge, name, report) {
  const deadline = Date.now() + QUEUE_PATIENCE_MS;
  const poll = () => api.get(path`knowledge/${knowledge}/uploads/${name}`).catch(stillQueued);
  report({ status: "queued" });
  for (let pause = 300; ; pause = Math.min(pause * 1.5, MAX_PAUSE_MS)) {
    await new Promise((resolve) => setTimeout(resolve, pause));
    const { status, sources, failed, error } = await polls.run(poll);
    if (status === "indexed" || status === "failed")
      return { status, sources: sources - failed, reasons: error ? [error] : [] };
    if (status === "queued" && Date.now() > deadline) return { status, reasons: [t.stillQueued] };
    report({ status, sources });
  }
}

export function checkSize(file, limit) {
  if (file.size > limit)
    throw new ApiError({ code: "too_large", message: t.fileTooLarge(`${Math.floor(limit / 2 ** 20)} MiB`) });
}

/** The worker goes on while the network is down or the database wakes, so neither is the file's failure. */
function stillQueued(error) {
  if (PASSING_FAULTS.includes(error.code)) return { status: "queued" };
  throw error;
}

/** `fetch` cannot tell how much of a body has been sent. */
function post(url, form, headers, onProgress) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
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
