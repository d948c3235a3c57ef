// One device: what is observed, how well that is known, and what is wanted while the two differ.

import { confirmation, controls, isConfirming } from "./controls.js";
import { h } from "./dom.js";
import { age, clock, countdown, nameOf, secondsSince, span, stateParts, stateText, toSeconds, verb } from "./format.js";
import { language, t } from "./i18n.js";
import { icon } from "./icons.js";
import { state } from "./state.js";
import { english, evidence, linkTo, outcomes, outcomeText } from "./widgets.js";

/** For how many seconds a write that went wrong stays on its tile. */
const troubleLasts = 600;

/** @type {(device: Device, values: State) => VNode} */
export function emblem(device, values) {
  const isActive =
    [values.on, values.open, values.value].includes(true) ||
    values.locked === false ||
    (device.kind === "cover" && Number(values.position) > 0);
  return h(
    "span.emblem",
    { class: isActive ? `active ${device.kind}-kind` : undefined },
    icon(values.locked === false ? "unlocked" : device.kind),
  );
}

/** @type {(device: Device, values: State) => VNode} */
export function reading(device, values) {
  const [first = t(device.kind === "button" ? "Button" : "Not known"), ...rest] = stateParts(device, values);
  return h("p.reading", {}, h("b", {}, first), " ", h("span", {}, rest.join(" · ")));
}

/** @param {Device} device */
function trouble(device) {
  const last = state.lastWrite.get(device.id);
  const isFine = !last || ["verified", "pending", "superseded"].includes(last.outcome);
  return isFine || secondsSince(last.time) > troubleLasts ? undefined : last;
}

/** @param {Receipt} receipt */
export function writeNote(receipt) {
  const [tone, shape] = outcomes[receipt.outcome] ?? outcomes.pending;
  const reason = receipt.outcome !== "verified" && receipt.reason && h("small", {}, receipt.say ?? english(receipt.reason));
  const text = h("span", {}, h("b", {}, t("{0}: {1}", verb(receipt), outcomeText(receipt.outcome))), ` · ${clock(receipt.time)}`, reason);
  return h("a.line.note", { class: tone, href: linkTo("write", receipt.id) }, icon(shape), text);
}

/** @param {Device} device */
export function progress(device) {
  const { wanted, until } = device;
  const differs = wanted && Object.keys(wanted).some((name) => wanted[name] !== device.state[name]);
  const text = wanted && (differs ? t("Wanted: {0}", stateText(device, wanted)) : t("Waiting for confirmation"));
  return [
    text && h("p.line.wanted", {}, icon("arrow"), text),
    device.moving && h("p.line.wanted", {}, icon("play"), t("Moving")),
    until && h("p.line.running", { role: "timer" }, icon("clock"), t("{0} left", countdown(until))),
  ];
}

/** @param {Budget} budget */
function budgetMeter({ unit, left, limit, window }) {
  const amount =
    unit === "minutes" ? span(left < 1 ? left * 60 : Math.floor(left) * 60) : unit === "L" ? `${left} L` : t("{0} portions", left);
  const label = t("{0} left per {1}", amount, span(toSeconds(window)));
  return h("p.budget", {}, h("progress", { max: limit, value: left, "aria-hidden": true }), label);
}

/** @param {Device} device */
const isHeld = (device) => state.holds.some((hold) => hold.devices.includes(device.id));

/** @param {Device} device */
function drawTile(device) {
  const failed = trouble(device);
  return h(
    "article.tile",
    { key: device.id, "data-device": device.id, class: device.available ? undefined : "silent" },
    h(
      "div.tile-head",
      {},
      emblem(device, device.state),
      h("div.grow", {}, h("h3", {}, h("a", { href: linkTo("device", device.id) }, nameOf(device.id))), reading(device, device.state)),
    ),
    h("div.tile-foot", {}, device.kind !== "button" && evidence(device), controls(device)),
    confirmation(device),
    progress(device),
    device.budgets?.map(budgetMeter),
    device.battery !== undefined && h("p.line.quiet", {}, icon("battery"), t("Battery {0}%", device.battery)),
    device.available && device.problem && h("p.line.warn", {}, icon("warning"), english(device.problem)),
    device.locked_out && h("p.line.bad", {}, icon("denied"), t("Locked out")),
    isHeld(device) && h("p.line.warn", {}, icon("pause"), t("On hold")),
    failed && writeNote(failed),
  );
}

/** @type {WeakMap<Device, {look: string, node: VNode}>} */
const tiles = new WeakMap();

/**
 * A tile is drawn again only when it would look different, which keeps a large house smooth.
 * @param {Device} device
 */
export function tile(device) {
  const failed = trouble(device);
  const times = [device.time && age(device.time), device.until && countdown(device.until)];
  const look = [language, state.link, failed?.id, failed?.outcome, isHeld(device), isConfirming(device), times].join();
  let known = tiles.get(device);
  if (known?.look !== look || isConfirming(device)) {
    known = { look, node: drawTile(device) };
    tiles.set(device, known);
  }
  return known.node;
}
