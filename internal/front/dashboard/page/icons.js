import { h } from "./dom.js";

const circle = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18";

export const paths = {
  light: "M9 18h6M10 21h4M12 3a6 6 0 0 0-3.6 10.8c.5.5.6 1 .6 1.2h6c0-.2.1-.7.6-1.2A6 6 0 0 0 12 3",
  switch: "M9 3v5M15 3v5M6 8h12v3a6 6 0 0 1-12 0zM12 17v4",
  fan: "M12 12c-4-3-3-9 1-9s3 6-1 9c5-2 10 2 8 5s-7 0-8-5c-1 5-6 8-8 5s3-7 8-5",
  valve: "M12 3c3 4 6 7 6 11a6 6 0 0 1-12 0c0-4 3-7 6-11",
  motor: "M11 7a6 6 0 1 0 0 12 6 6 0 0 0 0-12h10v4h-4.3M11 12v2M5 22h12",
  cover: "M3 4h18M5 4v16h14V4M5 8h14M5 12h14",
  lock: "M6 11h12v10H6zM8 11V7a4 4 0 0 1 8 0v4M12 15v2",
  unlocked: "M6 11h12v10H6zM8 11V7a4 4 0 0 1 7.7-1.5M12 15v2",
  dispenser: "M3 20l2-7h14l2 7zM9 9v.1M12 5v.1M15 9v.1",
  sensor: "M4 18a9 9 0 1 1 16 0M12 15l4-5",
  thermostat: "M10 14V5a2 2 0 0 1 4 0v9a4 4 0 1 1-4 0M12 10v7",
  button: `${circle}M12 9a3 3 0 1 0 0 6 3 3 0 0 0 0-6`,
  house: "M3 11l9-8 9 8M5 10v10h14V10",
  clock: `${circle}M12 7v5l3 2`,
  eye: "M2 12s4-7 10-7 10 7 10 7-4 7-10 7-10-7-10-7M12 9a3 3 0 1 0 0 6 3 3 0 0 0 0-6",
  check: "M5 12.5l4.5 4.5L19 7",
  checks: "M2 13l4 4 9-10M12 16l1 1 9-10",
  cross: "M6 6l12 12M18 6L6 18",
  question: `${circle}M9.5 9.5a2.5 2.5 0 1 1 3.5 2.3c-.7.4-1 .9-1 1.7M12 17v.1`,
  warning: "M12 3l10 18H2zM12 10v5M12 18v.1",
  denied: `${circle}M6 6l12 12`,
  stop: "M8 3h8l5 5v8l-5 5H8l-5-5V8zM8 12h8",
  pause: "M9 5v14M15 5v14",
  play: "M7 4l12 8-12 8z",
  arrow: "M4 12h16M14 6l6 6-6 6",
  back: "M20 12H4M10 6l-6 6 6 6",
  person: "M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8M4 21c1-4 4-6 8-6s7 2 8 6",
  offline: "M3 3l18 18M2 9a15 15 0 0 1 4-2.7M11 5a15 15 0 0 1 11 4M6 13a9 9 0 0 1 4-2M16 11.6l2 1.4M9 16.5a5 5 0 0 1 6 0M12 20v.1",
  battery: "M3 8h16v9H3zM22 11v3",
  bolt: "M13 3L5 14h6l-1 7 9-12h-6z",
  star: "M12 3.5l2.6 5.5 6 .8-4.4 4.1 1.1 6-5.3-2.9-5.3 2.9 1.1-6L3.4 9.8l6-.8z",
  chevron: "M6 9l6 6 6-6",
  power: "M12 3v9M7 6a8 8 0 1 0 10 0",
  door: "M4 21h16M7 21V3h10v18M14 12v.1",
  bell: "M5 17h14l-2-3v-4a5 5 0 0 0-10 0v4zM10 20h4",
  calendar: "M4 6h16v14H4zM4 10h16M8 3v4M16 3v4",
  bars: "M6 20v-8M12 20V5M18 20v-5",
  up: "M12 20V4M6 10l6-6 6 6",
  equal: "M6 9h12M6 15h12",
  unequal: "M5 9h14M5 15h14M15 4L9 20",
};

/** @param {IconName} name */
export const icon = (name) => h("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": true }, h("path", { d: paths[name] }));
