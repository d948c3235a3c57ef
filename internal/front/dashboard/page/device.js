// One device in full: its tile, its settings, and plots of its state, latency and failures.

import { get, url } from "./api.js";
import { holdForm } from "./coming.js";
import { h } from "./dom.js";
import { clock, latency, nameOf, propertyName, valueText } from "./format.js";
import { t } from "./i18n.js";
import { barPlot, comparePlot, stepPlot } from "./plot.js";
import { forgetDrafts, settings } from "./settings.js";
import { coalesced, now, redraw, state } from "./state.js";
import { beginFrame, tile } from "./tile.js";
import { heading, linkTo, receiptRow, select } from "./widgets.js";

/** The failure rate at each write is that of so many writes up to it. */
const rateWindow = 10;

let id = "";
let hours = "24";
/** @type {{id: string, changes: Change[], writes: Receipt[]}} Oldest first. */
let past = { id, changes: [], writes: [] };
/** @type {Climate | undefined} */
let climate;

const refresh = coalesced(async () => {
  const of = id;
  /** @type {[Change[], Receipt[]]} */
  const [changes, writes] = await Promise.all([get(url`v1/history?limit=1000&device=${of}`), get(url`v1/writes?limit=100&device=${of}`)]);
  if (state.devices.get(of)?.kind === "thermostat") climate = await get(url`v1/devices/${of}/climate?hours=${hours}`);
  past = { id: of, changes: changes.reverse(), writes: writes.reverse() };
});

/** @param {Device} device */
function climatePlot(device) {
  const points = climate?.device === device.id ? climate.points : [];
  const values = points.flatMap(({ temperature, target }) => [temperature, target]).filter((value) => value !== undefined);
  if (!values.length) return undefined;
  const [low, high] = [Math.floor(Math.min(...values) - 0.5), Math.ceil(Math.max(...values) + 0.5)];
  /** @param {"temperature" | "target"} name */
  const shares = (name) => points.map((point) => (point[name] === undefined ? undefined : (point[name] - low) / (high - low)));
  const text = (/** @type {number} */ value) => valueText(device, "target", value);
  const summary = t("The solid line is the room, and the dashed one its target.");
  const labels = { title: t("Room and target"), summary, top: text(high), bottom: text(low), from: clock(points[0].time), to: t("now") };
  return comparePlot(labels, shares("temperature"), shares("target"));
}

/** @type {(device: Device, spec: Spec, since: number) => VNode | undefined} */
function statePlot(device, { name, type, min = 0, max }, since) {
  const moves = past.changes
    .filter(({ changes }) => name in changes)
    .map(({ time, changes }) => ({ at: Date.parse(time), ...changes[name] }));
  if (!moves.length || typeof moves[0].to === "string") return undefined;
  // What came before the first recorded change is not known, so the plot begins just ahead of it.
  const end = now();
  const start = Math.max(since, moves[0].at - Math.max((end - moves[0].at) / 10, 2000));
  const shown = moves.filter(({ at }) => at >= start);
  const points = [{ at: start, to: shown[0]?.from ?? moves[moves.length - 1].to }, ...shown];
  const values = points.map(({ to }) => Number(to));
  const isFlag = typeof moves[0].to === "boolean";
  const [low, high] = isFlag ? [0, 1] : [Math.min(min, ...values), max ?? Math.max(...values)];
  /** @param {number} value */
  const text = (value) => valueText(device, name, type === "number" ? value : Boolean(value));
  return stepPlot(
    {
      title: propertyName(name),
      summary: t("Verified changes: {0}", shown.length),
      top: text(high),
      bottom: text(low),
      from: clock(start),
      to: t("now"),
    },
    points.map(({ at }, i) => [(at - start) / (end - start), (values[i] - low) / (high - low || 1)]),
  );
}

/** @param {number} since */
function writePlots(since) {
  const sent = past.writes.filter(
    ({ sent, outcome, time }) => sent && ["verified", "failed", "unknown"].includes(outcome) && Date.parse(time) >= since,
  );
  if (!sent.length) return [];
  /** @param {Receipt[]} writes */
  const failures = (writes) => writes.filter(({ outcome }) => outcome !== "verified").length;
  const times = sent.map(({ millis }) => millis).sort((a, b) => a - b);
  const slowest = times[times.length - 1];
  const period = { from: clock(sent[0].time), to: clock(sent[sent.length - 1].time) };
  const speed = t("Median {0}, on a log scale. A hollow bar was not verified.", latency(times[(times.length - 1) >> 1]));
  const rate = t(
    "{0}% ({1} of {2} writes). The line follows the last {3}.",
    Math.round((100 * failures(sent)) / sent.length),
    failures(sent),
    sent.length,
    rateWindow,
  );
  const windows = sent.map((_, i) => sent.slice(Math.max(0, i + 1 - rateWindow), i + 1));
  return [
    barPlot(
      { title: t("Latency"), summary: speed, top: latency(slowest), bottom: "0", ...period },
      sent.map(({ millis, outcome }) => ({ height: Math.log1p(millis) / Math.log1p(slowest || 1), failed: outcome !== "verified" })),
    ),
    stepPlot(
      { title: t("Failure rate"), summary: rate, top: "100%", bottom: "0%", ...period },
      windows.map((writes, i) => [i / sent.length, failures(writes) / writes.length]),
    ),
  ];
}

/** @param {Device} device */
function record(device) {
  const since = now() - Number(hours) * 3_600_000;
  const states = device.kind === "thermostat" ? [climatePlot(device)] : device.properties.map((spec) => statePlot(device, spec, since));
  const plots = [...states, ...writePlots(since)].filter(Boolean);
  const periods = [
    ["1", t("Last hour")],
    ["24", t("Last day")],
    ["168", t("Last week")],
  ];
  const period = select(t("Period"), hours, periods, (chosen) => {
    hours = chosen;
    refresh();
    redraw();
  });
  const latest = past.writes.slice(-5).reverse();
  return [
    h("div.heading", {}, h("h2.grow", {}, t("Over time")), period),
    plots.length ? h("div.plots", {}, plots) : h("p.empty", {}, t("Nothing here yet.")),
    latest.length > 0 && [
      h("div.heading", {}, h("h2.grow", {}, t("Latest writes")), h("a", { href: linkTo("history", id) }, t("History"))),
      h("ul.rows.panel", {}, latest.map(receiptRow)),
    ],
  ];
}

/** @type {View} */
export const deviceView = {
  open(device) {
    id = device;
    forgetDrafts();
    refresh();
  },
  news: ({ device }) => device === id && refresh(),
  draw() {
    beginFrame();
    const device = state.devices.get(id);
    if (!device) return [heading(id), h("p.empty", {}, t("No devices to show."))];
    return [
      heading(nameOf(id), h("small", {}, [device.area, id].filter(Boolean).join(" · "))),
      h("div.detail", {}, tile(device), settings(device)),
      holdForm([device]),
      past.id === id && record(device),
    ];
  },
};
