// Sending one file: to the service, or, where there is a bucket, to that, from which a worker indexes it.
// Progress is reported as `{status, fraction?, sources?}`. An outcome is `{status, sources?, notes}`.

import { ApiError, path, pause, postForm } from "../../common/api.js";
import { el } from "../../common/dom.js";
import { unread } from "../parts/parts.js";
import { picturesOf } from "./folders.js";
import { Queue } from "./queue.js";
import { t } from "./strings.js";

const PASSING_FAULTS = ["network", "http", "database_unavailable", "overloaded", "bucket_unavailable", "rate_limited"];
const MAX_REASONS = 5;
const MAX_PAUSE_MS = 5000;
const QUEUE_PATIENCE_MS = 15 * 60 * 1000;

// A dropped folder would otherwise start as many functions at once as it has files.
const polls = new Queue();

export async function sendToService(api, knowledge, { name, file, replaces, pictures }, report, signal) {
  const form = new FormData();
  // A browser writes a quotation mark in a file's own name as %22.
  form.append("name", name);
  form.append("create", "false");
  form.append("prune", replaces);
  form.append("file", file);
  for (const picture of await picturesOf(file, pictures)) form.append("picture", picture.file, picture.name);
  const onProgress = (fraction) => report(fraction < 1 ? { status: "uploading", fraction } : { status: "indexing" });
  const send = () => postForm(api.url(path`knowledge/${knowledge}/files`), form, api.headers, onProgress, signal);
  const { sources } = JSON.parse(await api.patiently(send, signal));
  if (!sources.length) return { status: "skipped", notes: [el("p.reason", {}, t.nothingRead)] };
  const has = (status) => sources.some((source) => source.status === status);
  const faults = sources
    .filter(({ error, warning }) => error || warning)
    .sort((a, b) => a.status.localeCompare(b.status));
  const notes = faults.slice(0, MAX_REASONS).map((source) => unread(source, source.id !== name && source.id));
  return {
    status: ["added", "updated", "unchanged", "failed", "skipped"].find(has),
    sources: sources.filter(({ error }) => !error).length,
    notes: faults.length > MAX_REASONS ? [...notes, "…"] : notes,
  };
}

export async function sendToBucket(api, knowledge, { name, file, replaces }, report, signal) {
  const request = { filename: name, overtake: replaces };
  const { url, fields, max_bytes: limit } = await api.post(path`knowledge/${knowledge}/uploads`, request);
  checkSize(file, limit);
  const form = new FormData();
  for (const [field, value] of Object.entries(fields)) form.append(field, value);
  // S3 ignores whatever follows the file.
  form.append("file", file);
  await postForm(url, form, {}, (fraction) => report({ status: "uploading", fraction }), signal);
}

export async function awaitWorker(api, knowledge, name, report) {
  const deadline = Date.now() + QUEUE_PATIENCE_MS;
  const poll = () => api.get(path`knowledge/${knowledge}/uploads/${name}`).catch(stillQueued);
  report({ status: "queued" });
  for (let wait = 300; ; wait = Math.min(wait * 1.5, MAX_PAUSE_MS)) {
    await pause(wait);
    const progress = await polls.run(poll);
    const { status, sources, failed } = progress;
    if (status === "indexed" || status === "failed")
      return { status, sources: sources - failed, notes: unread(progress) };
    if (status === "queued" && Date.now() > deadline) return { status, notes: [el("p.reason", {}, t.stillQueued)] };
    report({ status, sources });
  }
}

export function checkSize(file, limit) {
  if (file.size > limit)
    throw new ApiError({ code: "too_large", advice: t.fileTooLarge(`${Math.floor(limit / 2 ** 20)} MiB`) });
}

/** The worker goes on while the network is down or the database wakes, so neither is the file's failure. */
function stillQueued(error) {
  if (PASSING_FAULTS.includes(error.code)) return { status: "queued" };
  throw error;
}
