// Small parts that several views share. A meaning always has a shape and a word, as well as a colour.

import { h } from "./dom.js";
import { age, clock, latency, writeText } from "./format.js";
import { t } from "./i18n.js";
import { icon } from "./icons.js";

/** @type {(tone: Tone, shape: IconName, text: Child) => VNode} */
export const badge = (tone, shape, text) => h("span.badge", { class: tone }, icon(shape), text);

/** @type {Record<string, [Tone, IconName, Phrase]>} The outcomes of writes and of tasks. */
export const outcomes = {
  verified: ["good", "check", "Verified"],
  failed: ["bad", "cross", "Failed"],
  unknown: ["warn", "question", "Unknown"],
  denied: ["warn", "denied", "Denied"],
  awaiting_approval: ["warn", "person", "Awaiting approval"],
  pending: ["quiet", "clock", "Under way"],
  running: ["quiet", "play", "Running"],
  superseded: ["quiet", "arrow", "Superseded"],
  planned: ["quiet", "eye", "Planned"],
  done: ["good", "check", "Done"],
  answered: ["good", "check", "Answered"],
  partial: ["warn", "warning", "Partly done"],
  scheduled: ["quiet", "clock", "Scheduled"],
  question: ["warn", "question", "Question"],
  declined: ["quiet", "denied", "Nothing done"],
};

/** @param {string} outcome */
export const outcomeText = (outcome) => (outcomes[outcome] ? t(outcomes[outcome][2]) : outcome);

/** @param {string} outcome */
export function outcomeBadge(outcome) {
  const [tone, shape] = outcomes[outcome] ?? outcomes.pending;
  return badge(tone, shape, outcomeText(outcome));
}

/** @type {Record<Evidence, [IconName, Phrase, Phrase]>} */
const grades = {
  assumed: ["question", "Assumed", "Only sent, echoed or cached. Nothing confirms it."],
  reported: ["check", "Reported", "The device itself said so."],
  witnessed: ["checks", "Witnessed", "An independent sensor agrees."],
};

/** @param {Device} device */
export function evidence(device) {
  const [shape, grade, meaning] = grades[device.evidence];
  const when = device.time ? age(device.time) : t("never heard");
  const tone = device.evidence === "assumed" || !device.available ? "warn" : "quiet";
  const words = h("span", {}, h("b", {}, t(device.available ? grade : "Not answering")), " ", h("span", {}, when));
  return h("p.line.evidence", { class: tone, title: t(meaning) }, icon(device.available ? shape : "offline"), words);
}

/** @type {(view: string, id?: string) => string} */
export const linkTo = (view, id) => (id ? `#${view}=${encodeURIComponent(id)}` : `#${view}`);

/**
 * The gateway's own sentences are English in either language.
 * @param {string} text
 */
export const english = (text) => h("span", { lang: "en" }, text);

/** @type {(label: Child, onclick: Handler, props?: Props) => VNode} */
export const button = (label, onclick, props = {}) => h("button", { type: "button", onclick, ...props }, label);

/** @param {Handler} dismiss */
export const dismissButton = (dismiss) => button(icon("cross"), dismiss, { class: "plain", "aria-label": t("Dismiss") });

/** It is drawn, since the page's policy allows no inline style. */
export const swatch = (/** @type {string} */ fill) =>
  h("svg.swatch", { viewBox: "0 0 20 20", role: "img", "aria-label": fill }, h("rect", { x: 1, y: 1, width: 18, height: 18, rx: 9, fill }));

/** @type {(props: Props, submit: (form: HTMLFormElement) => unknown, ...children: Child[]) => VNode} */
export function form(props, submit, ...children) {
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    submit(/** @type {HTMLFormElement} */ (event.currentTarget));
  };
  return h("form", { ...props, onsubmit }, children);
}

/** @type {(label: string, value: string, options: string[][], choose: (value: string) => void) => VNode} */
export function select(label, value, options, choose) {
  /** @type {Handler} */
  const onchange = (event) => choose(event.currentTarget.value);
  // The value that counts is always on show, even if the options have changed under it.
  const all = options.some(([each]) => each === value) ? options : [...options, [value, value]];
  const choices = all.map(([value, text]) => h("option", { key: value, value }, text));
  return h("label.field", {}, h("span", {}, label), h("select", { value, onchange }, choices));
}

/** @type {(props: Props, isOn: boolean, flip: Handler) => VNode} */
export const toggle = (props, isOn, flip) => button(h("span"), flip, { class: "switch", role: "switch", "aria-checked": isOn, ...props });

/** @type {(title: Child, ...children: Child[]) => VNode} */
export const heading = (title, ...children) => h("div.heading", {}, h("h1", { tabindex: -1 }, title), children);

/** @param {Receipt} receipt */
export function receiptRow(receipt) {
  const facts = [clock(receipt.time), receipt.by, receipt.sent && latency(receipt.millis)].filter(Boolean).join(" · ");
  const reason = receipt.outcome !== "verified" && receipt.reason && h("small", {}, receipt.say ?? english(receipt.reason));
  const what = h("span", {}, h("b", {}, writeText(receipt.device, receipt)), reason);
  const href = receipt.id && !receipt.dry_run ? linkTo("write", receipt.id) : undefined;
  return h("li", { key: receipt.id || undefined }, h("a.row", { href }, outcomeBadge(receipt.outcome), what, h("small", {}, facts)));
}
