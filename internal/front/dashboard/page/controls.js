// The buttons of a device. They show what was observed and only ask for a change, so none moves before the device has.

import { call, randomKey, url } from "./api.js";
import { h } from "./dom.js";
import { nameOf, secondsLeft, span, toSeconds, valueText, verb, writeText } from "./format.js";
import { t } from "./i18n.js";
import { act, resultAt } from "./results.js";
import { mayStart, redraw, remarksOn, state } from "./state.js";
import { button, form, select, toggle } from "./widgets.js";

const runMinutes = [1, 2, 5, 10, 15, 30, 60, 120];
const usualPortions = 5;
const tiltStep = 25;

/** @type {{place: string, write: Write, from: Element | null} | undefined} The start that waits for a second tap. */
let confirming;

/**
 * A device may be on the page twice, as a favourite. Its place tells the two apart.
 * @param {string} place
 */
export const isConfirming = (place) => confirming?.place === place;

/** @param {Device} device */
export const powerOf = (device) => device.properties.find(({ name }) => name === "on" || name === "open")?.name;

/** @type {(device: Device, write: Write) => boolean} */
const isStop = (device, { set = {}, action }) => action === "stop" || (!device.essential && set[powerOf(device) ?? ""] === false);

/**
 * It does not wait for the outcome, which comes in the stream, so that slow devices hold no connection.
 * @type {(device: Device, write: Write) => void}
 */
function send(device, write) {
  // A browser may repeat a POST by itself when a connection breaks.
  const headers = isStop(device, write) ? undefined : { "Idempotency-Key": randomKey() };
  act(`device/${device.id}`, () => call("POST", url`v1/devices/${device.id}/writes`, { body: { ...write, wait: false }, headers }), write);
}

/**
 * A value that is on its way, from this page or any other, or else the one that was observed.
 * @type {(device: Device, name: string) => Value | undefined}
 */
export function intended(device, name) {
  const own = resultAt(`device/${device.id}`);
  return (own?.busy ? own.write?.set?.[name] : undefined) ?? device.wanted?.[name] ?? device.state[name];
}

/** @type {(device: Device, unit: string) => number} */
const budgetLeft = (device, unit) => Math.min(...(device.budgets ?? []).filter((budget) => budget.unit === unit).map(({ left }) => left));

/** In seconds. With its budget used up, the gateway's denial says when there is more. */
function longestRun(/** @type {Device} */ device) {
  return Math.min(device.max_on ? toSeconds(device.max_on) : Infinity, Math.floor(budgetLeft(device, "minutes")) * 60 || Infinity);
}

/** @param {Device} device */
function portionChoices(device) {
  const [least, most] = device.ranges?.portions ?? [1, usualPortions];
  const first = Math.max(Math.ceil(least), 1);
  const count = Math.min(most, budgetLeft(device, "portions"), 100) - first + 1;
  return Array.from({ length: Math.max(count, 1) }, (_, i) => first + i);
}

/** @type {(device: Device, write: Write, place?: string) => void} */
export function request(device, write, place = device.id) {
  confirming = undefined;
  if (!remarksOn(device.id).guarded || isStop(device, write) || write.set?.locked === true) {
    send(device, write);
    return;
  }
  const runs = powerOf(device) && !device.essential && !Object.values(write.set ?? {}).some((value) => value === 0);
  const length = runs && longestRun(device) < Infinity ? `${Math.min(longestRun(device), 300)}s` : write.for;
  confirming = { place, write: { ...write, for: length }, from: document.activeElement };
  redraw();
}

/** @param {Device} device */
function writesOf(device) {
  const power = powerOf(device);
  /** @type {Write[]} */
  const writes = [];
  if (power) writes.push({ set: { [power]: true } }, { set: { [power]: false } });
  if (device.kind === "cover") writes.push({ set: { position: 100 } }, { set: { position: 0 } });
  if (device.kind === "lock") writes.push({ set: { locked: false } }, { set: { locked: true } });
  for (const action of device.actions ?? [])
    writes.push(action === "dispense" ? { action, portions: portionChoices(device)[0] } : { action });
  const { no_start, guarded } = remarksOn(device.id);
  return writes.filter((write) => !no_start || (isStop(device, write) && (guarded || write.action)));
}

/**
 * Steps go from the value that is on its way, so that two quick taps make two steps.
 * @type {(device: Device, name: string, place: string) => Child}
 */
