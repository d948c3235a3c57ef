// What the page knows of the house. Whoever changes it calls redraw.

import { explain } from "./api.js";

export const state = {
  /** @type {"connecting" | "live" | "lost" | "signed-out"} */
  link: "connecting",
  /** Whether the gateway has refused a sign-in that this browser had. */
  revoked: false,
  /** When the gateway was last heard, by its clock. */
  heardAt: 0,
  /** How far the gateway's clock is ahead of this one. */
  skew: 0,
  /** @type {Status | undefined} */
  status: undefined,
  /** @type {Overview} Every fact that is more than one device's state, with its words. */
  overview: {
    time: "",
    offset: 0,
    tone: "quiet",
    say: "",
    cards: [],
    glance: [],
    rooms: [],
    devices: {},
    upcoming: [],
    routines: [],
    may_write: false,
  },
  /** @type {Map<string, Device>} */
  devices: new Map(),
  /** @type {Map<string, Receipt>} The latest write of each device. */
  lastWrite: new Map(),
  /** Why the last thing that was tried did not work, if it has no place of its own. */
  error: "",
  /** What a screen reader is told. */
  spoken: "",
};

export const now = () => Date.now() + state.skew;

/** Nothing is started on the strength of a picture that may be old. Stops are always tried. */
export const mayStart = () => state.overview.may_write && state.link === "live";

/** @type {(id: string) => Remarks} */
export const remarksOn = (id) => (Object.hasOwn(state.overview.devices, id) ? state.overview.devices[id] : {});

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
