// What needs a person, above every view. The gateway words each card, and says which of its actions this person may take.

import { call, randomKey, url } from "./api.js";
import { powerOf } from "./controls.js";
import { h } from "./dom.js";
import { asker, clock, countdown, shortNameOf, stateText } from "./format.js";
import { t } from "./i18n.js";
import { icon } from "./icons.js";
import { keptSet } from "./kept.js";
import { act, done, forget, isBusy, resultAt, resultNote } from "./results.js";
import { mayStart, redraw, state } from "./state.js";
import { stopCard } from "./stop.js";
import { button, dismissButton } from "./widgets.js";

/** For how long after a card has moved it takes no tap, since that was aimed at what was there before. */
const steadyAfter = 700;
const fewCards = 3;

/** @type {Record<string, IconName>} */
const shapes = {
  estop: "stop",
  trip: "bolt",
  approval: "person",
  draft: "person",
  hold: "pause",
  shut: "valve",
  broker: "offline",
  notice: "bell",
};

/** @type {(path: string, text: Phrase, body?: object, method?: string) => Promise<Told>} */
const lift = (path, text, body, method = "POST") => call(method, path, { body }).then(() => done(t(text)));

/** @param {string} id */
function restore(id) {
  const device = /** @type {Device} */ (state.devices.get(id));
  const body = { set: { [powerOf(device) ?? ""]: true }, wait: false };
  return /** @type {Promise<Receipt>} */ (
    call("POST", url`v1/devices/${id}/writes`, { body, headers: { "Idempotency-Key": randomKey() } })
  );
}

/** @type {Record<string, [Phrase, (id: string) => Promise<Receipt | Told>]>} */
const actions = {
  approve: ["Approve", (id) => call("POST", url`v1/approvals/${id}`, { body: { approve: true, wait: false } })],
  deny: ["Deny", (id) => lift(url`v1/approvals/${id}`, "Denied. Nothing was sent.", { approve: false })],
  save: ["Approve", (id) => lift(url`v1/drafts/${id}`, "The routine is saved.", { approve: true })],
  discard: ["Deny", (id) => lift(url`v1/drafts/${id}`, "The draft is discarded.", { approve: false })],
  resume: ["Resume", () => lift("v1/resume", "Resumed. Nothing was started.")],
  reset_trip: ["Reset", (id) => lift(url`v1/trips/${id}/reset`, "It is reset. Nothing was started.")],
  write_off: [
    "Reset without the sensor",
    (id) => lift(url`v1/trips/${id}/reset`, "It is reset. Nothing was started.", { write_off: true }),
  ],
  reset_device: ["Reset", (id) => lift(url`v1/devices/${id}/reset`, "It is reset. Nothing was started.")],
  acknowledge: ["Acknowledge", (id) => lift("v1/alarms/acknowledge", "Acknowledged. That does not mean that the danger is over.", { id })],
  release: ["Release", (id) => lift(url`v1/holds/${id}`, "The hold is lifted.", undefined, "DELETE")],
  restore: ["Turn it back on", restore],
};

const read = keptSet("read");
/** @type {Map<string, {card: Card, index: number}>} The cards that this person acted on. Each result takes its card's place. */
const acted = new Map();
/** @type {Map<string, {above: string, since: number}>} What stands above each card, and since when. */
let places = new Map();
let unfolded = false;

/** @param {Card} card */
const isSteady = (card) => performance.now() - (places.get(card.id)?.since ?? Infinity) >= steadyAfter;

/** @type {(card: Card, name: string, index: number) => VNode} */
function actionButton(card, name, index) {
  const [label, work] = actions[name];
  const isReady = () => isSteady(card) && !isBusy(card.id);
  const take = () => {
    if (!isReady()) return;
    acted.set(card.id, { card, index });
    act(card.id, () => work(card.subject ?? ""));
  };
  const isYes = ["approve", "save", "restore"].includes(name);
  return button(t(label), take, { class: isYes ? "primary" : undefined, disabled: !mayStart(), "aria-disabled": !isReady() });
}

/** @param {Card} card */
function particulars(card) {
  const device = state.devices.get(card.device ?? "");
  if (card.kind !== "approval") return card.time && h("small", {}, [clock(card.time), card.by].filter(Boolean).join(" · "));
  const isNow = device && t(device.available ? "now: {0}" : "last heard: {0}", stateText(device, device.state));
  /** @type {[Phrase, Child][]} */
  const facts = [
    ["Device", [device && shortNameOf(device.id), device?.area, isNow].filter(Boolean).join(" · ")],
    ["Asked by", asker(card.by ?? "", card.role)],
    ["Expires in", card.expires && countdown(card.expires)],
  ];
  return h(
    "dl",
    { "aria-live": "off" },
    facts.map(([name, fact]) => fact && h("div", {}, h("dt", {}, t(name)), h("dd", {}, fact))),
  );
}

