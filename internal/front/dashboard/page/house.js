// The house: whether it is all right, and then its devices by room.

import { call } from "./api.js";
import { askBox } from "./ask.js";
import { h } from "./dom.js";
import { filter, foundDevices, isFiltered, isHuge, isLarge, narrow, searchField } from "./find.js";
import { language, t } from "./i18n.js";
import { icon } from "./icons.js";
import { favourites, keptSet } from "./kept.js";
import { act, isBusy, resultAt, resultNote } from "./results.js";
import { routineBar } from "./routines.js";
import { settleOn } from "./scroll.js";
import { redraw, state } from "./state.js";
import { beginFrame, tile } from "./tile.js";
import { button } from "./widgets.js";

const folded = keptSet("folded");

/** @type {Record<string, IconName>} */
const groupShapes = {
  danger: "warning",
  off: "power",
  unconfirmed: "question",
  unlocked: "unlocked",
  open: "door",
  running: "play",
  lit: "light",
};

/** @param {string} selector */
const jumpTo = (selector) => requestAnimationFrame(() => settleOn(() => document.querySelector(selector)?.scrollIntoView()));

/** @param {Group} group */
function chip({ kind, tone, label, say }) {
  const isChosen = filter.group === kind;
  const choose = () => {
    narrow({ group: isChosen ? "" : kind });
    if (!isChosen && state.overview.cards.length) jumpTo(".view");
  };
  return button([icon(groupShapes[kind] ?? "offline"), label], choose, {
    key: kind,
    class: `chip ${tone}`,
    title: say,
    "aria-pressed": isChosen,
  });
}

function glance() {
  const { tone, say, glance: groups } = state.overview;
  if (filter.text) return undefined;
  const isLive = state.link === "live";
  const isCalm = isLive && tone === "good" && groups.length === 0;
  return h(
    "section.glance",
    { class: isLive ? tone : "quiet", "aria-label": t("At a glance") },
    h(
      "p.verdict-line",
      {},
      h("span.dot", {}, icon(!isLive ? "offline" : tone === "good" || tone === "quiet" ? "check" : "warning")),
      isLive ? say : t("Not up to date"),
    ),
    h("div.buttons", {}, groups.map(chip), isCalm && h("small", {}, t("Nothing is open, unlocked or running."))),
  );
}

/** @type {(place: string, room: Room) => void} */
function switchOff(place, { switch_off, close }) {
  if (isBusy(place)) return;
  const bodies = [
    { devices: switch_off, set: { on: false } },
    { devices: close, set: { open: false } },
  ].filter(({ devices }) => devices);
  act(place, async () => {
    /** @type {{outcome: string, say: string}[]} */
    const answers = await Promise.all(bodies.map((body) => call("POST", "v1/writes", { body })));
    return {
      tone: answers.every(({ outcome }) => outcome === "verified") ? "good" : "warn",
      text: answers.map(({ say }) => say).join(" "),
    };
  });
}

/** @type {(facts: Room, isOpen: boolean) => VNode} */
function roomHeader(facts, isOpen) {
  const name = facts.area || t("Other");
  const place = `room/${facts.area}`;
  if (isFiltered()) return h("header", {}, h("h2", {}, name));
  const fold = () => {
    folded.set(facts.area, isOpen);
    redraw();
  };
  const off = { class: "plain off", "aria-label": t("Turn off everything in {0}", name), "aria-disabled": isBusy(place) };
  return h(
    "header",
    {},
    h("h2", {}, button([icon("chevron"), h("span", {}, name)], fold, { class: "plain fold", "aria-expanded": isOpen })),
    h("small.grow", {}, !isOpen && facts.say),
    (facts.switch_off || facts.close) && button([icon("power"), t("All off")], () => switchOff(place, facts), off),
  );
}

/** @type {Map<string, {look: string, tiles: VNode[], node: VNode}>} Like a tile, a room is drawn again only when it would look different. */
const drawnRooms = new Map();

/** @type {(area: string, devices: Device[], index: number) => VNode} */
function room(area, devices, index) {
  const facts = state.overview.rooms[index] ?? { area };
  const isOpen = isFiltered() || !folded.has(area);
  const result = resultAt(`room/${area}`);
  const tiles = isOpen ? devices.map((device) => tile(device)) : [];
  const look = JSON.stringify([facts, index, tiles.length, isFiltered(), language, result]);
  const known = drawnRooms.get(area);
  if (known?.look === look && tiles.every((each, i) => each === known.tiles[i])) return known.node;
  const props = { key: `room/${area}`, "data-room": index, "data-width": Math.min(devices.length, 4) };
  const node = h("section.room", props, roomHeader(facts, isOpen), resultNote(result), isOpen && h("div.tiles", {}, tiles));
  drawnRooms.set(area, { look, tiles, node });
  return node;
}

function favouriteTiles() {
  const chosen = [...state.devices.values()].filter(({ id }) => favourites.has(id));
  const tiles = chosen.map((device) => tile(device, `favourite/${device.id}`));
  const props = { key: "favourites", "data-width": 4 };
  return chosen.length > 0 && h("section.room.favourites", props, h("header", {}, h("h2", {}, t("Favourites"))), h("div.tiles", {}, tiles));
}

function rooms() {
  /** @type {Map<string, Device[]>} */
  const byArea = new Map();
  for (const device of foundDevices()) {
    const members = byArea.get(device.area ?? "") ?? [];
    members.push(device);
    byArea.set(device.area ?? "", members);
  }
  if (!byArea.size) return h("p.empty", {}, t("No devices to show."));
  const areas = state.overview.rooms.map(({ area }) => area);
  return [!isFiltered() && favouriteTiles(), [...byArea].map(([area, devices]) => room(area, devices, areas.indexOf(area)))];
}

function roomList() {
  const list = state.overview.rooms;
  const anyOpen = list.some(({ area }) => !folded.has(area));
  /** @type {Handler} */
  const onchange = ({ currentTarget }) => {
    const chosen = currentTarget.value;
    currentTarget.value = "";
    narrow({});
    if (chosen === "all") for (const { area } of list) folded.set(area, anyOpen);
    else folded.set(list[Number(chosen)].area, false);
    jumpTo(chosen === "all" ? ".rooms" : `[data-room="${chosen}"]`);
  };
  return h(
    "select.jump",
    { "aria-label": t("Go to a room"), onchange },
    h("option", { value: "", hidden: true }, t("Rooms")),
    h("option", { value: "all" }, t(anyOpen ? "Fold all rooms" : "Unfold all rooms")),
    list.map(({ area }, i) => h("option", { value: i }, area || t("Other"))),
  );
}

function filterLine() {
  const group = state.overview.glance.find(({ kind }) => kind === filter.group);
  const count = group?.label ?? t("Found: {0}", foundDevices().length);
  return h(
    "div.heading",
    {},
    h("b.grow", { role: "status" }, count),
    button(t("Show all"), () => narrow({})),
  );
}

/** @type {View} */
export const houseView = {
  bar: () => (isLarge() || filter.text) && h("div.finder", { role: "search" }, searchField(), roomList()),
  lead: glance,
  draw() {
    beginFrame();
    return [
      h("h1.unseen", { tabindex: -1 }, t("House")),
      isFiltered() ? [filterLine(), false] : [askBox(), routineBar()],
      h("div.rooms", { key: "rooms", class: isHuge() ? "large" : undefined }, rooms()),
    ];
  },
};
