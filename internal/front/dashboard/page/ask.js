// The ask box: a sentence, the task's steps as they happen, and the reply that the gateway wrote from evidence.

import { answerOf, call, explain, get, open, randomKey, readEvents, url } from "./api.js";
import { h } from "./dom.js";
import { t } from "./i18n.js";
import { icon } from "./icons.js";
import { attempt, coalesced, mayStart, redraw, state } from "./state.js";
import { button, form, outcomeBadge, receiptRow } from "./widgets.js";

const conversation = `dashboard-${randomKey()}`;
const maxSteps = 100;

/** @typedef {{text: string, steps: Step[], result?: Result, error?: string}} Task */

/** @type {Task | undefined} */
let task;
/** @type {AbortController | undefined} */
let listening;
let draft = "";

/** @type {(text: string, path: string, body?: object) => Promise<void>} */
async function run(text, path, body) {
  /** @type {Task} */
  const mine = { text, steps: [] };
  task = mine;
  // A new sentence, which may be a stop, never waits for the last one. Hanging up cancels that one's task.
  listening?.abort();
  listening = new AbortController();
  const { signal } = listening;
  redraw();
  /** @type {(name: string, data: string) => void} */
  const take = (name, data) => {
    const news = JSON.parse(data);
    if (name === "result") mine.result = news;
    else if (name === "step") mine.steps = [...mine.steps, news].slice(-maxSteps);
    redraw();
  };
  try {
    const response = await open("POST", path, { body, headers: { Accept: "text/event-stream" }, signal });
    if (response.headers.get("Content-Type")?.startsWith("text/event-stream")) await readEvents(response, take);
    else mine.result = await answerOf(response);
    if (!mine.result) mine.error ??= explain(undefined);
  } catch (error) {
    mine.error = signal.aborted ? t("Cancelled. What it had already sent is in the history.") : explain(error);
  }
  if (task === mine) state.spoken = mine.result?.reply ?? mine.error ?? "";
  redraw();
}

/** @param {string} text */
function ask(text) {
  if (!text.trim()) return;
  draft = "";
  run(text, "v1/ask", { text, conversation });
}

/** @param {Result} [result] */
const goesOn = (result) => ["awaiting_approval", "running", "question"].includes(result?.outcome ?? "");

/** A task that waited for an approval goes on without this page, and a question may expire. */
export const followTask = coalesced(async () => {
  const mine = task;
  if (mine?.result && goesOn(mine.result)) mine.result = await get(url`v1/tasks/${mine.result.id}`);
});

/** @type {(text: string, result: Result) => Child} */
function answer(text, result) {
  const runPlan = () => run(text, url`v1/tasks/${result.id}/run`);
  return [
    h("p.reply", {}, outcomeBadge(result.outcome), h("span", {}, result.reply)),
    result.comment && h("blockquote", {}, h("small", {}, t("The model's own words, not verified")), h("p", {}, result.comment)),
    result.outcome === "question" && h("small", {}, t("It waits for your answer, in the box above.")),
    result.writes?.length > 0 && h("ul.rows", {}, result.writes.map(receiptRow)),
    result.outcome === "planned" && h("div.buttons", {}, button(t("Run this plan"), runPlan, { class: "primary", disabled: !mayStart() })),
  ];
}

/** @param {Task} task */
function taskCard({ text, steps, result, error }) {
  const isRunning = !result && !error;
  const cancel = () => (result ? attempt(() => call("POST", url`v1/tasks/${result.id}/cancel`).then(followTask)) : listening?.abort());
  const canCancel = isRunning || (goesOn(result) && result?.outcome !== "question");
  const dismiss = () => {
    task = undefined;
    redraw();
  };
  const stepLines = (result?.steps ?? steps)
    .filter(({ kind }) => !["asked", "model", "outcome"].includes(kind))
    .map((step) => h("li", {}, step.text));
  return h(
    "div.task",
    { class: result?.outcome === "question" ? "question" : undefined },
    h(
      "div.task-head",
      {},
      h("q.grow", {}, text),
      canCancel && button(t("Cancel"), cancel),
      !isRunning && button(icon("cross"), dismiss, { class: "plain", "aria-label": t("Dismiss") }),
    ),
    stepLines.length > 0 &&
      h(
        "details",
        { open: isRunning },
        h("summary", {}, t("Steps: {0}", stepLines.length)),
        h("ol.steps", { "aria-live": "polite" }, stepLines),
      ),
    isRunning && h("p.line.wanted", {}, icon("clock"), t("Working…")),
    error && h("p.line.bad", {}, icon("cross"), error),
    result && answer(text, result),
  );
}

export function askBox() {
  /** @type {Handler} */
  const oninput = (event) => {
    draft = event.currentTarget.value;
    redraw();
  };
  const placeholder = task?.result?.outcome === "question" ? t("Your answer") : t("Ask, or say what to do");
  return h(
    "section.ask",
    { "aria-label": t("Ask") },
    form(
      {},
      () => ask(draft),
      h("input", {
        placeholder,
        "aria-label": placeholder,
        maxlength: 600,
        autocomplete: "off",
        enterkeyhint: "send",
        value: draft,
        oninput,
      }),
      h("button.primary", { disabled: state.link !== "live" }, t("Ask")),
    ),
    task && taskCard(task),
  );
}