export function stepper(device, name, place) {
  const spec = device.properties.find((each) => each.name === name && each.writable);
  if (!spec || remarksOn(device.id).no_start) return undefined;
  const [low, high] = device.ranges?.[name] ?? [spec.min ?? 0, spec.max ?? 100];
  const step = name === "tilt" ? tiltStep : Math.max(spec.step ?? 0, 0.5);
  /** @param {number} by */
  const next = (by) => {
    const from = Number(intended(device, name));
    // In °F, two neighbouring steps may read the same.
    const size = valueText(device, name, from + by) === valueText(device, name, from) ? 2 * by : by;
    return Math.min(Math.max(from + size, low), high);
  };
  // A step during a boost keeps the boost's end, or the higher target would stay for good.
  const restOfBoost = () => (name === "target" && device.until ? `${Math.max(1, secondsLeft(device.until))}s` : undefined);
  /** @type {(sign: string, label: Phrase, by: number) => VNode} */
  const nudge = (sign, label, by) =>
    button(sign, () => request(device, { set: { [name]: next(by) }, for: restOfBoost() }, place), {
      "aria-label": t("{0} {1}", t(label), nameOf(device.id)),
      "data-repeats": true,
      disabled: !mayStart() || Number.isNaN(next(by)) || next(by) === intended(device, name),
    });
  const isTilt = name === "tilt";
  return h(
    "div.buttons.joined.stepper",
    {},
    nudge("−", isTilt ? "Close the slats of" : "Cooler", -step),
    nudge("+", isTilt ? "Open the slats of" : "Warmer", step),
  );
}

/**
 * A switch offers only the opposite of what is believed. That will not do where the belief may be wrong, or a stop is at stake.
 * @type {(device: Device, place?: string) => Child}
 */
export function controls(device, place = device.id) {
  if (!state.overview.may_write) return undefined;
  if (device.kind === "thermostat") return stepper(device, "target", place);
  const name = nameOf(device.id);
  const isOn = device.state.on;
  const { guarded, no_start } = remarksOn(device.id);
  if (typeof isOn === "boolean" && !guarded && !no_start && device.evidence !== "assumed") {
    const props = { "aria-label": name, "aria-busy": Boolean(device.wanted), disabled: !isOn && !mayStart() };
    return toggle(props, isOn, () => request(device, { set: { on: !isOn } }));
  }
  const buttons = writesOf(device).map((write) =>
    button(verb(write), () => request(device, write, place), {
      "aria-label": t("{0} {1}", verb(write), name),
      disabled: !isStop(device, write) && !mayStart(),
    }),
  );
  return buttons.length > 0 && h("div.buttons.joined", {}, buttons);
}

/**
 * What is chosen stays on offer while a budget shrinks, or the list would show one thing and send another.
 * @type {(choices: number[], chosen: number) => number[]}
 */
const including = (choices, chosen) => [...new Set([...choices, chosen])].sort((a, b) => a - b);

/** @type {(device: Device, chosen?: string) => string[][]} */
function lengths(device, chosen) {
  const most = longestRun(device);
  const shorter = runMinutes.map((minutes) => minutes * 60).filter((seconds) => seconds < most);
  return including([...shorter, most], chosen ? toSeconds(chosen) : Infinity).map((seconds) =>
    seconds < Infinity ? [`${seconds}s`, span(seconds)] : ["", t("Until it is stopped")],
  );
}

/** @type {(device: Device, place?: string) => Child} */
export function confirmation(device, place = device.id) {
  if (confirming?.place !== place) return undefined;
  const { write, from } = confirming;
  const close = () => {
    confirming = undefined;
    if (from instanceof HTMLElement) from.focus();
    redraw();
  };
  /** @param {Write} change */
  const amend = (change) => {
    Object.assign(write, change);
    redraw();
  };
  const start = () => {
    if (confirming?.write !== write) return; // a second tap, before the form has gone
    close();
    send(device, write);
  };
  const runs = powerOf(device) && (write.for || (!device.essential && write.set?.[powerOf(device) ?? ""] === true));
  const portions = including(portionChoices(device), write.portions ?? 1).map((count) => [String(count), String(count)]);
  return form(
    {
      class: "confirm",
      reveal: true,
      onkeydown: (event) => (event instanceof KeyboardEvent && event.key === "Escape" ? close() : undefined),
    },
    start,
    h("p", { tabindex: -1, focus: true }, t("{0}?", writeText(device.id, write))),
    runs && select(t("How long"), write.for ?? "", lengths(device, write.for), (length) => amend({ for: length || undefined })),
    write.portions && select(t("Portions"), String(write.portions), portions, (count) => amend({ portions: Number(count) })),
    h("div.buttons", {}, h("button.primary", { disabled: !mayStart() }, t("Confirm")), button(t("Cancel"), close)),
  );
}
