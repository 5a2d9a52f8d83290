import { token } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { field, form, input, submit } from "../lib/forms.js";
import { notice } from "../lib/parts.js";

export const brand = () =>
  h("a", { class: "brand", href: "#/" }, h("img", { src: "assets/logo.svg", alt: "" }), "wasmill");

/**
 * @param {() => Promise<void>} signIn
 * @param {string} [why] the last session ended
 */
export function signInView(signIn, why) {
  const typed = input({ type: "password", required: true, autofocus: true });
  const hint = "A tenant's token, or the operator's. It is kept until this tab closes.";
  const whole = form([why && notice(why), field("Token", typed, hint)], [submit("Sign in")], () => {
    const value = typed.value.trim();
    // A header cannot carry anything else.
    if (!/^[ -~]+$/.test(value)) throw new Error("That is not a token: check what was pasted.");
    token.set(value);
    return signIn();
  });
  return h("main", "sign-in", brand(), h("div", "card", h("h1", "", "Sign in"), whole));
}
