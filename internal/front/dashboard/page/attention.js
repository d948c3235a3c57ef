// What needs a person, above every view: approvals, the emergency stop, trips, alerts and holds.

import { call, get, Refusal, url } from "./api.js";
import { powerOf } from "./controls.js";
import { h } from "./dom.js";
import { age, asker, clock, countdown, nameOf, namesOf, span, stateText, toSeconds, verb, writeText } from "./format.js";
import { named, t } from "./i18n.js";
import { icon } from "./icons.js";
import { refreshAlerts, refreshHouse, refreshRoutines } from "./live.js";
import { attempt, mayDecide, mayWrite, redraw, state } from "./state.js";
import { button, english, outcomeText } from "./widgets.js";

/** For how long after the cards have moved none takes a yes, since the tap was aimed at what was there before. */
const steadyAfter = 700;
const decisionTimeout = 15_000;
const fewAlerts = 3;

/** @type {Record<string, Phrase>} */
const alertTitles = {
  alarm: "Alarm",
  shutoff: "Shut-off not verified",
  lockout: "Locked out",
  silent: "Gone silent",
  battery: "Low battery",
  storage: "Storage is broken",
  timer: "Device timer not armed",
  interlock: "Interlock not confirmed",
  one_shot: "Pulse or dose not verified",
  notice: "Notice",
};

/** @type {{underWay: boolean, receipts?: Receipt[], latched?: string, lost?: boolean} | undefined} This page's last emergency stop. */
let stop;
/** @type {Map<string, AbortController>} The approvals whose answer this page waits for. */
const deciding = new Map();
let layout = "";
let steady = true;
let steadyTimer = 0;
let unfolded = false;

async function emergencyStop() {
  stop = { underWay: true };
  redraw();
  try {
    /** @type {{writes: Receipt[]}} */
    const { writes } = await call("POST", "v1/estop", { signal: AbortSignal.timeout(20_000) });
    state.status = /** @type {Status} */ (await get("v1/status").catch(() => state.status));
    stop = { underWay: false, receipts: writes, latched: state.status.emergency_stop?.time };
  } catch {
    stop = { underWay: false, lost: true };
  }
  refreshHouse();
  redraw();
}

/** It takes one tap, and is tried even while the connection seems lost. */
export function stopButton() {
  const press = () => {
    scrollTo(0, 0);
    emergencyStop();
  };
  return button([icon("stop"), t("Emergency stop")], press, { class: "estop", disabled: !mayWrite() });
}

/** @type {(key: string, tone: Tone, shape: IconName, title: string, body: Child, actions?: Child) => VNode} */
function card(key, tone, shape, title, body, actions) {
  return h(
    "article.card",
    { key, class: tone, "data-card": key },
    icon(shape),
    h("div.card-body", {}, h("h2", {}, title), body),
    actions && h("div.buttons", {}, actions),
  );
}

/** @type {(label: string, method: string, path: string, body?: object) => VNode} */
function liftButton(label, method, path, body) {
  const lift = () =>
    attempt(async () => {
      await call(method, path, { body });
      refreshHouse();
    });
  return button(label, () => steady && lift(), { disabled: !mayDecide(), "aria-disabled": !steady });
}

/** @param {string} id */
const isWaiting = (id) => state.approvals.some(({ receipt }) => receipt.id === id);

/** @type {(receipt: Receipt, approve: boolean) => void} */
function decide(receipt, approve) {
  if (deciding.has(receipt.id) || (approve && !steady)) return;
  const control = new AbortController();
  deciding.set(receipt.id, control);
  setTimeout(() => control.abort(), decisionTimeout);
  attempt(async () => {
    try {
      await call("POST", url`v1/approvals/${receipt.id}`, { body: { approve }, signal: control.signal });
    } catch (error) {
      if (error instanceof Refusal || isWaiting(receipt.id)) throw error;
    } finally {
      deciding.delete(receipt.id);
      refreshAlerts();
    }
  });
}

/** @type {(receipt: Receipt, device: Device | undefined) => string | undefined} */
function howLong(receipt, device) {
  const power = device && powerOf(device);
  if (!power) return receipt.set && t("Until it is moved again");
  const stopsIt = [power, "brightness", "speed", "position"].some((name) => receipt.set?.[name] === false || receipt.set?.[name] === 0);
  if (stopsIt) return t("Until it is switched back");
  const length = receipt.for ?? device.max_on;
  return length ? t("{0}, then it stops by itself", span(toSeconds(length))) : t("Until it is stopped");
}

