/**
 * @file Signing in, joining and resetting a password.
 *
 * They share one box, which opens over the page that the visitor is reading. So they add nothing to
 * the history, and the visitor carries on where they were.
 */

import { resetPassword, signIn, signOut, signUp } from "../app/account.js";
import { quietly, read } from "../app/reads.js";
import { isPlainClick } from "../app/router.js";
import { me } from "../app/store.js";
import { button, note } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { checker, field, form, isWord } from "../ui/forms.js";
import { PASSWORD_HINT, passwordInput, VERBATIM } from "../ui/forms.js";
import { toast } from "../ui/toast.js";

/** @typedef {keyof typeof GATE_TITLES} Mode */

export const GATE_TITLES = {
  "sign-in": "Sign in",
  "sign-up": "Join Braid",
  reset: "Reset your password",
};

/**
 * @param {Mode} mode
 * @param {(title: string) => void} onTitle
 * @param {URLSearchParams} [query] May hold an invitation or a reset code, and a name.
 */
export function gate(mode, onTitle, query = new URLSearchParams()) {
  const element = h("div", { class: "gate" });
  const given = { value: query.get("name"), "data-focus": true };
  const name = h("input", { ...VERBATIM, autocomplete: "username", required: true, ...given });

  /** @param {Mode} next */
  function show(next) {
    /** @type {(label: string, other: Mode) => HTMLElement} */
    const to = (label, other) => button(label, () => show(other), { class: "text-button" });
    // Each form checks the name by its own rules.
    const box = /** @type {HTMLInputElement} */ (name.cloneNode());
    box.addEventListener("input", () => (name.value = box.value));
    const code = h("input", { ...VERBATIM, value: query.get("code") });
    const ways =
      next === "sign-in"
        ? [to("Create an account", "sign-up"), to("Forgot your password?", "reset")]
        : [to("Sign in instead", "sign-in")];
    const content = { "sign-in": signInForm, "sign-up": signUpForm, reset: resetForm }[next];
    fill(element, content(box, code), h("p", { class: "other-ways" }, ways));
    onTitle(GATE_TITLES[next]);
    box.focus();
  }
  show(mode);
  return element;
}

/** @param {Mode} mode */
export function openGate(mode) {
  const dialog = openDialog(GATE_TITLES[mode]);
  dialog.classList.add("narrow");
  /** @param {string} title */
  const retitle = (title) =>
    dialog.querySelector("h2")?.replaceChildren((dialog.ariaLabel = title));
  dialog.append(gate(mode, retitle));
  dialog.querySelector("input")?.focus();
}

/**
 * @param {Mode} mode
 * @param {string} label
 * @param {string} [style]
 */
export function gateLink(mode, label, style = "button") {
  const link = h("a", { class: style, href: `/${mode}` }, label);
  link.addEventListener("click", (event) => {
    if (!isPlainClick(event)) return;
    event.preventDefault();
    openGate(mode);
  });
  return link;
}

/** Asks a visitor to sign in. */
export function signedIn() {
  if (!me.value) openGate("sign-in");
  return me.value !== null;
}

export async function leaveSite() {
  toast((await signOut()) ? "Signed out." : "Signed out here, but the server did not confirm it.");
}

/**
 * @param {HTMLInputElement} name
 * @param {HTMLInputElement} password
 */
const loginOf = (name, password) => ({ name: name.value.trim(), password: password.value });

/** @param {HTMLInputElement} name */
function signInForm(name) {
  const password = passwordInput("current-password");
  return form({
    fields: [field("Name", name), field("Password", password)],
    submit: "Sign in",
    action: () => signIn(loginOf(name, password)),
  });
}

/**
 * @param {HTMLInputElement} name
 * @param {HTMLInputElement} code
 */
function signUpForm(name, code) {
  const password = passwordInput("new-password");
  const rule = "Use up to 32 letters, digits, _ or -, with no spaces.";
  const nameField = field("Name", name, "Others will see it, and it cannot be changed later.");
  nameField.append(checker(name, (text) => text !== "" && !isWord(text.trim(), 32) && rule));
  const invitation = field("Invitation code", code, "Joining this site is by invitation.");
  invitation.hidden = true;
  const element = form({
    fields: [invitation, nameField, field("Password", password, PASSWORD_HINT)],
    submit: "Create account",
    action: () => signUp(loginOf(name, password), code.required ? code.value.trim() : undefined),
  });
  // Without this answer the form still works, since the server says why it refuses.
  quietly(
    read("/site", {}, ({ sign_up }) => {
      code.required = sign_up === "invite";
      invitation.hidden = !code.required;
      if (sign_up === "closed") element.replaceWith(note("This site isn't taking new members."));
    }),
  );
  return element;
}

/**
 * @param {HTMLInputElement} name
 * @param {HTMLInputElement} code
 */
function resetForm(name, code) {
  const password = passwordInput("new-password");
  code.required = true;
  return form({
    fields: [
      field("Name", name),
      field(
        "Reset code",
        code,
        "Braid keeps no mail addresses, so ask an admin of this site for one.",
      ),
      field("New password", password, PASSWORD_HINT),
    ],
    submit: "Set password",
    action: () => resetPassword(loginOf(name, password), code.value.trim()),
  });
}
