/** @file The way in: the welcome page, signing in and signing up. */

import * as api from "../app/api.js";
import { accountLink } from "../app/links.js";
import { redirect } from "../app/router.js";
import { currentUser } from "../app/session.js";
import { signIn } from "../parts/account.js";
import { h } from "../ui/dom.js";
import { field, form, PASSWORD_HINT, passwordInput, VERBATIM } from "../ui/forms.js";

/** @import { View, Visit } from "../app/router.js" */

/** @returns {View} */
export function welcomePage() {
  const hero = h(
    "header",
    { class: "hero" },
    h("h1", {}, "Conversations, woven together."),
    h("p", {}, "Follow people you like, and read each reply with what led up to it."),
    h("a", { href: "#/people" }, "Look around first"),
  );
  return { title: "", content: [hero, signInCard("h2")] };
}

/**
 * @param {Visit} visit
 * @returns {View}
 */
export function signInPage(visit) {
  return onward(visit) ?? { title: "Sign in", content: [signInCard("h1")] };
}

/**
 * @param {Visit} visit
 * @returns {View}
 */
export function signUpPage(visit) {
  return onward(visit) ?? { title: "Join", content: [signUpCard()] };
}

/**
 * Signing in loads the page again, and this then moves on to where the visitor was going.
 * @param {Visit} visit
 */
function onward({ query }) {
  return currentUser() && redirect(`#${query.get("next") ?? "/"}`);
}

/** @param {"h1" | "h2"} level */
function signInCard(level) {
  const name = nameInput();
  const password = passwordInput("current-password");
  return h(
    "section",
    { class: "card gate" },
    h(level, {}, "Sign in"),
    form({
      fields: [field("Name", name), field("Password", password)],
      submit: "Sign in",
      action: () => signIn(name.value.trim(), password.value),
    }),
    h("p", {}, "New here? ", h("a", { href: accountLink("sign-up") }, "Create an account")),
  );
}

function signUpCard() {
  const name = nameInput();
  const password = passwordInput("new-password");
  let created = "";
  return h(
    "section",
    { class: "card gate" },
    h("h1", {}, "Join Braid"),
    form({
      fields: [
        field("Name", name, "Up to 32 letters, digits, _ or -. It cannot be changed later."),
        field("Password", password, PASSWORD_HINT),
      ],
      submit: "Create account",
      async action() {
        const wanted = name.value.trim();
        // If only the signing in failed, a second try must not be told that the name is taken.
        if (created !== wanted) await api.signUp(wanted, password.value);
        created = wanted;
        await signIn(wanted, password.value);
      },
    }),
    h("p", {}, "Already a member? ", h("a", { href: accountLink("sign-in") }, "Sign in")),
  );
}

function nameInput() {
  return h("input", { ...VERBATIM, autocomplete: "username", required: true, "data-focus": true });
}