/** @type {(card: Card, index: number) => VNode} */
function drawCard(card, index) {
  const buttons = (card.actions ?? []).filter((name) => name in actions).map((name) => actionButton(card, name, index));
  const markRead = () => {
    read.set(card.id, true);
    redraw();
  };
  if (card.kind === "notice") buttons.push(button(t("Dismiss"), markRead));
  const result = resultAt(card.id);
  // If the card is there after its action worked, its cause has come back.
  if (result?.tone === "good" && !result.receipt) forget(card.id);
  return h(
    "article.card",
    { key: card.id, class: card.tone, "data-card": card.id },
    icon(shapes[card.kind] ?? "warning"),
    h(
      "div.card-body",
      {},
      h("h2", {}, card.title),
      h("p", {}, card.say),
      card.detail && (card.kind === "hold" ? h("p", {}, h("q", {}, card.detail)) : h("pre", { lang: "en" }, card.detail)),
      particulars(card),
      result?.tone !== "good" && resultNote(result),
    ),
    buttons.length > 0 && h("div.buttons", {}, buttons),
  );
}

/** @type {(card: Card, result: Shown) => VNode} */
function resultCard(card, result) {
  const text = h(
    "div.card-body",
    { tabindex: -1, focus: document.activeElement?.closest("[data-card]")?.getAttribute("data-card") === card.id && "in place" },
    !result.receipt && ["approval", "draft"].includes(card.kind) && h("small", {}, card.title),
    h("p", {}, result.text),
  );
  const props = { key: card.id, class: result.tone, "data-result": card.id };
  return h(
    "article.card.outcome",
    props,
    icon(result.shape),
    text,
    dismissButton(() => forget(card.id)),
  );
}

/** A dead broker silences every device at once. Their cards must not push the house off the screen. */
function fold(/** @type {Card[]} */ cards) {
  const lesser = cards.filter(({ tone, kind }) => tone !== "bad" && !["approval", "shut", "broker", "draft"].includes(kind));
  const hidden = unfolded ? [] : lesser.slice(fewCards);
  const flip = () => {
    unfolded = !unfolded;
    redraw();
  };
  const more = button(unfolded ? t("Show fewer") : t("Show {0} more", hidden.length), flip, { key: "more", "aria-expanded": unfolded });
  return { shown: cards.filter((card) => !hidden.includes(card)), more: lesser.length > fewCards && more };
}

/**
 * A card moves with what comes or goes above it, and is left alone by what happens below.
 * @type {(all: Card[], shown: Card[]) => void}
 */
function noticeMovement(all, shown) {
  const before = places;
  places = new Map();
  let above = "";
  for (const card of all) {
    above += `${card.id} ${shown.includes(card)} `;
    const known = before.get(card.id);
    places.set(card.id, known?.above === above ? known : { above, since: performance.now() });
    if (known?.above !== above) setTimeout(redraw, steadyAfter);
  }
}

/** @param {string} first The approval that a link led to. */
export function attention(first) {
  const unread = state.overview.cards.filter((card) => !read.has(card.id));
  const weight = (/** @type {Card} */ card) => (card.tone === "bad" ? 2 : Number(card.subject === first));
  const { shown, more } = fold(unread.sort((a, b) => weight(b) - weight(a)));
  const fresh = shown.filter(({ id }) => !places.has(id));
  for (const [id, { card }] of acted) {
    // "The hold is lifted" must not stand beside the next hold, nor the water's return beside the next leak.
    const isOvertaken = fresh.some(({ tone, kind }) => tone === "bad" || kind === card.kind);
    if (isOvertaken && resultAt(id)?.tone === "good") forget(id);
    if (!resultAt(id)) acted.delete(id);
  }
  const gone = [...acted.values()].filter(({ card }) => !shown.some(({ id }) => id === card.id)).sort((a, b) => a.index - b.index);
  const all = [...shown];
  // No result goes above an alarm.
  for (const { card, index } of gone) all.splice(Math.max(index, shown.filter(({ tone }) => tone === "bad").length), 0, card);
  noticeMovement(all, shown);
  const drawn = all.map((card, i) => {
    const result = resultAt(card.id);
    return shown.includes(card) ? drawCard(card, i) : result && resultCard(card, result);
  });
  return h("section.cards", { "aria-label": t("Needs attention"), "aria-live": "polite" }, stopCard(), drawn.filter(Boolean), more);
}

/** The cards that must be seen from anywhere on the page. */
export const pressing = () => state.overview.cards.filter(({ tone, kind }) => tone === "bad" || kind === "approval" || kind === "shut");