/** @param {Story} story */
function approvalCard(story) {
  const { receipt } = story;
  const device = state.devices.get(receipt.device);
  /** @type {[Phrase, Child][]} */
  const facts = [
    [
      "Device",
      [nameOf(receipt.device), device?.area, device && t("now: {0}", stateText(device, device.state))].filter(Boolean).join(" · "),
    ],
    ["How long", howLong(receipt, device)],
    ["A yes also covers", receipt.facts?.covers?.map((later) => writeText(later.device, later)).join(" · ")],
    ["Asked by", asker(story)],
    ["Expires in", receipt.expires && countdown(receipt.expires)],
  ];
  const list = facts.map(([name, fact]) => fact && h("div", {}, h("dt", {}, t(name)), h("dd", { "aria-live": "off" }, fact)));
  const disabled = !mayDecide() || deciding.has(receipt.id);
  return card(`approval/${receipt.id}`, "warn", "person", t("Approve: {0}?", writeText(receipt.device, receipt)), h("dl", {}, list), [
    button(t("Approve"), () => decide(receipt, true), { class: "primary", disabled, "aria-disabled": !steady }),
    button(t("Deny"), () => decide(receipt, false), { disabled }),
  ]);
}

/** @param {Draft} draft */
function draftCard({ id, routine, by, yaml }) {
  /** @param {boolean} approve */
  const decideDraft = (approve) => attempt(() => call("POST", url`v1/drafts/${id}`, { body: { approve } }).then(refreshRoutines));
  const body = [h("p", {}, t("Drafted by {0}. Once it is saved, it runs without asking.", by)), h("pre", {}, yaml)];
  return card(`draft/${id}`, "warn", "person", t("Save the routine {0}?", routine), body, [
    button(t("Approve"), () => steady && decideDraft(true), { class: "primary", disabled: !mayDecide(), "aria-disabled": !steady }),
    button(t("Deny"), () => decideDraft(false), { disabled: !mayDecide() }),
  ]);
}

/** @type {(forget: () => void) => VNode} */
function dismissButton(forget) {
  return button(t("Dismiss"), () => {
    forget();
    redraw();
  });
}

/**
 * A stop is pursued until it is verified, so a later receipt for the same stop may have better news.
 * @param {Receipt} receipt
 */
function latestTry(receipt) {
  const last = state.lastWrite.get(receipt.device) ?? receipt;
  return last.id > receipt.id && last.outcome === "verified" && verb(last) === verb(receipt) ? last : receipt;
}

function stopCards() {
  const latch = state.status?.emergency_stop;
  const forget = () => {
    stop = undefined;
  };
  // The receipts of an earlier press say nothing of someone else's later one.
  const receipts = stop?.latched === latch?.time ? stop?.receipts?.map(latestTry) : undefined;
  const unsure = receipts
    ?.filter((receipt) => receipt.outcome !== "verified")
    .map((r) => `${nameOf(r.device)} (${outcomeText(r.outcome)})`);
  const result = unsure?.length ? t("Not confirmed: {0}", unsure.join(t(", "))) : t("Stops verified: {0}.", receipts?.length ?? 0);
  const body = latch && [
    h("p", {}, t("Pressed by {0} at {1}. Nothing starts until a person resumes.", latch.by, clock(latch.time))),
    receipts && h("p", {}, h("b", {}, result)),
  ];
  return [
    stop?.underWay && card("stopping", "bad", "stop", t("Stopping…"), h("p", {}, t("Waiting for the devices to confirm."))),
    stop?.lost &&
      card(
        "stop-lost",
        "bad",
        "warning",
        t("The emergency stop got no answer"),
        h("p", {}, t("Things may still be running. Try again, or cut the power or water by hand.")),
        dismissButton(forget),
      ),
    latch && card("estop", "bad", "stop", t("Emergency stop is on"), body, liftButton(t("Resume"), "POST", "v1/resume")),
  ];
}

