// What the page knows of the house. Whoever changes it calls redraw.

import { explain } from "./api.js";

export const state = {
  /** @type {"connecting" | "live" | "lost" | "signed-out"} */
  link: "connecting",
  /** When the gateway was last heard, by its clock. */
  heardAt: 0,
  /** How far the gateway's clock is ahead of this one. */
  skew: 0,
  /** @type {Status | undefined} */
  status: undefined,
  /** @type {Map<string, Device>} */
  devices: new Map(),
  /** @type {Map<string, Receipt>} The latest write of each device. */
  lastWrite: new Map(),
  /** @type {Story[]} */
  approvals: [],
  /** @type {Alert[]} */
  alerts: [],
  /** @type {Alert[]} Those that come once and have no all-clear. */
  notices: [],
  /** @type {Trip[]} */
  trips: [],
  /** @type {Hold[]} */
  holds: [],
  /** @type {Routine[]} */
  routines: [],
  /** @type {Draft[]} */
  drafts: [],
  /** Why the last thing that was tried did not work. */
  error: "",
  /** What a screen reader is told. */
  spoken: "",
};

export const now = () => Date.now() + state.skew;

export const mayWrite = () => !state.status?.rights.read_only;

/** Nothing is started on the strength of a picture that may be old. Stops are always tried. */
export const mayStart = () => mayWrite() && state.link === "live";

export const mayDecide = () => mayStart() && state.status?.role === "person";

let draw = () => {};
let scheduled = false;

/** @param {() => void} drawPage */
export function drawWith(drawPage) {
  draw = drawPage;
  redraw();
}

export function redraw() {
  if (scheduled) return;
  scheduled = true;
  requestAnimationFrame(() => {
    scheduled = false;
    draw();
  });
}

/**
 * Does what a person asked for, and shows why if it fails.
 * @param {() => Promise<unknown>} work
 */
export async function attempt(work) {
  state.error = "";
  redraw();
  try {
    await work();
  } catch (error) {
    state.error = explain(error);
  }
  redraw();
}

/** @param {number} millis */
export const sleep = (millis) => new Promise((resolve) => setTimeout(resolve, millis));

const reloadGap = 200;

/**
 * Makes a load that runs one at a time however often it is called, and once more if called meanwhile.
 * @param {() => Promise<unknown>} load
 */
export function coalesced(load) {
  let running = false;
  let again = false;
  return async () => {
    again = true;
    if (running) return;
    running = true;
    while (again) {
      again = false;
      await load().catch(() => {}); // the stream tells of a lost gateway, and the next load makes up for it
      redraw();
      await sleep(reloadGap);
    }
    running = false;
  };
}
