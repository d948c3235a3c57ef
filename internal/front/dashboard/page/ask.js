// The ask box: a sentence, the task's steps as they happen, and the reply that the gateway wrote from evidence.

import { answerOf, call, explain, get, open, randomKey, readEvents, url } from "./api.js";
import { h } from "./dom.js";
import { clock } from "./format.js";
import { t } from "./i18n.js";
import { icon } from "./icons.js";
import { keep, recall } from "./kept.js";
import { loadOverview, overviewAskedAt } from "./live.js";
import { attempt, coalesced, mayStart, now, redraw, state } from "./state.js";
import { button, dismissButton, form, outcomeBadge, receiptRow } from "./widgets.js";

const conversation = `dashboard-${randomKey()}`;
const maxSteps = 100;
/** Each holds one of a browser's six connections, and a stop must find one free. */
const maxWorking = 3;
const fewWrites = 3;

/**
 * @typedef {object} Task
 * @property {string} key
 * @property {string} text
 * @property {number} time
 * @property {Step[]} steps
 * @property {AbortController} [line] Hanging up cancels it.
 * @property {Result} [result]
 * @property {number} [answeredAt]
 * @property {boolean} [wasListed]
 * @property {string} [error]
 */

/** @type {Task[]} Newest first. Leaving the page ends those that work, so the next page says so. */
let tasks = (recall("working", "sessionStorage") ?? "")
  .split("\n")
  .filter(Boolean)
  .map((text) => ({
    key: randomKey(),
    text,
    time: 0,
    steps: [],
    error: t("The page was closed meanwhile, so this may be unfinished. History shows what was sent."),
  }));
let draft = "";
let isLeaving = false;

const working = () => tasks.filter(({ result, error }) => !result && !error);

function keepWorking() {
  if (!isLeaving)
    keep(
      "working",
      working()
        .map(({ text }) => text)
        .join("\n"),
      "sessionStorage",
    );
}
keepWorking();
for (const name of ["beforeunload", "pagehide"]) {
  addEventListener(name, () => {
    isLeaving = true; // their requests now fail, which must not count as their end
  });
}

/** @param {Result} [result] */
const goesOn = (result) => ["awaiting_approval", "running", "question"].includes(result?.outcome ?? "");

/** A task stays beside a newer one while it works or waits. */
const isUnfinished = (/** @type {Task} */ { result, error }) => !error && (!result || (goesOn(result) && result.outcome !== "question"));

/** @type {(text: string, path: string, body?: object) => Promise<void>} */
async function run(text, path, body) {
  /** @type {Task} */
  const mine = { key: randomKey(), text, time: now(), steps: [], line: new AbortController() };
  tasks = [mine, ...tasks.filter(isUnfinished)];
  // A new sentence, which may be a stop, never waits. If there is no room, the oldest gives way, and says so.
  for (const old of working().slice(maxWorking)) old.line?.abort();
  isLeaving = false;
  keepWorking();
  redraw();
  const signal = mine.line?.signal;
  /** @type {(name: string, data: string) => void} */
  const take = (name, data) => {
    const news = JSON.parse(data);
    if (name === "result") Object.assign(mine, { result: news, answeredAt: performance.now() });
    else if (name === "step") mine.steps = [...mine.steps, news].slice(-maxSteps);
    redraw();
  };
  try {
    const response = await open("POST", path, { body, headers: { Accept: "text/event-stream" }, signal });
    if (response.headers.get("Content-Type")?.startsWith("text/event-stream")) await readEvents(response, take);
    else Object.assign(mine, { result: await answerOf(response), answeredAt: performance.now() });
    if (!mine.result) mine.error ??= explain(undefined);
  } catch (error) {
    mine.error = signal?.aborted ? t("Cancelled. What it had already sent is in the history.") : explain(error);
  }
  state.spoken = mine.result?.reply ?? mine.error ?? "";
  keepWorking();
  redraw();
  loadOverview().then(redraw, () => {});
}

/** @param {string} text */
function ask(text) {
  if (text.trim()) run(text, "v1/ask", { text, conversation });
}

/** A task that waited for an approval goes on without this page, and a question may expire. */
export const followTasks = coalesced(async () => {
  dropFinished();
  for (const task of tasks) {
    const { result } = task;
    if (!result || !goesOn(result) || result.choices) continue;
    task.result = await get(url`v1/tasks/${result.id}`);
    task.answeredAt = performance.now();
  }
});

/**
 * What a sentence left for later is scheduled, then perhaps running, and then over.
 * A reply about something that the overview has never listed stays, and claims nothing.
 * @param {Task} mine
 */
