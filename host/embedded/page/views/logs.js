// A pipeline's log, followed.

import * as api from "../lib/api.js";
import { h } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { refresh } from "../lib/live.js";
import { button, card } from "../lib/parts.js";

/** @import { Logs } from "../lib/types.js" */

const LINES_KEPT = 500;

/** @returns {import("./pipeline.js").Tab} */
export function logsTab() {
  /** @type {Logs["lines"]} */
  let lines = [];
  /** @type {number | undefined} */
  let cursor;
  let isFollowing = true;

  function toggle() {
    isFollowing = !isFollowing;
    refresh();
  }

  return async (status) => {
    if (isFollowing) {
      const news = await api.pipeline(status).logs(cursor, LINES_KEPT);
      lines = [...(cursor === undefined ? [] : lines), ...news.lines].slice(-LINES_KEPT);
      // A full reply may have more behind it: go to the newest, rather than fall behind.
      cursor = news.lines.length < LINES_KEPT ? news.cursor : undefined;
    }
    const body = lines.length
      ? h("div", { class: "log", role: "log", tabindex: 0 }, h("div", "", lines.map(line)))
      : h("p", "empty", "Nothing has been logged yet.");
    return [card("Logs", body, button(isFollowing ? "Stop following" : "Follow", toggle, "small"))];
  };
}

/** @param {Logs["lines"][number]} line */
const line = ({ time, level, node, message }) =>
  h(
    "div",
    { class: "entry", "data-level": level },
    h("time", { datetime: time }, moment(time)),
    h("b", "", level),
    h("span", "muted", node),
    h("span", "message", message),
  );
