// Keeps the state in step with the gateway: a snapshot, then its stream of events.

import { get, open, readEvents, url } from "./api.js";
import { coalesced, now, redraw, sleep, state } from "./state.js";

/** The gateway sends a keep-alive every 5 s. */
const silenceLimit = 12_000;
const retryAfter = 1500;
/** A read that changes nothing is not streamed, so ages and budgets need a snapshot now and then. */
const snapshotEvery = 15_000;
const maxNotices = 5;

/** @type {Set<(news: Receipt | Change) => void>} */
export const listeners = new Set();

/** @type {Map<string, number>} When each device was last streamed, so that an older snapshot does not undo it. */
const streamedAt = new Map();

async function loadHouse() {
  const began = performance.now();
  const loadStatus = async () => {
    state.status = /** @type {Status} */ (await get("v1/status"));
    state.skew = Date.parse(state.status.time) - Date.now();
  };
  /** @type {[Device[], Trip[], Hold[], void]} */
  const [devices, trips, holds] = await Promise.all([get("v1/devices"), get("v1/trips"), get("v1/holds"), loadStatus()]);
  /** @param {Device} device */
  const newest = (device) => ((streamedAt.get(device.id) ?? 0) >= began && state.devices.get(device.id)) || device;
  state.devices = new Map(devices.map((device) => [device.id, newest(device)]));
  state.trips = trips;
  state.holds = holds;
}

async function loadAlerts() {
  /** @type {[Alert[], Receipt[]]} */
  const [alerts, waiting] = await Promise.all([get("v1/alerts"), get("v1/approvals")]);
  state.alerts = alerts;
  // Only the story tells whether a person or a model asked. One at a time leaves a connection free for a stop.
  const approvals = [];
  for (const receipt of waiting) {
    const known = state.approvals.find((story) => story.receipt.id === receipt.id);
    approvals.push(known ?? (await get(url`v1/writes/${receipt.id}/story`).catch(() => ({ receipt, role: "", steps: [] }))));
  }
  state.approvals = approvals;
}

export const refreshHouse = coalesced(loadHouse);
export const refreshAlerts = coalesced(loadAlerts);
export const refreshRoutines = coalesced(async () => {
  state.routines = await get("v1/routines");
  state.drafts = await get("v1/drafts");
});

const refreshWrites = coalesced(async () => {
  /** @type {Receipt[]} */
  const receipts = await get("v1/writes?limit=100");
  receipts.forEach(noteReceipt);
});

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
    state.devices.set(news.id, news);
    streamedAt.set(news.id, performance.now());
  } else if (name === "house") {
    refreshHouse();
    refreshRoutines();
  } else if (name === "alert") {
    if (news.kind === "notice" && !news.device) state.notices = [...state.notices, news].slice(-maxNotices);
    if (news.kind === "notice") refreshRoutines(); // it may tell of a draft
    refreshAlerts();
  } else {
    if (name === "receipt") noteReceipt(news);
    for (const listener of listeners) listener(news);
  }
  redraw();
}

/** @type {AbortController | undefined} */
let connection;

/** @param {() => void} onLive */
async function follow(onLive) {
  const control = new AbortController();
  connection = control;
  let watchdog = setTimeout(() => control.abort(), silenceLimit);
  const alive = () => {
    clearTimeout(watchdog);
    watchdog = setTimeout(() => control.abort(), silenceLimit);
    state.heardAt = now();
  };
  const snapshot = async () => {
    await loadHouse();
    if (control.signal.aborted) return;
    state.link = "live";
    for (const load of [refreshAlerts, refreshWrites, refreshRoutines, onLive, redraw]) load();
  };
  try {
    const response = await open("GET", "v1/events?include=status,receipt,alert,house", { signal: control.signal });
    if (response.status === 401) state.link = "signed-out";
    if (!response.ok) return;
    snapshot().catch(() => control.abort());
    await readEvents(response, take, alive);
  } catch {
    // However the stream ended, the caller shows it and tries again.
  } finally {
    clearTimeout(watchdog);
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

setInterval(() => {
  if (state.link === "live") for (const load of [refreshHouse, refreshAlerts, refreshRoutines]) load();
}, snapshotEvery);
