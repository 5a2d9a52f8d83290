// Fields, forms and dialogs. They stand outside the live parts, so a poll never disturbs typing.

import { h, update } from "./dom.js";
import { reason } from "./format.js";
import { refresh } from "./live.js";
import { button, problem } from "./parts.js";

/** @import { Attributes, Child } from "./dom.js" */

/** @param {Attributes} attributes */
export const input = (attributes = {}) =>
  h("input", { autocomplete: "off", spellcheck: "false", ...attributes });

/**
 * @param {string} label
 * @param {HTMLElement} control
 * @param {string} [hint]
 */
export const field = (label, control, hint) =>
  h("div", "field", h("label", "", h("span", "", label), control), hint && h("small", "", hint));

/**
 * @param {string} label
 * @param {HTMLInputElement} box
 */
export const choice = (label, box) => h("label", "choice", box, label);

/**
 * @param {string} label
 * @param {string} style
 */
export const submit = (label, style = "primary") => h("button", style, label);

/**
 * A form that is locked while `act` runs, and shows what it throws.
 * @param {Child[]} body
 * @param {Child[]} buttons
 * @param {() => unknown} act
 */
export function form(body, buttons, act) {
  const trouble = h("div", "");
  const fields = h("fieldset", "stack", body, trouble, h("footer", "row", buttons));
  const whole = h("form", "", fields);
  whole.onsubmit = async (event) => {
    event.preventDefault();
    const focused = document.activeElement;
    update(trouble);
    fields.disabled = true;
    try {
      await act();
    } catch (error) {
      update(trouble, problem(reason(error)));
      trouble.scrollIntoView({ block: "nearest" });
    }
    fields.disabled = false;
    if (focused instanceof HTMLElement) focused.focus();
  };
  return whole;
}

/**
 * Opens a form over the page. It closes once `act` succeeds, unless that returns "stay".
 * @param {string} title
 * @param {Child[]} body
 * @param {HTMLButtonElement} go
 * @param {() => unknown} [act] without it there is nothing to cancel
 */
export function dialog(title, body, go, act) {
  const box = h("dialog", { "aria-label": title }, h("h2", "", title));
  const cancel = act && button("Cancel", () => box.close());
  box.append(
    form(body, [cancel, go], async () => {
      if ((await act?.()) === "stay") return;
      box.close();
      refresh();
    }),
  );
  box.onclose = () => box.remove();
  document.body.append(box);
  box.showModal();
  return box;
}

/**
 * Asks before a change that is hard to take back.
 * @param {string} question
 * @param {string} consequence
 * @param {HTMLButtonElement} go
 * @param {() => unknown} act
 */
export const ask = (question, consequence, go, act) =>
  dialog(question, [h("p", "", consequence)], go, act);

/**
 * A button for a change that needs no question. Only a refusal opens a dialog.
 * @param {string} label
 * @param {() => Promise<unknown>} act
 * @param {string} [style]
 */
export function action(label, act, style) {
  /** @param {unknown} error */
  const explain = (error) => dialog(`${label} failed`, [problem(reason(error))], submit("Close"));
  return button(label, () => act().then(refresh, explain), style);
}
