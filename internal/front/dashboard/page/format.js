// Puts times, states and writes into words.

import { language, named, t } from "./i18n.js";
import { now, state } from "./state.js";

/** @type {Record<string, number>} */
const secondsPer = { d: 86_400, h: 3600, m: 60, s: 1, ms: 0.001 };

/** @param {string} duration As the gateway writes one: "1h30m". */
export function toSeconds(duration) {
  return [...duration.matchAll(/([\d.]+)(ms|d|h|m|s)/g)].reduce((sum, [, n, unit]) => sum + Number(n) * secondsPer[unit], 0);
}

/** @param {number} seconds */
export function span(seconds) {
  const whole = Math.round(seconds);
  if (seconds < 60) return t("{0} s", Number(seconds.toFixed(1)));
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  return [hours && t("{0} h", hours), minutes && t("{0} min", minutes), whole % 60 && t("{0} s", whole % 60)].filter(Boolean).join(" ");
}

/** @param {string} time */
export const secondsSince = (time) => (now() - Date.parse(time)) / 1000;

/** @param {string} time */
export function age(time) {
  const seconds = secondsSince(time);
  if (seconds < 5) return t("just now");
  if (seconds < 60) return t("{0} ago", span(seconds - (seconds % 5)));
  if (seconds < 2 * 86_400) return t("{0} ago", span(seconds - (seconds % (seconds < 3600 ? 60 : 3600))));
  return t("{0} days ago", Math.floor(seconds / 86_400));
}

/**
 * It changes when age does, and is quicker.
 * @param {string} time
 */
export function ageStep(time) {
  const seconds = secondsSince(time);
  return seconds - (seconds % (seconds < 60 ? 5 : seconds < 3600 ? 60 : 3600));
}

/** @param {string} until */
export function secondsLeft(until) {
  return Math.max(0, Math.ceil(-secondsSince(until)));
}

/** @param {string} until */
export function countdown(until) {
  const left = secondsLeft(until);
  const parts = [Math.floor(left / 3600), Math.floor(left / 60) % 60, left % 60].slice(left < 3600 ? 1 : 0);
  return parts.map((part, i) => String(part).padStart(i ? 2 : 1, "0")).join(":");
}

/** @type {Map<string, [Intl.DateTimeFormat, Intl.DateTimeFormat]>} */
const formats = new Map();

/** Formats of the day and the time. They throw if the browser does not know the zone. */
function formatsIn(/** @type {string} */ timeZone) {
  const known = formats.get(language + timeZone) ?? [
    new Intl.DateTimeFormat(language, { timeZone, month: "short", day: "numeric" }),
    new Intl.DateTimeFormat("en-GB", { timeZone, timeStyle: "medium" }),
  ];
  formats.set(language + timeZone, known);
  return known;
}

/**
 * Every time is the home's, as in the gateway's own sentences, wherever the phone is.
 * @type {(time: string | number, zone?: string) => string}
 */
export function clock(time, zone = state.overview.timezone ?? "") {
  try {
    const [day, hour] = formatsIn(zone || "UTC");
    const shift = zone ? 0 : state.overview.offset * 1000;
    const date = new Date(time).getTime() + shift;
    return `${day.format(date) === day.format(now() + shift) ? "" : `${day.format(date)} `}${hour.format(date)}`;
  } catch {
    return zone ? clock(time, "") : "";
  }
}

/** @param {number} millis */
export const latency = (millis) => (millis < 1000 ? t("{0} ms", Number(millis.toFixed(millis < 10 ? 1 : 0))) : span(millis / 1000));

const han = /\p{Script=Han}/u;

/**
 * In Chinese, a Chinese alias stands in for a name that is not.
 * @param {{name: string, aliases?: string[]}} thing
 */
const localName = ({ name, aliases = [] }) => (language !== "en" && [name, ...aliases].find((word) => han.test(word))) || name;

/** @param {string} id */
export const shortNameOf = (id) => localName(state.devices.get(id) ?? { name: id });

/** Away from its room, a device that shares its name needs its area. */
export function nameOf(/** @type {string} */ id) {
  const device = state.devices.get(id);
  return device?.namesake && device.area ? `${shortNameOf(id)} (${device.area})` : shortNameOf(id);
}

