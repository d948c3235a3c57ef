// The routines that a person saved. One may open a valve, so running it takes a second tap.

import { call, url } from "./api.js";
import { h } from "./dom.js";
import { t } from "./i18n.js";
import { icon } from "./icons.js";
import { refreshRoutines } from "./live.js";
import { attempt, mayStart, mayWrite, redraw, state } from "./state.js";
import { button, form } from "./widgets.js";

/** @type {Routine | undefined} */
let chosen;
/** @type {Record<string, string>} */
let params = {};

/** @param {Routine} [routine] */
function choose(routine) {
  chosen = routine;
  params = {};
  redraw();
}

/** @type {(routine: Routine, action: string, body?: object) => void} */
function post(routine, action, body) {
  attempt(async () => {
    await call("POST", url`v1/routines/${routine.id}/${action}`, { body });
    refreshRoutines();
  });
}

/** @param {Routine} routine */
function chip(routine) {
  const name = routine.name || routine.id;
  if (!routine.running) return button([icon("play"), name], () => choose(routine), { key: routine.id, disabled: !mayStart() });
  return button([icon("stop"), t("Cancel {0}", name)], () => post(routine, "cancel"), {
    key: routine.id,
    class: "running",
    disabled: !mayWrite(),
  });
}

/** @param {Routine} routine */
function confirmation(routine) {
  const start = () => {
    if (chosen !== routine) return; // a second tap, before the form has gone
    post(routine, "run", { params, wait: false });
    choose(undefined);
  };
  const fields = Object.entries(routine.params ?? {}).map(([name, preset]) => {
    /** @type {Handler} */
    const oninput = (event) => {
      params[name] = event.currentTarget.value;
    };
    return h("label.field", {}, h("span", {}, name), h("input", { value: String(preset ?? ""), required: true, oninput }));
  });
  return form(
    { class: "confirm", key: routine.id },
    start,
    h("p", { tabindex: -1, focus: true }, t("Run {0}?", routine.name || routine.id)),
    routine.description && h("small", {}, routine.description),
    fields,
    h(
      "div.buttons",
      {},
      h("button.primary", { disabled: !mayStart() }, t("Confirm")),
      button(t("Cancel"), () => choose(undefined)),
    ),
  );
}

export function routineBar() {
  return (
    state.routines.length > 0 &&
    h("section.routines", { "aria-label": t("Routines") }, h("div.buttons", {}, state.routines.map(chip)), chosen && confirmation(chosen))
  );
}
