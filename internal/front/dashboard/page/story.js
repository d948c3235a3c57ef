// One write's story, as a timeline.

import { explain, get, url } from "./api.js";
import { h } from "./dom.js";
import { asker, clock, latency, nameOf, writeText } from "./format.js";
import { language, t } from "./i18n.js";
import { icon } from "./icons.js";
import { coalesced, state } from "./state.js";
import { english, heading, linkTo, outcomeBadge, outcomes } from "./widgets.js";

/** @type {Record<string, [IconName, Phrase]>} */
const stages = {
  asked: ["person", "Asked"],
  checked: ["check", "Checked"],
  approval: ["person", "Approval"],
  waited: ["clock", "Waited"],
  sent: ["arrow", "Sent"],
  read: ["back", "Read back"],
  witness: ["eye", "Witness"],
  outcome: ["check", "Outcome"],
};

let id = "";
/** @type {Story | undefined} */
let story;
let problem = "";

const refresh = coalesced(async () => {
  try {
    story = await get(url`v1/writes/${id}/story`);
  } catch (error) {
    problem = explain(error);
  }
});

/** @param {string} stage */
const stageOf = (stage) => stages[stage] ?? stages.waited;

/**
 * A step's detail says more than its sentence, so whoever reads English gets that.
 * @param {Story} story
 */
function timeline({ receipt, steps, says }) {
  const items = steps.map(({ time, stage, detail }, index) => {
    const [stageShape, name] = stageOf(stage);
    const [tone, shape] = (stage === "outcome" && outcomes[receipt.outcome]) || ["quiet", stageShape];
    const offset = h("small", {}, `+${latency(Date.parse(time) - Date.parse(steps[0].time))}`);
    return h(
      "li",
      {},
      h("span.dot", { class: tone }, icon(shape)),
      h("div.grow", {}, h("b", {}, t(name)), h("p", {}, language === "en" ? detail : says[index])),
      offset,
    );
  });
  return h("ol.timeline.panel", {}, items);
}

/** @param {Story} story */
function technicalDetail({ steps }) {
  const items = steps.map(({ stage, detail }) => h("li", {}, h("b", {}, t(stageOf(stage)[1])), " ", english(detail)));
  return h("details.technical", { key: id }, h("summary", {}, t("Technical detail, in English")), h("ol", {}, items));
}

/** @type {View} */
export const storyView = {
  open(write) {
    id = write;
    problem = "";
    refresh();
  },
  news: refresh,
  tick: () => ["pending", "awaiting_approval"].includes(story?.receipt.outcome ?? "") && refresh(),
  draw() {
    if (story?.receipt.id !== id) return [heading(t("A write's story")), h("p.empty", {}, problem || t("Loading…"))];
    const { receipt } = story;
    const device = state.devices.has(receipt.device) && h("a", { href: linkTo("device", receipt.device) }, nameOf(receipt.device));
    return [
      heading(writeText(receipt.device, receipt), outcomeBadge(receipt.outcome)),
      h("p.lead", {}, device, device && " · ", `${asker(receipt.by, story.role, story.via)} · ${clock(receipt.time)}`),
      receipt.say && h("p", {}, receipt.say),
      timeline(story),
      language !== "en" && technicalDetail(story),
    ];
  },
};
