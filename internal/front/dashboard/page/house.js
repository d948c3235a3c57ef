// The house by room.

import { askBox } from "./ask.js";
import { h } from "./dom.js";
import { t } from "./i18n.js";
import { routineBar } from "./routines.js";
import { redraw, state } from "./state.js";
import { tile } from "./tile.js";

/** A house with more devices than this gets a search field. */
const fewDevices = 24;

let search = "";

export function foundDevices() {
  const text = search.trim().toLowerCase();
  return [...state.devices.values()].filter(
    ({ id, name, area = "", aliases = [] }) => !text || [id, name, area, ...aliases].some((word) => word.toLowerCase().includes(text)),
  );
}

export function searchField() {
  /** @type {Handler} */
  const oninput = (event) => {
    search = event.currentTarget.value;
    redraw();
  };
  const label = t("Find a device");
  return (
    (state.devices.size > fewDevices || search) &&
    h("input.search", { type: "search", placeholder: label, "aria-label": label, value: search, oninput })
  );
}

function rooms() {
  /** @type {Map<string, Device[]>} */
  const byArea = new Map();
  for (const device of foundDevices()) {
    const room = byArea.get(device.area ?? "") ?? [];
    room.push(device);
    byArea.set(device.area ?? "", room);
  }
  if (!byArea.size) return h("p.empty", {}, t("No devices to show."));
  return [...byArea].map(([area, devices]) =>
    h(
      "section.room",
      { key: area, "data-width": Math.min(devices.length, 4) },
      h("h2", {}, area || t("Other")),
      h("div.tiles", {}, devices.map(tile)),
    ),
  );
}

/** @type {View} */
export const houseView = {
  draw: () => [h("h1.unseen", { tabindex: -1 }, t("House")), askBox(), routineBar(), searchField(), h("div.rooms", {}, rooms())],
};
