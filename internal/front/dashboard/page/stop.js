// The emergency stop's button. What it came to is a card from the gateway, the same on every phone.

import { call } from "./api.js";
import { h } from "./dom.js";
import { t } from "./i18n.js";
import { icon } from "./icons.js";
import { loadOverview } from "./live.js";
import { redraw, state } from "./state.js";
import { button, dismissButton } from "./widgets.js";

/** The gateway answers within 5 s, whatever its devices do. */
const patience = 8000;

/** @type {"" | "sent" | "lost"} This page's last press, until the gateway shows the stop. */
let press = "";

/** @param {typeof press} stage */
function reach(stage) {
  press = stage;
  redraw();
}

async function emergencyStop() {
  scrollTo(0, 0);
  reach("sent");
  try {
    await call("POST", "v1/estop", { signal: AbortSignal.timeout(patience) });
    await loadOverview().catch(() => {}); // it is latched all the same
    reach("");
  } catch {
    if (press) reach("lost");
  }
}

/** It takes one tap, and is tried even while the connection seems lost, or before the house has loaded. */
export const stopButton = () =>
  (state.overview.may_write || !state.status) &&
  button([icon("stop"), h("span", {}, t("Emergency stop"))], emergencyStop, { class: "estop" });

export function stopCard() {
  if (state.link === "live" && state.overview.cards.some(({ kind }) => kind === "estop")) press = "";
  const isLost = press === "lost";
  const body = isLost
    ? [
        h("h2", {}, t("The emergency stop got no answer")),
        h("p", {}, t("Things may still be running. Try again, or cut the power or water by hand.")),
      ]
    : h("h2", {}, t("Stopping…"));
  const props = { key: "stop", "data-card": isLost ? "stop-lost" : "stopping" };
  return (
    press && h("article.card.outcome.bad", props, icon("stop"), h("div.card-body", {}, body), isLost && dismissButton(() => reach("")))
  );
}
