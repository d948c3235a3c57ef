// A device's levels, colours and modes. Each shows what is chosen, then what is on its way, and then what was observed.

import { intended, request } from "./controls.js";
import { h } from "./dom.js";
import { propertyName, span, valueText } from "./format.js";
import { t } from "./i18n.js";
import { resultAt, resultNote } from "./results.js";
import { mayStart, redraw, remarksOn } from "./state.js";
import { button, form, select, swatch } from "./widgets.js";

/** @type {[string, Phrase][]} */
const colours = [
  ["#ffffff", "White"],
  ["#ff0000", "Red"],
  ["#ff8000", "Orange"],
  ["#ffff00", "Yellow"],
  ["#00ff00", "Green"],
  ["#0000ff", "Blue"],
  ["#8000ff", "Purple"],
];

/** @type {State} What is chosen and not yet sent. */
let drafts = {};
/** For how long a thermostat's new target holds. Empty is until it is changed. */
let boost = "";

export function forgetDrafts() {
  [drafts, boost] = [{}, ""];
}

function boostChoice() {
  const lengths = [["", t("No limit")], ...[30, 60, 120].map((minutes) => [`${minutes}m`, span(minutes * 60)])];
  return select(t("How long"), boost, lengths, (length) => {
    boost = length;
    redraw();
  });
}

/** @type {(device: Device, spec: Spec) => VNode} */
function setting(device, { name, type, choices, step, min = 0, max = 100 }) {
  const observed = device.state[name];
  const [low, high] = device.ranges?.[name] ?? [min, max];
  const value = drafts[name] ?? intended(device, name) ?? choices?.[0] ?? (type === "number" ? low : "#ffffff");
  /** @param {string} chosen */
  const choose = (chosen) => {
    drafts[name] = type === "number" ? Number(chosen) : chosen;
    redraw();
  };
  /** @param {Value} chosen */
  const send = (chosen) => {
    request(device, { set: { [name]: chosen, ...(name === "direction" && { on: true }) }, for: (name === "target" && boost) || undefined });
    delete drafts[name];
  };
  const label = `${propertyName(name)} · ${observed === undefined ? t("Not known") : valueText(device, name, observed)}`;
  /** @type {Handler} */
  const oninput = (event) => choose(event.currentTarget.value);
  const input = h("input", {
    type: type === "number" ? "range" : "color",
    min: low,
    max: high,
    step,
    value,
    oninput,
    "aria-valuetext": valueText(device, name, value),
  });
  const options = choices?.map((choice) => [choice, valueText(device, name, choice)]);
  const field = options ? select(label, String(value), options, choose) : h("label.field", {}, h("span", {}, label), input);
  const action = name in drafts && name !== "color" ? t("Set to {0}", valueText(device, name, value)) : t("Set");
  const presets = colours.map(([hex, word]) =>
    button(swatch(hex), () => send(hex), { class: "plain", "aria-label": t(word), disabled: !mayStart() }),
  );
  return form(
    { class: "setting", key: name },
    () => send(drafts[name] ?? value),
    field,
    name === "target" && boostChoice(),
    h("button", { disabled: !mayStart() }, action),
    name === "color" && h("div.buttons.swatches", {}, presets),
  );
}

/** @param {Device} device */
export function settings(device) {
  const specs = device.properties.filter((spec) => spec.writable && spec.type !== "boolean" && !device.traits.pulsed);
  if (!specs.length || remarksOn(device.id).no_start) return undefined;
  const result = resultAt(`device/${device.id}`);
  const isOwn = specs.some(({ name }) => name in (result?.write?.set ?? {}));
  return h(
    "div.settings.panel",
    {},
    specs.map((spec) => setting(device, spec)),
    isOwn && resultNote(result),
  );
}
