// The buttons of a device. They show what was observed and only ask for a change, so none moves before the device has.

import { call, randomKey, url } from "./api.js";
import { h } from "./dom.js";
import { nameOf, span, toSeconds, verb, writeText } from "./format.js";
import { t } from "./i18n.js";
import { listeners, noteReceipt } from "./live.js";
import { attempt, mayStart, mayWrite, redraw, state } from "./state.js";
import { button, form, outcomeText, select, toggle } from "./widgets.js";

const runMinutes = [1, 2, 5, 10, 15, 30, 60, 120];
const portionChoices = ["1", "2", "3", "4", "5"];

/** @type {{id: string, write: Write, from: Element | null} | undefined} The start that waits for a second tap. */
let confirming;

/** @type {Set<string>} The devices whose next outcome is spoken. */
const touched = new Set();

listeners.add((news) => {
  if ("outcome" in news && news.outcome !== "pending" && touched.delete(news.device)) {
    state.spoken = `${writeText(news.device, news)}: ${outcomeText(news.outcome)}`;
  }
});

/** @param {Device} device */
export const isConfirming = (device) => confirming?.id === device.id;

/** @param {Device} device */
export const powerOf = (device) => device.properties.find(({ name }) => name === "on" || name === "open")?.name;

/**
 * As safety.Guarded. The gateway decides; this only chooses what asks twice.
 * @param {Device} device
 */
const isGuarded = ({ kind, risk, essential, max_on }) =>
  Boolean(risk === "irreversible" || essential || kind === "valve" || kind === "motor" || (kind === "switch" && max_on));

/** @type {(device: Device, write: Write) => boolean} */
const isStop = (device, { set = {}, action }) => action === "stop" || (!device.essential && set[powerOf(device) ?? ""] === false);

/**
 * It does not wait for the outcome, which comes in the stream, so that slow devices hold no connection.
 * @type {(device: Device, write: Write) => void}
 */
function send(device, write) {
  // A browser may repeat a POST by itself when a connection breaks.
  const headers = isStop(device, write) ? undefined : { "Idempotency-Key": randomKey() };
  touched.add(device.id);
  attempt(async () => noteReceipt(await call("POST", url`v1/devices/${device.id}/writes`, { body: { ...write, wait: false }, headers })));
}

/** @type {(device: Device, write: Write) => void} */
export function request(device, write) {
  confirming = undefined;
  if (!isGuarded(device) || isStop(device, write) || write.set?.locked === true) {
    send(device, write);
    return;
  }
  const runs = powerOf(device) && !device.essential && !Object.values(write.set ?? {}).some((value) => value === 0);
  const length = runs && device.max_on ? `${Math.min(toSeconds(device.max_on), 300)}s` : undefined;
  confirming = { id: device.id, write: { ...write, for: length }, from: document.activeElement };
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
  for (const action of device.actions ?? []) writes.push(action === "dispense" ? { action, portions: 1 } : { action });
  return writes;
}

/**
 * Steps go from the target that is on its way, so that two quick taps make two steps.
 * @param {Device} device
 */
function stepper(device) {
  const from = device.wanted?.target ?? device.state.target;
  const step = Math.max(device.properties[0].step ?? 0, 0.5);
  /** @type {(sign: string, label: Phrase, by: number) => VNode} */
  const nudge = (sign, label, by) =>
    button(sign, () => request(device, { set: { target: Number(from) + by } }), {
      "aria-label": t("{0} {1}", t(label), nameOf(device.id)),
      disabled: !mayStart() || from === undefined,
    });
  return h("div.buttons.joined", {}, nudge("−", "Cooler", -step), nudge("+", "Warmer", step));
}

/**
 * A switch offers only the opposite of what is believed. That will not do where the belief may be wrong, or a stop is at stake.
 * @param {Device} device
 */
export function controls(device) {
  if (device.kind === "thermostat") return stepper(device);
  const name = nameOf(device.id);
  const isOn = device.state.on;
  if (typeof isOn === "boolean" && !isGuarded(device) && device.evidence !== "assumed") {
    const props = { "aria-label": name, "aria-busy": Boolean(device.wanted), disabled: !(isOn ? mayWrite() : mayStart()) };
    return toggle(props, isOn, () => request(device, { set: { on: !isOn } }));
  }
  const buttons = writesOf(device).map((write) =>
    button(verb(write), () => request(device, write), {
      "aria-label": t("{0} {1}", verb(write), name),
      disabled: !(isStop(device, write) ? mayWrite() : mayStart()),
    }),
  );
  return buttons.length > 0 && h("div.buttons.joined", {}, buttons);
}

/** @param {Device} device */
function lengths(device) {
  const most = device.max_on ? toSeconds(device.max_on) : Number.POSITIVE_INFINITY;
  const shorter = runMinutes.map((minutes) => minutes * 60).filter((seconds) => seconds < most);
  return [
    ...shorter.map((seconds) => [`${seconds}s`, span(seconds)]),
    device.max_on ? [`${most}s`, span(most)] : ["", t("Until it is stopped")],
  ];
}

/** @param {Device} device */
export function confirmation(device) {
  if (confirming?.id !== device.id) return undefined;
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
  const runs = write.for || (!device.essential && write.set?.[powerOf(device) ?? ""] === true);
  const portions = portionChoices.map((count) => [count, count]);
  return form(
    { class: "confirm", onkeydown: (event) => (event instanceof KeyboardEvent && event.key === "Escape" ? close() : undefined) },
    start,
    h("p", { tabindex: -1, focus: true }, t("{0}?", writeText(device.id, write))),
    runs && select(t("How long"), write.for ?? "", lengths(device), (length) => amend({ for: length || undefined })),
    write.portions && select(t("Portions"), String(write.portions), portions, (count) => amend({ portions: Number(count) })),
    h("div.buttons", {}, h("button.primary", { disabled: !mayStart() }, t("Confirm")), button(t("Cancel"), close)),
  );
}
