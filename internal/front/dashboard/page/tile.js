// One device: what is observed, how well that is known, and what is wanted while the two differ.

import { confirmation, controls, isConfirming, stepper } from "./controls.js";
import { h } from "./dom.js";
import {
  ageStep,
  clock,
  countdown,
  nameOf,
  propertyName,
  shortNameOf,
  span,
  stateParts,
  stateText,
  toSeconds,
  valueText,
  verb,
} from "./format.js";
import { language, t } from "./i18n.js";
import { icon } from "./icons.js";
import { favourites } from "./kept.js";
import { resultAt, resultNote } from "./results.js";
import { now, redraw, remarksOn, state } from "./state.js";
import { button, english, evidence, linkTo, outcomes, outcomeText, swatch } from "./widgets.js";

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
  const { color, ...others } = values;
  const [first = t(device.kind === "button" ? "Button" : "Not known"), ...rest] = stateParts(device, others);
  const isOld = values === device.state && !device.available && Object.keys(others).length > 0;
  const shade = typeof color === "string" && values.on && swatch(color);
  return h("p.reading", {}, h("b", {}, isOld ? t("Was: {0}", first) : first), " ", h("span", {}, rest.join(" · ")), shade);
}

/** @param {Receipt} receipt */
export function writeNote(receipt) {
  const [tone, shape] = outcomes[receipt.outcome] ?? outcomes.pending;
  const reason =
    !["verified", "awaiting_approval"].includes(receipt.outcome) &&
    receipt.reason &&
    h("small", {}, receipt.say ?? english(receipt.reason));
  const text = h(
    "span",
    {},
    h("b", {}, t("{0}: {1}", verb(receipt), outcomeText(receipt.outcome))),
    receipt.outcome !== "awaiting_approval" && ` · ${clock(receipt.time)}`,
    reason,
  );
  return h("a.line.note", { class: tone, href: linkTo("write", receipt.id) }, icon(shape), text);
}

/** @param {Device} device */
export function progress(device) {
  const { wanted, until, restores } = device;
  const differs = wanted && Object.keys(wanted).some((name) => wanted[name] !== device.state[name]);
  const text = wanted && (differs ? t("Wanted: {0}", stateText(device, wanted)) : t("Waiting for confirmation"));
  const then = restores !== undefined && t(", then {0}", valueText(device, "target", restores));
  return [
    text && h("p.line.wanted", {}, icon("arrow"), text),
    device.moving && h("p.line.wanted", {}, icon("play"), t("Moving")),
    until && h("p.line.running", { role: "timer" }, icon("clock"), h("span", {}, t("{0} left", countdown(until)), then)),
  ];
}

/** @param {Budget} budget */
function budgetMeter({ unit, left, limit, window }) {
  const amount =
    unit === "minutes" ? span(left < 1 ? left * 60 : Math.floor(left) * 60) : unit === "L" ? `${left} L` : t("{0} portions", left);
  const label = t("{0} left per {1}", amount, span(toSeconds(window)));
  return h("p.budget", {}, h("progress", { max: limit, value: left, "aria-hidden": true }), label);
}

/** @param {string} id */
function star(id) {
  const flip = () => {
    favourites.set(id, !favourites.has(id));
    redraw();
  };
  return button(icon("star"), flip, {
    class: "plain star",
    "aria-pressed": favourites.has(id),
    "aria-label": t("{0}: {1}", t("Favourite"), nameOf(id)),
  });
}

/** A good result takes the place of the evidence for a moment, so that nothing moves under a finger. */
function footing(/** @type {Device} */ device, /** @type {Shown | undefined} */ own) {
  if (device.kind === "button") return h("p.line.quiet.evidence", {}, icon("clock"), remarksOn(device.id).press ?? t("No press yet"));
  const last = own?.receipt;
  const isLatest = last?.outcome === "verified" && device.available && !device.wanted && state.lastWrite.get(device.id)?.id === last.id;
  const stillHolds = Object.entries(last?.set ?? {}).every(([name, value]) => typeof value !== "boolean" || device.state[name] === value);
  if (!isLatest || !stillHolds) return evidence(device);
  return h("p.line.good.evidence", {}, icon("check"), h("b", {}, t("{0}: {1}", verb(last), outcomeText(last.outcome))));
}

/** @type {(device: Device, place: string) => VNode} */
function drawTile(device, place) {
  const { note, held, doubt } = remarksOn(device.id);
  const own = resultAt(`device/${device.id}`);
  const title = place.startsWith("favourite/") ? nameOf(device.id) : shortNameOf(device.id);
  const slats = stepper(device, "tilt", place);
  return h(
    "article.tile",
    { key: device.id, "data-device": device.id, class: device.available || device.kind === "button" ? undefined : "silent" },
    h(
      "div.tile-head",
      {},
      emblem(device, device.state),
      h("div.grow", {}, h("h3", {}, h("a", { href: linkTo("device", device.id) }, title)), reading(device, device.state)),
      star(device.id),
    ),
    h("div.tile-foot", {}, footing(device, own), controls(device, place)),
    slats && h("div.tile-foot", {}, h("small", {}, propertyName("tilt")), slats),
    confirmation(device, place),
    progress(device),
    device.budgets?.map(budgetMeter),
    device.battery !== undefined && h("p.line.quiet", {}, icon("battery"), t("Battery {0}%", device.battery)),
    doubt && h("p.line.warn", { title: device.problem }, icon("warning"), doubt),
    device.locked_out && h("p.line.bad", {}, icon("denied"), t("Locked out")),
    held && h("p.line.warn", {}, icon("pause"), t("On hold")),
    note && writeNote(note),
    own && !own.busy && !own.receipt && resultNote(own),
  );
}

/** So many tiles are drawn again in one frame, and the rest in the next ones. That keeps a large house smooth. */
const tilesPerFrame = 12;
let allowance = tilesPerFrame;

export function beginFrame() {
  allowance = tilesPerFrame;
}

/** @type {Map<string, {device: Device, look: string, node: VNode}>} By place. */
const tiles = new Map();

/**
 * A tile is drawn again only when it would look different.
 * @type {(device: Device, place?: string) => VNode}
 */
export function tile(device, place = device.id) {
  const known = tiles.get(place);
  const own = resultAt(`device/${device.id}`);
  const isInUse = own || isConfirming(place);
  if (known && allowance <= 0 && !isInUse) {
    redraw();
    return known.node;
  }
  const times = `${device.time && ageStep(device.time)} ${device.until && Math.floor(now() / 1000)}`;
  const look = `${language} ${state.link} ${times} ${favourites.has(device.id)} ${Boolean(isInUse)} ${JSON.stringify(remarksOn(device.id))}`;
  if (known?.device === device && known.look === look && !isInUse) return known.node;
  const node = drawTile(device, place);
  allowance--;
  tiles.set(place, { device, look, node });
  return node;
}
