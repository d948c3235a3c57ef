// The routines that a person saved. One may open a valve, so running it takes a second tap.

import { call, url } from "./api.js";
import { h } from "./dom.js";
import { localName } from "./format.js";
import { t } from "./i18n.js";
import { icon } from "./icons.js";
import { refreshRoutines } from "./live.js";
import { attempt, mayStart, mayWrite, redraw, state } from "./state.js";
import { button, english, form, outcomeBadge, select } from "./widgets.js";

/** @type {{routine: Routine, params: State} | undefined} */
let chosen;
/** @type {Run | undefined} The run that this page began or cancelled. */
let watched;

/** @param {Routine} [routine] */
function choose(routine) {
  chosen = routine && { routine, params: {} };
  watched = undefined;
  redraw();
}

/** @type {(routine: Routine, action: string, body?: object) => void} */
function post(routine, action, body) {
  attempt(async () => {
    watched = await call("POST", url`v1/routines/${routine.id}/${action}`, { body });
    refreshRoutines();
  });
}

/** @param {Routine} routine */
function chip(routine) {
  const name = localName(routine);
  if (!routine.running) return button([icon("play"), name], () => choose(routine), { key: routine.id, disabled: !mayStart() });
  return button([icon("stop"), t("Cancel {0}", name)], () => post(routine, "cancel"), {
    key: routine.id,
    class: "running",
    disabled: !mayWrite(),
  });
}

/** @type {(params: State, name: string, param: Param) => VNode} */
function field(params, name, { type, description, default: preset, choices }) {
  const label = description || name;
  /** @param {string} text */
  const take = (text) => {
    params[name] = type === "number" ? Number(text) : type === "boolean" ? text === "true" : text;
  };
  const options =
    type === "boolean"
      ? [
          ["true", t("Yes")],
          ["false", t("No")],
        ]
      : choices?.map((choice) => [choice, choice]);
  if (options) return select(label, String(preset), options, take);
  /** @type {Handler} */
  const oninput = (event) => take(event.currentTarget.value);
  const input = h("input", { type: type === "number" ? type : "text", step: "any", required: true, value: String(preset), oninput });
  return h("label.field", {}, h("span", {}, label), input);
}

/** @param {{routine: Routine, params: State}} choice */
function confirmation(choice) {
  const { routine, params } = choice;
  const start = () => {
    if (chosen !== choice) return; // a second tap, before the form has gone
    choose(undefined);
    post(routine, "run", { params, wait: false });
  };
  return form(
    { class: "confirm", key: routine.id },
    start,
    h("p", { tabindex: -1, focus: true }, t("Run {0}?", localName(routine))),
    routine.description && h("small", {}, routine.description),
    Object.entries(routine.params ?? {}).map(([name, param]) => field(params, name, param)),
    h(
      "div.buttons",
      {},
      h("button.primary", { disabled: !mayStart() }, t("Confirm")),
      button(t("Cancel"), () => choose(undefined)),
    ),
  );
}

/** @param {Run} begun */
function report(begun) {
  const run = state.routines.find(({ last }) => last?.id === begun.id)?.last ?? begun;
  return h("p.reply", {}, outcomeBadge(run.outcome === "scheduled" ? "pending" : run.outcome), run.say ?? english(run.report));
}

export function routineBar() {
  return (
    state.routines.length > 0 &&
    h(
      "section.routines",
      { "aria-label": t("Routines") },
      h("div.buttons", {}, state.routines.map(chip)),
      h("div", { role: "status" }, watched && report(watched)),
      chosen && confirmation(chosen),
    )
  );
}
