// The frame around every view, and the way from the address's fragment to a view.

import { followTask } from "./ask.js";
import { attention, attentionCount, stopButton } from "./attention.js";
import { deviceView } from "./device.js";
import { h, render } from "./dom.js";
import { clock } from "./format.js";
import { historyView } from "./history.js";
import { houseView } from "./house.js";
import { language, switchLanguage, t } from "./i18n.js";
import { icon } from "./icons.js";
import { listeners, refreshRoutines, stayConnected } from "./live.js";
import { signIn, signInForm, signOut } from "./signin.js";
import { drawWith, redraw, state } from "./state.js";
import { storyView } from "./story.js";
import { truthView } from "./truth.js";
import { button, linkTo } from "./widgets.js";

/** @type {Record<string, View>} An approval's link shows its card above its story, which also tells if it is decided. */
const views = { house: houseView, history: historyView, truth: truthView, device: deviceView, write: storyView, approval: storyView };

let route = { name: "house", id: "" };

function readRoute() {
  const [name = "", id = ""] = [...new URLSearchParams(location.hash.slice(1))][0] ?? [];
  route = Object.hasOwn(views, name) ? { name, id } : { name: "house", id: "" };
}

const openView = () => views[route.name].open?.(route.id);

/** @type {(view: string, shape: IconName, label: string) => VNode} */
const tab = (view, shape, label) => h("a", { href: linkTo(view), "aria-current": route.name === view && "page" }, icon(shape), label);

/** @param {boolean} isIn */
function header(isIn) {
  const tabs = [
    tab("house", "house", t("House")),
    tab("history", "clock", t("History")),
    state.status?.simulated && tab("truth", "eye", t("Simulator")),
  ];
  const lost = state.heardAt
    ? t("Connection lost. This is the house as of {0}. Trying again…", clock(state.heardAt))
    : t("The gateway does not answer. Trying again…");
  return h(
    "header.top",
    {},
    h(
      "div.bar",
      {},
      h("span.brand", {}, h("img", { src: "page/icon.svg", alt: "", width: 28, height: 28 }), "Readback"),
      isIn && stopButton(),
      isIn && h("nav", {}, tabs),
    ),
    h("div", { role: "alert" }, state.link === "lost" && h("p.lost-banner", {}, icon("offline"), lost)),
  );
}

/** @param {boolean} isIn */
function footer(isIn) {
  const other = language === "en" ? { name: "中文", lang: "zh-Hans" } : { name: "English", lang: "en" };
  const translate = () => {
    switchLanguage();
    redraw();
  };
  return h(
    "footer.bottom",
    {},
    h("small.grow", {}, isIn && state.status && t("Signed in as {0}", state.status.name)),
    button(other.name, translate, { class: "plain", lang: other.lang }),
    isIn && button(t("Sign out"), signOut, { class: "plain" }),
  );
}

function errorToast() {
  const dismiss = () => {
    state.error = "";
    redraw();
  };
  return h(
    "div",
    { role: "alert" },
    state.error && h("p.toast", {}, icon("warning"), h("span.grow", {}, state.error), button(t("Dismiss"), dismiss)),
  );
}

function draw() {
  const isIn = state.link !== "signed-out";
  const view = state.status ? views[route.name].draw(route.id) : h("p.empty", {}, t("Loading…"));
  const content = isIn ? [attention(route.id), h("div.view", { key: `${route.name}/${route.id}` }, view)] : signInForm();
  document.title = isIn && attentionCount() ? `(${attentionCount()}) Readback` : "Readback";
  render(
    /** @type {Element} */ (document.getElementById("app")),
    header(isIn),
    h("main", { "data-link": state.link }, content),
    footer(isIn),
    errorToast(),
    h("p.unseen", { role: "status" }, state.spoken),
  );
}

/** Takes a link's code out of the address at once, so that it is not kept in the browser's history. */
function takeCode() {
  const code = new URLSearchParams(location.hash.slice(1)).get("code");
  if (code) history.replaceState(null, "", location.pathname);
  return code;
}

addEventListener("hashchange", async () => {
  const code = takeCode();
  if (code && (await signIn({ code }))) location.reload();
  readRoute();
  if (state.link !== "signed-out") openView();
  draw();
  scrollTo(0, 0);
  document.querySelector("h1")?.focus({ preventScroll: true });
});

listeners.add((news) => {
  views[route.name].news?.(news);
  if (state.routines.length) refreshRoutines();
});

setInterval(() => {
  if (state.link === "live") {
    views[route.name].tick?.();
    followTask();
    if (state.routines.some((routine) => routine.running)) refreshRoutines();
  }
  redraw();
}, 1000);

const code = takeCode();
if (code) await signIn({ code });
readRoute();
drawWith(draw);
stayConnected(openView);