/** @param {Trip} trip */
function tripCard({ id, latched, stop: stopped, active }) {
  if (!latched) return undefined;
  const body = [
    h("p", {}, t("Since {0}, it keeps these off: {1}.", clock(latched.time), namesOf(stopped))),
    active && h("p", {}, h("b", {}, t("Its cause is still there."))),
  ];
  return card(`trip/${id}`, "bad", "bolt", t("Tripped: {0}", id), body, liftButton(t("Reset"), "POST", url`v1/trips/${id}/reset`));
}

/** @param {Alert} alert */
function alertCard(alert) {
  const { id, kind, device } = alert;
  const forget = () => {
    state.notices = state.notices.filter((notice) => notice !== alert);
  };
  let action;
  if (kind === "alarm") action = liftButton(t("Acknowledge"), "POST", "v1/alarms/acknowledge", { id });
  else if (device && (kind === "lockout" || kind === "one_shot")) action = liftButton(t("Reset"), "POST", url`v1/devices/${device}/reset`);
  else if (kind === "storage" && !state.status?.emergency_stop) action = liftButton(t("Resume"), "POST", "v1/resume");
  else if (state.notices.includes(alert)) action = dismissButton(forget);
  const title = device ? t("{0}: {1}", named(alertTitles, kind), nameOf(device)) : named(alertTitles, kind);
  const body = h("p", {}, alert.say ?? english(alert.message), " ", h("small", { "aria-live": "off" }, age(alert.time)));
  return card(id, isGrave(alert) ? "bad" : "warn", "warning", title, body, action);
}

/** @param {Alert} alert */
const isGrave = ({ kind }) => ["alarm", "shutoff", "interlock", "storage", "lockout"].includes(kind);

/**
 * A dead broker silences every device at once. Their cards must not push the house off the screen.
 * @param {Alert[]} alerts
 */
function fold(alerts) {
  if (unfolded || alerts.length <= fewAlerts) return alerts.map(alertCard);
  const unfold = () => {
    unfolded = true;
    redraw();
  };
  const more = button(t("Show all {0} alerts", alerts.length), unfold, { key: "more" });
  return [...alerts.slice(0, fewAlerts).map(alertCard), more];
}

/** @param {Hold} hold */
function holdCard({ id, devices, reason, by, until }) {
  const term = until ? t("Held by {0} until {1}.", by, clock(until)) : t("Held by {0} until it is released.", by);
  const body = h("p", {}, term, " ", reason && h("q", {}, reason));
  return card(
    `hold/${id}`,
    "quiet",
    "pause",
    t("On hold: {0}", namesOf(devices)),
    body,
    liftButton(t("Release"), "DELETE", url`v1/holds/${id}`),
  );
}

/** @param {VNode[]} cards */
function noticeMovement(cards) {
  const keys = cards.map((shown) => shown.props.key).join();
  if (keys === layout) return;
  layout = keys;
  steady = false;
  clearTimeout(steadyTimer);
  steadyTimer = setTimeout(() => {
    steady = true;
    redraw();
  }, steadyAfter);
}

/** @param {string} first The approval that a link led to. */
function cards(first) {
  const alerts = [...state.alerts, ...state.notices].filter(({ kind }) => !["approval", "estop", "trip"].includes(kind));
  const approvals = [...state.approvals].sort((a, b) => Number(b.receipt.id === first) - Number(a.receipt.id === first));
  const all = [
    alerts.filter(({ kind }) => kind === "alarm").map(alertCard),
    stopCards(),
    alerts.filter((alert) => isGrave(alert) && alert.kind !== "alarm").map(alertCard),
    state.trips.map(tripCard),
    approvals.map(approvalCard),
    state.drafts.map(draftCard),
    fold(alerts.filter((alert) => !isGrave(alert))),
    state.holds.map(holdCard),
  ];
  return /** @type {VNode[]} */ (all.flat().filter(Boolean));
}

/** @param {string} first */
export function attention(first) {
  // Once an approval is taken, its outcome comes in the stream. Waiting on would hold a connection that a stop may need.
  for (const [id, control] of deciding) if (!isWaiting(id)) control.abort();
  noticeMovement(cards(first));
  const shown = cards(first); // again, so that no button looks ready in the frame in which it moved
  return h("section.cards", { "aria-label": t("Needs attention"), "aria-live": "polite" }, shown);
}

/** How many things need a person, for the tab's title. */
export const attentionCount = () => state.alerts.length;
