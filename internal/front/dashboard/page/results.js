// What became of this person's own actions. Each result belongs to a place on the page: where they tapped.

import { explain, get, url } from "./api.js";
import { h } from "./dom.js";
import { writeText } from "./format.js";
import { t } from "./i18n.js";
import { icon } from "./icons.js";
import { listeners, loadOverview, noteReceipt } from "./live.js";
import { coalesced, redraw, remarksOn, state } from "./state.js";
import { outcomes, outcomeText } from "./widgets.js";

/** For how many milliseconds a result stays. One that the gateway remarks on stays for just as long as it does. */
const lasts = { good: 6000, quiet: 6000, warn: 20_000, bad: 60_000 };

/** @type {Map<string, Shown>} */
const results = new Map();

/** @type {(shown: Shown, answer: Receipt | Told) => void} */
function settle(shown, answer) {
  if ("outcome" in answer) {
    const [tone, shape] = outcomes[answer.outcome] ?? outcomes.pending;
    const headline = t("{0}: {1}", writeText(answer.device, answer), outcomeText(answer.outcome));
    const busy = answer.outcome === "pending";
    Object.assign(shown, { tone, shape, busy, receipt: answer, text: [headline, answer.say].filter(Boolean).join(t(". ")) });
  } else {
    Object.assign(shown, { shape: answer.tone === "good" ? "check" : "warning", busy: false }, answer);
  }
  shown.at = Date.now();
  if (!shown.busy) state.spoken = shown.text;
  redraw();
}

/**
 * Does what a person asked for. Its result is shown once the overview has caught up with it.
 * @type {(place: string, work: () => Promise<Receipt | Told>, write?: Write) => Promise<boolean>} Whether the gateway took it.
 */
export async function act(place, work, write) {
  /** @type {Shown} */
  const shown = { busy: true, tone: "quiet", shape: "clock", text: t("Working…"), at: Date.now(), write };
  results.set(place, shown);
  redraw();
  try {
    const answer = await work();
    if ("outcome" in answer) {
      noteReceipt(answer);
      const last = state.lastWrite.get(answer.device); // the stream may have been quicker
      settle(shown, last?.id === answer.id && last.outcome !== "awaiting_approval" ? last : answer);
    }
    await loadOverview().catch(() => {}); // the action is done all the same
    if (!("outcome" in answer)) settle(shown, answer);
    redraw();
    return true;
  } catch (error) {
    settle(shown, { tone: "bad", text: explain(error) });
    return false;
  }
}

/** @type {(text: string) => Told} */
export const done = (text) => ({ tone: "good", text });

/** @param {string} place */
export function forget(place) {
  results.delete(place);
  redraw();
}

/** @param {Shown} shown */
function isOver(shown) {
  if (shown.busy) return false;
  const { receipt } = shown;
  const note = receipt && remarksOn(receipt.device).note;
  if (note && note.id === receipt.id && note.outcome === receipt.outcome) {
    shown.noted = true;
    return false;
  }
  return shown.noted || Date.now() - shown.at > lasts[receipt ? "good" : shown.tone];
}

/** @param {string} place */
export function resultAt(place) {
  const shown = results.get(place);
  if (shown && isOver(shown)) results.delete(place);
  return results.get(place);
}

/** @param {string} place */
export const isBusy = (place) => Boolean(results.get(place)?.busy);

/** @param {Shown | undefined} shown */
export const resultNote = (shown) => shown && h("p.line.note.result", { class: shown.tone }, icon(shown.shape), h("span", {}, shown.text));

listeners.add((news) => {
  if (!("outcome" in news)) return;
  for (const shown of results.values()) {
    if (shown.receipt?.id === news.id && news.outcome !== "awaiting_approval") settle(Object.assign(shown, { noted: false }), news);
  }
});

/** An outcome may have come while the stream was broken. */
export const followResults = coalesced(async () => {
  for (const shown of [...results.values()]) {
    if (shown.receipt?.outcome !== "pending" || Date.now() - shown.at < 1000) continue;
    /** @type {Receipt} */
    const latest = await get(url`v1/writes/${shown.receipt.id}`);
    if (shown.busy) settle(shown, latest);
  }
});
