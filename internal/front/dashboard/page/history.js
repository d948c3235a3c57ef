// The history of writes and of changes, with filters.

import { get } from "./api.js";
import { h } from "./dom.js";
import { clock, nameOf, pressText, valueText } from "./format.js";
import { named, t } from "./i18n.js";
import { attempt, coalesced, now, redraw, state } from "./state.js";
import { badge, button, heading, linkTo, outcomeText, receiptRow, select } from "./widgets.js";

const pageSize = 50;
/** The most that the API gives at once. */
const mostRows = 1000;
const writeOutcomes = ["verified", "failed", "unknown", "denied", "superseded", "awaiting_approval", "pending"];

const filter = { show: "writes", device: "", outcome: "", by: "", hours: "" };
let limit = pageSize;
/** @type {Receipt[] | undefined} */
let writes;
/** @type {Change[] | undefined} */
let changes;
/** @type {string[]} */
let callers = [];

const refreshCallers = coalesced(async () => {
  callers = await get("v1/callers");
});

async function load() {
  const query = new URLSearchParams({ device: filter.device, limit: String(limit) });
  if (filter.show === "changes") {
    changes = await get(`v1/history?${query}`);
    return;
  }
  query.set("outcome", filter.outcome);
  query.set("by", filter.by);
  if (filter.hours) query.set("since", new Date(now() - Number(filter.hours) * 3_600_000).toISOString());
  writes = await get(`v1/writes?${query}`);
  if (writes?.some(({ by }) => !callers.includes(by))) callers = [...new Set([...callers, ...writes.map(({ by }) => by)])];
}

const refresh = coalesced(load);

/** @type {(label: string, name: keyof typeof filter, options: string[][]) => VNode} */
function chooser(label, name, options) {
  return select(label, filter[name], options, (value) => {
    filter[name] = value;
    limit = pageSize;
    writes = changes = undefined;
    refresh();
    redraw();
  });
}

/** @param {Change} change */
function changeRow({ seq, time, device, changes, press, cause, write }) {
  /** @type {(name: string, value: Value) => string} */
  const text = (name, value) => valueText(state.devices.get(device), name, value);
  const moves = Object.entries(changes).map(([name, { from, to }]) => `${text(name, from)} → ${text(name, to)}`);
  const why = named({ write: "By a write", external: "From outside", safety: "By safety" }, cause);
  return h(
    "li",
    { key: seq },
    h(
      "a.row",
      { href: write ? linkTo("write", write) : linkTo("device", device) },
      cause === "safety" ? badge("warn", "stop", why) : badge("quiet", cause === "write" ? "check" : "person", why),
      h("span", {}, h("b", {}, nameOf(device)), h("small", {}, press ? pressText(press) : moves.join(" · "))),
      h("small", {}, clock(time)),
    ),
  );
}

function filters() {
  const all = ["", t("All")];
  const ofWrites = filter.show === "writes";
  const periods = [all, ["1", t("Last hour")], ["24", t("Last day")], ["168", t("Last week")]];
  return h(
    "div.filters",
    {},
    chooser(t("Show"), "show", [
      ["writes", t("Writes")],
      ["changes", t("Changes")],
    ]),
    chooser(t("Device"), "device", [all, ...[...state.devices.keys()].map((id) => [id, nameOf(id)])]),
    ofWrites && chooser(t("Outcome"), "outcome", [all, ...writeOutcomes.map((outcome) => [outcome, outcomeText(outcome)])]),
    ofWrites && chooser(t("Asked by"), "by", [all, ...callers.map((name) => [name, name])]),
    ofWrites && chooser(t("Period"), "hours", periods),
  );
}

function showMore() {
  limit = Math.min(limit * 2, mostRows);
  attempt(load);
}

/** @type {View} */
export const historyView = {
  open(device) {
    if (device) filter.device = device;
    refresh();
    refreshCallers();
  },
  news: refresh,
  draw() {
    const rows = filter.show === "writes" ? writes?.map(receiptRow) : changes?.map(changeRow);
    return [
      heading(t("History")),
      filters(),
      rows?.length ? h("ul.rows.panel", {}, rows) : h("p.empty", {}, t(rows ? "Nothing here yet." : "Loading…")),
      rows?.length === limit && limit < mostRows && h("div.buttons", {}, button(t("Show older"), showMore)),
    ];
  },
};