function standing(mine) {
  const { result, answeredAt = 0 } = mine;
  if (result?.outcome !== "scheduled") return result?.outcome;
  const isRunning = state.overview.routines.some(({ task }) => task === result.id);
  const isListed = isRunning || state.overview.upcoming.some(({ task }) => task === result.id);
  mine.wasListed ||= isListed;
  if (isListed || overviewAskedAt() < answeredAt) return isRunning ? "running" : "scheduled";
  return mine.wasListed ? "over" : undefined;
}

function dropFinished() {
  tasks = tasks.filter((task) => standing(task) !== "over");
}

/** A few are listed. Of many, those that went wrong are, and the rest are one tap away. */
function writeList(/** @type {Receipt[]} */ writes) {
  const shown = writes.length <= fewWrites ? writes : writes.filter(({ outcome }) => outcome !== "verified").slice(0, fewWrites);
  const verified = writes.filter(({ outcome }) => outcome === "verified").length;
  const summary = h("summary", {}, t("{0} of {1} verified. Show all", verified, writes.length));
  return [
    shown.length > 0 && h("ul.rows", {}, shown.map(receiptRow)),
    shown.length < writes.length && h("details", {}, summary, h("ul.rows.long", { tabindex: 0 }, writes.map(receiptRow))),
  ];
}

/** @type {(task: Task, result: Result) => Child} */
function answer(task, result) {
  const stands = standing(task);
  // What the reply has said is not said again.
  const writes = (result.writes ?? []).map((write) => (write.say && result.reply.includes(write.say) ? { ...write, reason: "" } : write));
  const runPlan = () => run(task.text, url`v1/tasks/${result.id}/run`);
  const choices = result.choices?.map((choice) =>
    button(choice, () => tasks.includes(task) && ask(choice), { disabled: state.link !== "live" }),
  );
  return [
    h("p.reply", {}, stands && outcomeBadge(stands), h("span", {}, result.reply)),
    result.comment && h("blockquote", {}, h("small", {}, t("The model's own words, not verified")), h("p", {}, result.comment)),
    choices && h("div.buttons.choices.long", {}, choices),
    result.outcome === "question" && !choices && h("small", {}, t("It waits for your answer, in the box above.")),
    writeList(writes),
    result.outcome === "planned" && h("div.buttons", {}, button(t("Run this plan"), runPlan, { class: "primary", disabled: !mayStart() })),
  ];
}

/** @param {Task} task */
function taskCard(task) {
  const { text, steps, result, error } = task;
  const isRunning = !result && !error;
  const cancel = () => (result ? attempt(() => call("POST", url`v1/tasks/${result.id}/cancel`).then(followTasks)) : task.line?.abort());
  const dismiss = () => {
    tasks = tasks.filter((other) => other !== task);
    redraw();
  };
  const stepLines = (result?.steps ?? steps)
    .filter(({ kind }) => !["asked", "model", "outcome"].includes(kind))
    .map((step) => h("li", {}, step.text));
  return h(
    "div.task",
    { key: task.key, class: result?.outcome === "question" ? "question" : undefined },
    h(
      "div.task-head",
      {},
      h("span.grow", {}, h("q", {}, text), " ", task.time > 0 && h("small", {}, clock(task.time))),
      isUnfinished(task) && button(t("Cancel"), cancel),
      !isRunning && dismissButton(dismiss),
    ),
    isRunning && h("p.line.wanted", {}, icon("clock"), t("Working…")),
    error && h("p.line.bad", {}, icon("cross"), error),
    result && answer(task, result),
    stepLines.length > 0 &&
      h(
        "details",
        { key: "steps", open: isRunning },
        h("summary", {}, t("Steps: {0}", stepLines.length)),
        h("ol.steps", { "aria-live": "polite" }, stepLines),
      ),
  );
}

export function askBox() {
  dropFinished();
  /** @type {Handler} */
  const oninput = (event) => {
    draft = event.currentTarget.value;
    redraw();
  };
  /** @param {HTMLFormElement} element */
  const submit = (element) => {
    ask(draft);
    draft = "";
    element.reset();
  };
  const placeholder = tasks[0]?.result?.outcome === "question" ? t("Your answer") : t("Ask, or say what to do");
  const input = h("input", {
    placeholder,
    "aria-label": placeholder,
    maxlength: 600,
    autocomplete: "off",
    enterkeyhint: "send",
    value: draft,
    oninput,
  });
  return h(
    "section.ask",
    { "aria-label": t("Ask") },
    form({}, submit, input, h("button.primary", { disabled: state.link !== "live" }, t("Ask"))),
    tasks.map(taskCard),
  );
}
