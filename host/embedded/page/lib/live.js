// A part of the page that keeps itself current.

import { Refusal } from "./api.js";
import { h, update } from "./dom.js";
import { reason } from "./format.js";
import { problem } from "./parts.js";

/** @import { Child } from "./dom.js" */

const POLL_MS = 2000;
/** The effects of a change come within moments, so polls begin this close and then spread out. */
const FIRST_POLL_MS = 250;
const refreshes = new EventTarget();

/** Has every live part load now, as after a change. */
export function refresh() {
  refreshes.dispatchEvent(new Event("refresh"));
}

document.addEventListener("visibilitychange", refresh);

/**
 * Shows what `render` makes, again and again until `signal` ends it. While the server cannot be
 * reached, the last content stays, dimmed, under the reason.
 * @param {AbortSignal} signal
 * @param {() => Promise<Child[]>} render
 */
export function live(signal, render) {
  const trouble = h("div", "");
  const content = h("div", "stack", h("p", "empty", "Loading…"));
  let wake = () => {};
  refreshes.addEventListener("refresh", () => wake(), { signal });

  async function load() {
    try {
      update(content, await render());
      update(trouble);
    } catch (error) {
      update(trouble, problem(reason(error)));
      if (error instanceof Refusal && [403, 404].includes(error.status)) update(content);
    }
    content.classList.toggle("stale", trouble.hasChildNodes());
  }

  async function poll() {
    let wait = FIRST_POLL_MS;
    while (!signal.aborted) {
      /** @type {Promise<number>} */
      const woken = new Promise((resolve) => (wake = () => resolve(FIRST_POLL_MS)));
      if (!document.hidden) await load();
      /** @type {Promise<number>} */
      const waited = new Promise((resolve) =>
        setTimeout(resolve, wait, Math.min(wait * 1.5, POLL_MS)),
      );
      wait = await Promise.race([woken, waited]);
    }
  }

  void poll();
  return h("div", "stack", trouble, content);
}
