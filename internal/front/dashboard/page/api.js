// Talks to the gateway's public API. The cookie goes along by itself.

import { language, t } from "./i18n.js";

/** A request that got no answer must say so, and not go on trying to arrive. */
const timeout = 15_000;

export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @typedef {{body?: object, headers?: Record<string, string>, signal?: AbortSignal}} Options */

/** @type {(method: string, path: string, options?: Options) => Promise<Response>} */
export const open = (method, path, { body, headers, signal } = {}) =>
  fetch(path, {
    method,
    signal,
    cache: "no-store",
    body: JSON.stringify(body),
    headers: { "Accept-Language": language, ...(body && { "Content-Type": "application/json" }), ...headers },
  });

/**
 * A receipt is an answer whatever its status.
 * @template T
 * @param {Response} response
 * @returns {Promise<T>}
 */
export async function answerOf(response) {
  if (response.ok) return response.json();
  const answer = await response.json().catch(() => ({}));
  if (answer.outcome) return answer;
  throw new Refusal(response.status, answer.error ?? `HTTP ${response.status}`);
}

/** @type {<T>(method: string, path: string, options?: Options) => Promise<T>} */
export const call = async (method, path, options) =>
  answerOf(await open(method, path, { signal: AbortSignal.timeout(timeout), ...options }));

/** @type {<T>(path: string) => Promise<T>} */
export const get = (path) => call("GET", path);

/**
 * A template that escapes what is put into a path.
 * @type {(parts: TemplateStringsArray, ...values: string[]) => string}
 */
export const url = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

export const randomKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** @param {unknown} error */
export const explain = (error) =>
  error instanceof Refusal ? t("Not done: {0}", error.message) : t("The gateway did not answer. It may or may not have got this.");

/**
 * Reads server-sent events to their end. Unlike EventSource it takes a POST's answer, and tells of
 * keep-alives, without which a connection that died silently looks like a quiet house.
 * @param {Response} response
 * @param {(name: string, data: string) => void} each
 * @param {() => void} [alive]
 */
export async function readEvents(response, each, alive) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  let name = "";
  for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
    alive?.();
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) {
      if (line.startsWith("event: ")) name = line.slice("event: ".length);
      else if (line.startsWith("data: ")) each(name, line.slice("data: ".length));
      else if (line === "") name = "";
    }
  }
}