/** @type {Record<string, Phrase>} */
const propertyNames = {
  on: "Power",
  open: "Valve",
  locked: "Lock|noun",
  brightness: "Brightness",
  color_temp: "Colour temperature",
  color: "Colour",
  speed: "Speed",
  direction: "Direction",
  position: "Position",
  dispensed: "Dispensed",
  value: "Reading",
  total: "Total",
  tilt: "Slats",
  target: "Target",
  mode: "Mode",
  temperature: "Room",
};

/** @param {string} property */
export const propertyName = (property) => named(propertyNames, property);

/** @type {Record<string, [Phrase, Phrase]>} The words for false and true, by property or by a sensor's class. */
const flagWords = {
  on: ["Off", "On"],
  open: ["Closed", "Open|state"],
  locked: ["Unlocked", "Locked"],
  leak: ["Dry", "Wet"],
  door: ["Closed", "Open|state"],
  window: ["Closed", "Open|state"],
};

/** @type {Record<string, Phrase>} */
const choiceWords = { forward: "Forward", reverse: "Reverse", off: "Off", heat: "Heat", cool: "Cool", auto: "Automatic" };

/** These numbers would not be understood without their names. */
const labelled = ["total", "tilt", "target", "temperature"];

/** @param {string} press */
export const pressText = (press) =>
  named({ single: "Pressed once", double: "Pressed twice", triple: "Pressed three times", hold: "Held", release: "Let go" }, press);

/** @type {(device: Device | undefined, property: string, value: Value) => string} */
export function valueText(device, property, value) {
  if (typeof value === "boolean") {
    const key = property === "value" ? (device?.class ?? "") : property;
    /** @type {[Phrase, Phrase]} */
    const words = Object.hasOwn(flagWords, key) ? flagWords[key] : ["No", "Yes"];
    return t(words[Number(value)]);
  }
  if (typeof value === "string") return named(choiceWords, value);
  if (device?.kind === "cover" && property === "position")
    return value <= 0 ? t("Closed") : value >= 100 ? t("Open|state") : t("{0}% open", Math.round(value));
  if (property === "dispensed") return t("{0} served", value);
  const unit = device?.properties.find((spec) => spec.name === property)?.unit ?? "";
  if (unit === "°C" && state.overview.fahrenheit) return `${Number((value * 1.8 + 32).toFixed(property === "target" ? 0 : 1))}\u00a0°F`;
  return `${Number(value.toFixed(2))}${unit === "%" ? "" : "\u00a0"}${unit}`.trim();
}

/**
 * The first part says what matters most. The levels of a device that is off are left out.
 * @type {(device: Device | undefined, values: State) => string[]}
 */
export function stateParts(device, values) {
  const order = device?.properties.map((spec) => spec.name) ?? Object.keys(values);
  const isOff = values.on === false || values.open === false;
  return order
    .filter((name) => name in values && (!isOff || values[name] === false))
    .map((name) => (labelled.includes(name) ? `${propertyName(name)} ` : "") + valueText(device, name, values[name]));
}

/** @type {(device: Device | undefined, values: State) => string} */
export const stateText = (device, values) => stateParts(device, values).join(" · ") || t("Not known");

/** @param {Write} write */
export function verb({ set = {}, action }) {
  if (action) return t(action === "stop" ? "Stop" : "Dispense");
  if ("on" in set) return t(set.on ? "Turn on" : "Turn off");
  if ("locked" in set) return t(set.locked ? "Lock" : "Unlock");
  if (set.open === true || set.position === 100) return t("Open");
  return t(set.open === false || set.position === 0 ? "Close" : "Set");
}

/** @type {(id: string, write: Write) => string} */
export function writeText(id, write) {
  if (write.portions)
    return t("Dispense {0} from {1}", write.portions === 1 ? t("1 portion") : t("{0} portions", write.portions), nameOf(id));
  const details = Object.entries(write.set ?? {})
    .filter(([name, value]) => typeof value !== "boolean" && !(name === "position" && (value === 0 || value === 100)))
    .map(([name, value]) => `${propertyName(name).toLowerCase()} ${valueText(state.devices.get(id), name, value)}`);
  if (write.for) details.push(t("for {0}", span(toSeconds(write.for))));
  return [t("{0} {1}", verb(write), nameOf(id)), ...details].join(t(", "));
}

/** @type {(by: string, role?: string, via?: string) => string} */
export function asker(by, role, via) {
  const who = role === "agent" ? t("{0} (an agent's choice)", by) : by;
  return via ? t("{0}, via {1}", who, via) : who;
}
