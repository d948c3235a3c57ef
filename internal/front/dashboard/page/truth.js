// In a simulated house: what the gateway believes of each device, beside what is really so, and switches for its faults.

import { call, get, url } from "./api.js";
import { askBox } from "./ask.js";
import { confirmation, controls, powerOf } from "./controls.js";
import { h } from "./dom.js";
import { foundDevices, isHuge, searchField } from "./find.js";
import { nameOf, valueText } from "./format.js";
import { t } from "./i18n.js";
import { icon } from "./icons.js";
import { attempt, coalesced, mayStart, redraw, remarksOn, state } from "./state.js";
import { emblem, progress, reading, writeNote } from "./tile.js";
import { badge, button, evidence, heading, linkTo, toggle } from "./widgets.js";

/** @type {Record<string, [Phrase, Phrase]>} */
const faults = {
  reverts: ["Reverts", "Acknowledges, then falls back"],
  stuck: ["Stuck", "Cannot change, and says so"],
  jammed: ["Jammed", "The relay obeys, the mechanism does not"],
  deaf: ["Deaf", "Never gets commands"],
  mute: ["Mute", "Acts, and never answers"],
  lossy: ["Lossy", "Loses every other command"],
  slow: ["Slow", "Does everything late"],
  stale: ["Stale", "Leaves a false retained message"],
  offline: ["Offline", "Has lost the network"],
};

/** @type {Map<string, Truth>} */
let truths = new Map();
/** The device whose fault switches are shown. */
let unfolded = "";

const refresh = coalesced(async () => {
  /** @type {Truth[]} */
  const list = await get("v1/sim/devices");
  truths = new Map(list.map((truth) => [truth.device, truth]));
});

/** @type {(id: string, body: object) => void} */
function meddle(id, body) {
  attempt(async () => {
    truths.set(id, await call("POST", url`v1/sim/devices/${id}`, { body }));
    refresh();
  });
}

/** @type {(device: Device, truth: State) => boolean} */
function agrees(device, truth) {
  const isOff = truth[powerOf(device) ?? ""] === false;
  // Colours are rounded by the device, and a meter's total runs on between reads.
  const compared = device.properties.filter(({ name }, i) => i === 0 || (!isOff && ["brightness", "speed", "position"].includes(name)));
  return compared.every(({ name, tolerance = 0 }) => {
    const [believed, real] = [device.state[name], truth[name]];
    return typeof real === "number" ? Math.abs(real - Number(believed)) <= tolerance + 0.5 : believed === real;
  });
}

/** @type {(device: Device, truth: Truth) => VNode} */
function faultSwitches(device, { truth, faults: active }) {
  const disabled = !mayStart();
  const switches = Object.entries(faults).map(([fault, [name, meaning]]) => {
    const isOn = active.includes(fault);
    const flip = toggle({ disabled, "data-fault": fault }, isOn, () => meddle(device.id, { fault, on: !isOn }));
    return h("label.fault", {}, h("span.grow", {}, h("b", {}, t(name)), h("small", {}, t(meaning))), flip);
  });
  const { name } = device.properties[0] ?? {};
  const value = truth[name];
  const other = typeof value === "boolean" ? !value : device.kind === "cover" ? (value ? 0 : 100) : undefined;
  const press =
    other !== undefined &&
    button(t("By hand: {0}", valueText(device, name, other)), () => meddle(device.id, { press: { [name]: other } }), { disabled });
  const reboot = button(t("Reboot"), () => meddle(device.id, { fault: "reboot" }), { disabled });
  return h("div.faults", {}, switches, h("div.buttons", {}, press, reboot));
}

/** @param {Device} device */
function pair(device) {
  const { id } = device;
  const truth = truths.get(id);
  if (!truth) return undefined;
  const same = agrees(device, truth.truth);
  const latest = state.lastWrite.get(id);
  const last = remarksOn(id).note ?? (latest?.outcome === "verified" ? latest : undefined);
  const fold = () => {
    unfolded = unfolded === id ? "" : id;
    redraw();
  };
  const active = truth.faults.map((fault) => badge("warn", "bolt", faults[fault] ? t(faults[fault][0]) : fault));
  const said = truth.faults.map((fault) => faults[fault] && h("small", {}, t(faults[fault][1])));
  return h(
    "article.pair",
    { key: id, "data-device": id, class: same ? undefined : "apart" },
    h("header", {}, h("h2.grow", {}, h("a", { href: linkTo("device", id) }, nameOf(id))), controls(device)),
    confirmation(device),
    h(
      "div.sides",
      {},
      h(
        "div.belief",
        {},
        h("h3", {}, t("Gateway believes")),
        h("div.tile-head", {}, emblem(device, device.state), reading(device, device.state)),
        evidence(device),
        progress(device),
      ),
      h("span.verdict", { role: "img", "aria-label": t(same ? "They agree" : "They differ") }, icon(same ? "equal" : "unequal")),
      h("div.truth", {}, h("h3", {}, t("Really")), h("div.tile-head", {}, emblem(device, truth.truth), reading(device, truth.truth)), said),
    ),
    last && writeNote(last),
    h(
      "footer",
      {},
      h("div.buttons.grow", {}, active),
      state.overview.may_write &&
        button([icon("bolt"), t("Faults")], fold, {
          class: "plain",
          "aria-expanded": unfolded === id,
          "aria-label": t("{0}: {1}", t("Faults"), nameOf(id)),
        }),
    ),
    unfolded === id && faultSwitches(device, truth),
  );
}

/** @type {View} */
export const truthView = {
  open: refresh,
  news: refresh,
  tick: refresh,
  draw: () => [
    heading(t("Belief and truth")),
    h("p.lead", {}, t("These devices are simulated, so you can see what is really so. Give one a fault, then ask it to do something.")),
    askBox(),
    searchField(),
    h("div.pairs", { class: isHuge() ? "large" : undefined }, foundDevices().map(pair).filter(Boolean)),
  ],
};
