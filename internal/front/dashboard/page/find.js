// Narrows the house down: by a few letters, or to one group of the glance.

import { h } from "./dom.js";
import { t } from "./i18n.js";
import { redraw, state } from "./state.js";

/** A house with more devices than this gets a search field and a list of its rooms. */
const fewDevices = 12;

/** @type {Record<Kind, string>} What else people call each kind. */
const kindWords = {
  light: "lights lamps bulbs 灯",
  switch: "switches plugs sockets outlets 开关插座",
  fan: "fans 风扇",
  valve: "valves water taps 阀门",
  motor: "motors pumps 电机泵",
  cover: "covers",
  lock: "locks 锁",
  dispenser: "dispensers feeders 喂食器",
  sensor: "sensors 传感器",
  thermostat: "thermostats heating radiators 暖气温控",
  button: "buttons 按钮",
};

export const filter = { text: "", group: "" };

export const isLarge = () => state.devices.size > fewDevices;
/** In such a house, only what is on the screen is laid out. */
export const isHuge = () => state.devices.size > 2 * fewDevices;
export const isFiltered = () => Boolean(filter.text.trim() || filter.group);

/**
 * Case, accents, width and any sort of apostrophe make no difference.
 * @param {string} text
 */
const plain = (text) =>
  text
    .replace(/['‘’ʼ`´]/g, "")
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase();

/** @type {WeakMap<Device, string>} */
const wordsKept = new WeakMap();

/** @param {Device} device */
function wordsOf(device) {
  const { id, name, area, floor, aliases = [], kind } = device;
  const words = wordsKept.get(device) ?? plain([id, name, area, floor, device.class, ...aliases, kindWords[kind]].join(" "));
  wordsKept.set(device, words);
  return words;
}

/** Every word must be found, in any order. Chinese has no spaces, so each character counts as a word. */
export function foundDevices() {
  const wanted = plain(filter.text).match(/\p{Script=Han}|[^\s\p{Script=Han},.，。]+/gu) ?? [];
  const group = filter.group && new Set(state.overview.glance.find(({ kind }) => kind === filter.group)?.devices);
  /** @type {(device: Device, word: string) => boolean} */
  const has = (device, word) => word === "的" || wordsOf(device).includes(word.replace(/(...)s$/, "$1"));
  return [...state.devices.values()].filter((device) => (!group || group.has(device.id)) && wanted.every((word) => has(device, word)));
}

/** @param {Partial<typeof filter>} change */
export function narrow(change) {
  Object.assign(filter, { text: "", group: "" }, change);
  redraw();
}

export function searchField() {
  /** @type {Handler} */
  const oninput = (event) => {
    narrow({ text: event.currentTarget.value });
    scrollTo(0, 0);
  };
  const label = t("Find a device");
  return (
    (isLarge() || filter.text) &&
    h("input.search", { type: "search", placeholder: label, "aria-label": label, value: filter.text, oninput })
  );
}
