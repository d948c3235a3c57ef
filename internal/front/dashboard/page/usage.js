// Water and energy, by day.

import { explain, get } from "./api.js";
import { h } from "./dom.js";
import { nameOf } from "./format.js";
import { t } from "./i18n.js";
import { icon } from "./icons.js";
import { coalesced, state } from "./state.js";
import { heading, linkTo, select } from "./widgets.js";

/** Summing up reads a lot of history, so it is done again only now and then. */
const freshFor = 30_000;

let days = "7";
/** @type {Usage[] | undefined} */
let meters;
let problem = "";
let loadedAt = 0;

const refresh = coalesced(async () => {
  loadedAt = Date.now();
  try {
    meters = await get(`v1/usage?days=${days}`);
    problem = "";
  } catch (error) {
    [meters, problem] = [undefined, explain(error)];
  }
});

/** @param {Usage} usage */
function meter({ device, kind, unit, days: list, say }) {
  const most = Math.max(...list.map(({ amount }) => amount)) || 1;
  const rows = [...list]
    .reverse()
    .map(({ label, amount, partial }) =>
      h(
        "tr",
        {},
        h("th", { scope: "row" }, label),
        h("td.grow", {}, h("p.budget", {}, h("progress", { max: most, value: amount, "aria-hidden": true }))),
        h("td", {}, `${Number(amount.toFixed(amount < 10 ? 2 : 0))} ${unit}`, partial && "*"),
      ),
    );
  const name = state.devices.has(device) ? h("a", { href: linkTo("device", device) }, nameOf(device)) : device;
  return h(
    "section.meter.panel",
    { key: device, "data-meter": device },
    h(
      "div.tile-head",
      {},
      h("span.emblem", {}, icon(kind === "water" ? "valve" : "bolt")),
      h("div.grow", {}, h("h2", {}, name), h("small", {}, say)),
    ),
    h("table", {}, h("tbody", {}, rows)),
    list.some(({ partial }) => partial) && h("small", {}, t("* Part of that day was not recorded.")),
  );
}

/** @type {View} */
export const usageView = {
  open: refresh,
  tick: () => Date.now() - loadedAt > freshFor && refresh(),
  draw() {
    const periods = [
      ["7", t("Last week")],
      ["31", t("Last month")],
    ];
    const period = select(t("Period"), days, periods, (chosen) => {
      days = chosen;
      refresh();
    });
    const nothing = problem || t(meters ? "No device counts water or energy." : "Loading…");
    return [heading(t("Water and energy"), period), meters?.length ? h("div.plots", {}, meters.map(meter)) : h("p.empty", {}, nothing)];
  },
};
