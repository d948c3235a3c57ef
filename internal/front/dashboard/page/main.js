// The frame around every view, and the way from the address's fragment to a view.

import "./taps.js";
import { followTasks } from "./ask.js";
import { attention, pressing } from "./attention.js";
import { comingView } from "./coming.js";
import { deviceView } from "./device.js";
import { h, render } from "./dom.js";
import { clock } from "./format.js";
import { historyView } from "./history.js";
import { houseView } from "./house.js";
import { language, switchLanguage, t } from "./i18n.js";
import { icon } from "./icons.js";
import { listeners, refreshOverview, stayConnected } from "./live.js";
import { followResults } from "./results.js";
import { arrive, leave } from "./scroll.js";
import { signIn, signInForm, signOut } from "./signin.js";
import { drawWith, redraw, state } from "./state.js";
import { stopButton } from "./stop.js";
import { storyView } from "./story.js";
import { truthView } from "./truth.js";
import { usageView } from "./usage.js";
import { button, linkTo } from "./widgets.js";

/** @type {Record<string, View>} An approval's link shows its card above its story, which also tells if it is decided. */
const views = {
  house: houseView,
  next: comingView,
  usage: usageView,
  history: historyView,
  truth: truthView,
  device: deviceView,
  write: storyView,
  approval: storyView,
};

/** Beyond so many pixels, the first card may be out of sight. */
const scrolledAway = 120;
let isScrolled = false;

let route = { name: "house", id: "" };

function readRoute() {
  const [name = "", id = ""] = [...new URLSearchParams(location.hash.slice(1))][0] ?? [];
  route = Object.hasOwn(views, name) ? { name, id } : { name: "house", id: "" };
}

const openView = () => views[route.name].open?.(route.id);

/** @type {(view: string, shape: IconName, label: string) => VNode} */
const tab = (view, shape, label) => h("a", { href: linkTo(view), "aria-current": route.name === view && "page" }, icon(shape), label);

/** It lies over the page, so that nothing moves when it comes. */
function alarmStrip() {
  const [first, ...others] = pressing();
  if (!first || !isScrolled) return undefined;
  const text = h("span.grow", {}, first.title, others.length > 0 && ` (+${others.length})`);
  return button([icon("warning"), text, icon("up")], () => scrollTo(0, 0), { class: `strip ${first.tone}` });
}

function linkTrouble() {
  if (state.link === "connecting" && state.heardAt) return t("Catching up. This is the house as of {0}.", clock(state.heardAt));
  if (state.link !== "lost") return "";
  return state.heardAt
    ? t("Connection lost. This is the house as of {0}. Trying again…", clock(state.heardAt))
    : t("The gateway does not answer. Trying again…");
}

/** @param {boolean} isIn */
function header(isIn) {
  const tabs = [
    tab("house", "house", t("House")),
    tab("next", "calendar", t("Coming up")),
    tab("usage", "bars", t("Usage")),
    tab("history", "clock", t("History")),
    state.status?.simulated && tab("truth", "eye", t("Simulator")),
  ];
  const trouble = linkTrouble();
  const goesBack = route.id && history.length > 1;
  return h(
    "header.top",
    {},
    h(
      "div.bar",
      {},
      isIn && goesBack && button(icon("back"), () => history.back(), { class: "plain back", "aria-label": t("Back") }),
      h("span.brand", {}, h("img", { src: "page/icon.svg", alt: "", width: 28, height: 28 }), h("span", {}, "Readback")),
      isIn && stopButton(),
      isIn && h("nav", {}, tabs),
    ),
    isIn && state.status && views[route.name].bar?.(),
    h("div", { role: "alert" }, trouble && h("p.lost-banner", {}, icon("offline"), trouble)),
    h("div", { role: "alert" }, isIn && alarmStrip()),
  );
}

/** @param {boolean} isIn */
function footer(isIn) {
  const other = language === "en" ? { name: "中文", lang: "zh-Hans" } : { name: "English", lang: "en" };
  const translate = () => {
    switchLanguage();
    refreshOverview();
    openView();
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
  const view = () => (state.status ? views[route.name].draw(route.id) : h("p.empty", {}, t("Loading…")));
  const lead = isIn && state.status && views[route.name].lead?.();
  const isUrgent = state.overview.cards.some(({ tone }) => tone === "bad"); // nothing then comes before the cards
  const content = isIn
    ? [
        h("div", {}, !isUrgent && lead),
        attention(route.id),
        h("div", {}, isUrgent && lead),
        h("div.view", { key: `${route.name}/${route.id}` }, view()),
      ]
    : signInForm();
  const count = isIn ? state.overview.cards.filter(({ tone }) => tone !== "quiet").length : 0;
  document.title = count ? `(${count}) Readback` : "Readback";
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
  if (code) history.replaceState(history.state, "", location.pathname);
  return code;
}

addEventListener("hashchange", async () => {
  leave(`${route.name}/${route.id}`);
  const code = takeCode();
  if (code && (await signIn({ code }))) location.reload();
  readRoute();
  if (state.link !== "signed-out") openView();
  draw();
  arrive(`${route.name}/${route.id}`);
  document.querySelector("h1")?.focus({ preventScroll: true });
});

addEventListener("scroll", () => {
  if (isScrolled === scrollY > scrolledAway) return;
  isScrolled = !isScrolled;
  redraw();
});

listeners.add((news) => views[route.name].news?.(news));

setInterval(() => {
  if (state.link === "live") {
    views[route.name].tick?.();
    followTasks();
    followResults();
  }
  redraw();
}, 1000);

const code = takeCode();
if (code) await signIn({ code });
readRoute();
drawWith(draw);
stayConnected(openView);
