// Keeps the state in step with the gateway: a snapshot, then its stream of events.

import { get, open, readEvents } from "./api.js";
import { coalesced, now, redraw, sleep, state } from "./state.js";

/** The gateway sends a keep-alive every 5 s. */
const silenceLimit = 12_000;
const retryAfter = 1500;
/** A read that changes nothing is not streamed, so ages and budgets need a snapshot now and then. */
const snapshotEvery = 15_000;
/** Nor are a routine's steps, a new delay or the broker's trouble. */
const overviewEvery = 2000;

/** @type {Set<(news: Receipt | Change) => void>} */
export const listeners = new Set();

/** @type {Map<string, number>} When each device was last streamed, so that an older snapshot does not undo it. */
const streamedAt = new Map();

/** When the overview on show was asked for and when it came, and when the stream last spoke. Date runs on while a phone sleeps. */
const times = { asked: 0, shown: 0, streamed: 0 };

export const overviewAskedAt = () => times.asked;

export async function loadOverview() {
  const asked = performance.now();
  /** @type {Overview} */
  const overview = await get("v1/overview");
  if (asked < times.asked) return;
  Object.assign(times, { asked, shown: Date.now() });
  state.overview = overview;
}

async function loadHouse() {
  const began = performance.now();
  const loadStatus = async () => {
    const status = /** @type {Status} */ (await get("v1/status"));
    state.skew = Date.parse(status.time) - Date.now();
    return status;
  };
  /** @type {[Device[], Status, void]} */
  const [devices, status] = await Promise.all([get("v1/devices"), loadStatus(), loadOverview()]);
  /** @param {Device} device */
  const newest = (device) => ((streamedAt.get(device.id) ?? 0) >= began && state.devices.get(device.id)) || device;
  state.devices = new Map(devices.map((device) => [device.id, newest(device)]));
  state.status = status;
}

export const refreshHouse = coalesced(loadHouse);
export const refreshOverview = coalesced(loadOverview);

/**
 * Keeps a device's newest write, and never takes a finished one back to an earlier stage. Ids sort by time.
 * @param {Receipt} receipt
 */
export function noteReceipt(receipt) {
  const last = state.lastWrite.get(receipt.device);
  const isUnderWay = ["pending", "awaiting_approval"].includes(receipt.outcome);
  if (!receipt.dry_run && (!last || last.id < receipt.id || (last.id === receipt.id && !isUnderWay))) {
    state.lastWrite.set(receipt.device, receipt);
  }
}

/** @type {(name: string, data: string) => void} */
function take(name, data) {
  const news = JSON.parse(data);
  if (name === "status") {
    // A new device comes with the snapshot, which also says whether it is guarded.
    if (state.devices.has(news.id) || !state.status) state.devices.set(news.id, news);
    streamedAt.set(news.id, performance.now());
  } else if (name === "house") {
    refreshHouse();
  } else if (name !== "alert") {
    if (name === "receipt") noteReceipt(news);
    for (const listener of listeners) listener(news);
  }
  refreshOverview();
  redraw();
}

/** @type {AbortController | undefined} */
let connection;

/** @param {() => void} onLive */
async function follow(onLive) {
  const control = new AbortController();
  connection = control;
  times.streamed = Date.now();
  const alive = () => {
    times.streamed = Date.now();
    if (state.link === "live") state.heardAt = now();
  };
  const snapshot = async () => {
    await loadHouse();
    if (control.signal.aborted) return;
    state.link = "live";
    for (const next of [alive, onLive, redraw]) next();
  };
  try {
    const response = await open("GET", "v1/events?include=status,receipt,alert,house", { signal: control.signal });
    if (response.status === 401) {
      state.revoked = Boolean(state.status) || (await response.text()).includes("has ended");
      state.link = "signed-out";
    }
    if (!response.ok) return;
    snapshot().catch(() => control.abort());
    await readEvents(response, take, alive);
  } catch {
    // However the stream ended, the caller shows it and tries again.
  } finally {
    control.abort();
  }
}

/**
 * Follows the gateway until the sign-in ends.
 * @param {() => void} onLive
 */
export async function stayConnected(onLive) {
  const isSignedOut = () => state.link === "signed-out";
  for (state.link = "connecting"; !isSignedOut(); redraw()) {
    if (document.hidden) await new Promise((resolve) => addEventListener("visibilitychange", resolve, { once: true }));
    await follow(onLive);
    if (isSignedOut()) continue;
    state.link = document.hidden ? "connecting" : "lost";
    redraw();
    if (!document.hidden) await sleep(retryAfter);
  }
}

// A browser opens six connections to a host. If hidden tabs held them, a stop would wait for one.
addEventListener("visibilitychange", () => document.hidden && connection?.abort());
addEventListener("offline", () => connection?.abort());

setInterval(() => {
  const oldest = state.link === "live" ? Math.min(times.streamed, times.shown) : times.streamed;
  if (Date.now() - oldest > silenceLimit) connection?.abort();
}, 500);
setInterval(() => state.link === "live" && refreshOverview(), overviewEvery);
setInterval(() => state.link === "live" && refreshHouse(), snapshotEvery);
