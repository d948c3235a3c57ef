// The routines that a person saved. One may open a valve, so running it takes a second tap.

import { call, url } from "./api.js";
import { h } from "./dom.js";
import { toSeconds } from "./format.js";
import { t } from "./i18n.js";
import { icon } from "./icons.js";
import { act, forget, isBusy, resultAt, resultNote } from "./results.js";
import { mayStart, redraw, state } from "./state.js";
import { button, form, outcomeBadge } from "./widgets.js";

/** The routine whose form is open. The form itself holds the values, so what it shows is what is sent. */
let chosen = "";
/** The field whose value was refused. */
let mistaken = "";

/** @param {string} id */
function choose(id) {
  if (id !== chosen) mistaken = "";
  forget(`routine/${chosen}`);
  chosen = id;
}

/** @type {(routine: Routine, action: string, body?: object) => Promise<boolean>} */
const post = (routine, action, body) =>
  act(`routine/${routine.id}`, async () => {
    /** @type {{say?: string}} */
    const run = await call("POST", url`v1/routines/${routine.id}/${action}`, { body });
    return { tone: "quiet", text: run.say ?? "" };
  });

/** @type {(field: Field, text: string) => Value | undefined} It is undefined if the field does not take the text. */
function parse({ type, min, max }, text) {
  if (type === "boolean") return text === "true";
  if (type === "choice") return text;
  const size = (/** @type {Value} */ value) => (type === "number" ? Number(value) : toSeconds(String(value)));
  const isWellFormed = type === "number" ? text !== "" : /^([\d.]+(ms|h|m|s|d))+$/.test(text);
  const isWithin = (min === undefined || size(text) >= size(min)) && (max === undefined || size(text) <= size(max));
  if (!isWellFormed || !isWithin) return undefined;
  return type === "number" ? Number(text) : text;
}

/** @param {Field} field */
function drawField({ name, label, hint, type, default: preset, choices, min, max }) {
  const options =
    type === "boolean"
      ? [
          ["true", t("Yes")],
          ["false", t("No")],
        ]
      : choices?.map((choice) => [choice, choice]);
  const isWrong = mistaken === name;
  const common = { name, "aria-invalid": isWrong, focus: isWrong };
  const limits = type === "number" ? { type, step: "any", min, max } : { type: "text", autocapitalize: "none" };
  const isPreset = (/** @type {string} */ value) => value.toLowerCase() === String(preset).toLowerCase();
  const input = options
    ? h(
        "select",
        common,
        options.map(([value, text]) => h("option", { value, selected: isPreset(value) }, text)),
      )
    : h("input", { ...common, ...limits, value: String(preset) });
  const help = isWrong
    ? h("p.line.bad", { role: "alert" }, icon("cross"), t("That does not fit. {0}", hint ?? ""))
    : hint && h("small", {}, hint);
  return h("label.field", { key: name }, h("span", {}, label), input, help);
}

/** @param {Routine} routine */
function confirmation(routine) {
  const { id, fields = [] } = routine;
  /** @param {HTMLFormElement} element */
  const start = async (element) => {
    if (isBusy(`routine/${id}`)) return;
    const shown = new FormData(element);
    const params = Object.fromEntries(fields.map((field) => [field.name, parse(field, String(shown.get(field.name)).trim())]));
    mistaken = fields.find(({ name }) => params[name] === undefined)?.name ?? "";
    if (!mistaken && (await post(routine, "run", { params, wait: false })) && chosen === id) chosen = "";
    redraw();
  };
  return form(
    { class: "confirm", key: `form/${id}`, novalidate: true, reveal: true },
    start,
    h("p", { tabindex: -1, focus: true }, t("Run {0}?", routine.name)),
    routine.description && h("small", {}, routine.description),
    fields.map(drawField),
    h(
      "div.buttons",
      {},
      h("button.primary", { disabled: !mayStart() }, t("Confirm")),
      button(t("Cancel"), () => choose("")),
    ),
    refusal(routine),
  );
}

/** The routine's own line tells of an action that was taken. */
function refusal(/** @type {Routine} */ { id }) {
  const result = resultAt(`routine/${id}`);
  return result?.tone === "bad" && resultNote(result);
}

/** @type {(routine: Routine, label: string) => Child} */
function runButton(routine, label) {
  const { id, name, running, may_run, may_cancel } = routine;
  if (!running)
    return may_run && button([icon("play"), label], () => choose(id), { key: id, disabled: !mayStart(), "aria-label": t("Run {0}", name) });
  const cancel = () => isBusy(`routine/${id}`) || post(routine, "cancel");
  return (
    may_cancel &&
    button([icon("stop"), label === name ? t("Cancel {0}", name) : t("Cancel")], cancel, {
      key: id,
      class: "running",
      "aria-label": t("Cancel {0}", name),
    })
  );
}

/** @param {Routine} routine */
const standing = ({ outcome, say, running, step, steps }) => [
  h("p.reply", {}, outcome && outcomeBadge(outcome), h("span", {}, say)),
  running && h("p.budget", {}, h("progress", { max: steps ?? 1, value: (step ?? 1) - 0.5, "aria-hidden": true })),
];

/** On the house's page: a button for each, and a line for those that run or have just ended. */
export function routineBar() {
  const { routines } = state.overview;
  const news = routines.filter(({ running, recent }) => running || recent);
  const open = routines.find(({ id }) => id === chosen);
  return (
    routines.some(({ may_run, running }) => may_run || running) &&
    h(
      "section.routines",
      { "aria-label": t("Routines") },
      h("div.buttons", {}, routines.map((routine) => runButton(routine, routine.name)).filter(Boolean)),
      open && confirmation(open),
      news.map((routine) =>
        h(
          "div.routine-news",
          { key: routine.id },
          routine.running && h("b", {}, routine.name),
          standing(routine),
          routine !== open && refusal(routine),
        ),
      ),
    )
  );
}

/** @param {Routine} routine */
export function routineRow(routine) {
  const next = state.overview.upcoming.find((entry) => entry.routine === routine.id && entry.next);
  return h(
    "li.entry",
    { key: routine.id, "data-routine": routine.id },
    h("div.entry-body", {}, h("h3", {}, routine.name), standing(routine), next && h("small", {}, next.say)),
    h("div.buttons", {}, runButton(routine, t("Run"))),
    chosen === routine.id ? confirmation(routine) : refusal(routine),
  );
}
