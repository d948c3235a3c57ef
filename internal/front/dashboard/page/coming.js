// What comes next: delays, schedules and routines, and the form that puts devices on hold.

import { call, url } from "./api.js";
import { h } from "./dom.js";
import { nameOf, secondsSince, span } from "./format.js";
import { t } from "./i18n.js";
import { icon } from "./icons.js";
import { act, done, isBusy, resultAt, resultNote } from "./results.js";
import { routineRow } from "./routines.js";
import { mayStart, remarksOn, state } from "./state.js";
import { button, form, heading } from "./widgets.js";

/** @type {Map<string, {entry: Upcoming, index: number}>} What this person has changed keeps its row while the result shows. */
const changed = new Map();

/** @type {(entry: Upcoming, index: number, isGone: boolean) => VNode} */
function upcomingRow(entry, index, isGone) {
  const place = `upcoming/${entry.id}`;
  /** @type {(label: string, action: string, result: Phrase, body?: object) => VNode} */
  const change = (label, action, result, body) => {
    const send = () => {
      if (isBusy(place)) return;
      changed.set(entry.id, { entry, index });
      act(place, () => call("POST", url`v1/triggers/${entry.id}/${action}`, { body }).then(() => done(t(result))));
    };
    return button(label, send, {
      disabled: !mayStart(),
      "aria-disabled": isBusy(place),
      "aria-label": t("{0}: {1}", label, entry.title),
    });
  };
  const isInFile = entry.kind === "routine" || entry.kind === "order";
  const end = isInFile ? change(t("Switch off"), "cancel", "Switched off.") : change(t("Cancel"), "cancel", "Cancelled.");
  const left = entry.next ? -secondsSince(entry.next) : Infinity;
  const isSoon = left < 3600;
  return h(
    "li.entry",
    { key: entry.id, "data-upcoming": entry.id },
    h(
      "div.entry-body",
      {},
      h("h3", {}, entry.title),
      !isGone && [
        h("small", {}, entry.say),
        isSoon &&
          h(
            "p.line.running",
            { role: "timer" },
            icon("clock"),
            t("in {0}", span(left < 60 ? Math.max(Math.ceil(left), 0) : Math.round(left / 60) * 60)),
          ),
      ],
    ),
    !isGone &&
      h(
        "div.buttons",
        {},
        entry.may_skip && change(t("Skip next"), "skip", "That run is skipped.", { due: entry.next }),
        entry.may_change && (entry.off ? change(t("Switch on"), "resume", "Switched on.") : end),
        entry.may_unskip &&
          entry.skipped?.map(({ due, label }) => change(t("Undo skip: {0}", label), "unskip", "That run is back.", { due })),
      ),
    resultNote(resultAt(place)),
  );
}

function upcoming() {
  for (const id of changed.keys()) if (!resultAt(`upcoming/${id}`)) changed.delete(id);
  const present = state.overview.upcoming;
  const list = present.filter(({ id }) => !changed.has(id));
  for (const { entry, index } of [...changed.values()].sort((a, b) => a.index - b.index)) {
    list.splice(index, 0, present.find(({ id }) => id === entry.id) ?? entry);
  }
  const rows = list.map((entry, i) => upcomingRow(entry, i, !present.includes(entry)));
  return rows.length ? h("ul.rows.panel", {}, rows) : h("p.empty.panel", {}, t("Nothing is scheduled."));
}

/** @type {[string, Phrase][]} */
const holdLengths = [
  ["1h", "1 hour"],
  ["24h", "1 day"],
  ["72h", "3 days"],
  ["168h", "1 week"],
  ["", "Until it is released"],
];

/** @param {Device[]} devices */
export function holdForm(devices) {
  const holdable = devices.filter(({ id }) => remarksOn(id).may_hold);
  const targets = holdable.map(({ id }) => [id, nameOf(id)]);
  for (const { area } of state.overview.rooms) {
    const members = holdable.filter((device) => device.area === area && !device.essential).map(({ id }) => id);
    if (members.length > 1) targets.push([members.join(" "), t("Everything in {0}", area)]);
  }
  /** @param {HTMLFormElement} element */
  const place = (element) => {
    const shown = new FormData(element);
    const body = { devices: String(shown.get("devices")).split(" "), for: shown.get("for") || undefined, reason: shown.get("reason") };
    if (!isBusy("hold"))
      act("hold", () => call("POST", "v1/holds", { body }).then(() => done(t("It is on hold. What already runs goes on."))));
  };
  /** @type {(label: Phrase, input: VNode) => VNode} */
  const field = (label, input) => h("label.field", {}, h("span", {}, t(label)), input);
  /** @type {(name: string, options: string[][]) => VNode} */
  const choice = (name, options) =>
    h(
      "select",
      { name },
      options.map(([value, text]) => h("option", { key: value, value, selected: value === "24h" }, text)),
    );
  return (
    targets.length > 0 && [
      h("h2", {}, t("Put on hold")),
      form(
        { class: "hold panel" },
        place,
        field("Device", choice("devices", targets)),
        field(
          "How long",
          choice(
            "for",
            holdLengths.map(([value, text]) => [value, t(text)]),
          ),
        ),
        field("Reason", h("input", { name: "reason", maxlength: 60, autocomplete: "off" })),
        h("button.primary", { "aria-disabled": isBusy("hold") }, icon("pause"), t("Hold")),
        resultNote(resultAt("hold")),
      ),
    ]
  );
}

/** @type {View} */
export const comingView = {
  draw() {
    const { routines } = state.overview;
    return [
      heading(t("Coming up")),
      upcoming(),
      routines.length > 0 && [h("h2", {}, t("Routines")), h("ul.rows.panel", {}, routines.map(routineRow))],
      holdForm([...state.devices.values()]),
    ];
  },
};
