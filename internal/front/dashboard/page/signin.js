// Signing in, by a token or a one-time link. The page keeps neither: it gets a cookie that scripts cannot read.

import { call, explain, Refusal } from "./api.js";
import { h } from "./dom.js";
import { t } from "./i18n.js";
import { icon } from "./icons.js";
import { attempt, redraw, state } from "./state.js";
import { form } from "./widgets.js";

let token = "";
let problem = "";

/** @param {{token: string} | {code: string}} body */
export async function signIn(body) {
  try {
    await call("POST", "session", { body });
    return true;
  } catch (error) {
    const isWrong = error instanceof Refusal && error.status === 401;
    problem = isWrong ? t("code" in body ? "This link is used up or too old." : "This token is not valid.") : explain(error);
    redraw();
    return false;
  }
}

// Loading the page again leaves nothing of the last sign-in in it.
export const signOut = () => attempt(() => call("DELETE", "session").then(() => location.reload()));

export function signInForm() {
  /** @type {Handler} */
  const oninput = (event) => {
    token = event.currentTarget.value;
  };
  return form(
    { class: "signin panel" },
    async () => (await signIn({ token })) && location.reload(),
    h("h1", {}, t("Sign in")),
    state.revoked &&
      h(
        "p.line.note.warn",
        { role: "alert" },
        icon("denied"),
        t("You were signed out: this sign-in was revoked, or has expired. Ask the owner for a new link."),
      ),
    h("p", {}, t("For a link or a QR code, run this on the gateway:"), " ", h("code", {}, "gateway open")),
    h(
      "label.field",
      {},
      h("span", {}, t("Or enter a token")),
      h("input", { type: "password", autocomplete: "current-password", required: true, oninput }),
    ),
    h("div", { role: "alert" }, problem && h("p.line.bad", {}, icon("cross"), problem)),
    h("button.primary", {}, t("Sign in")),
  );
}
