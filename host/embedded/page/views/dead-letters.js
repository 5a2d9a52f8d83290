// The newest dead letters, each with its error.

import * as api from "../lib/api.js";
import { h } from "../lib/dom.js";
import { bytes, moment } from "../lib/format.js";
import { refresh } from "../lib/live.js";
import { button, card } from "../lib/parts.js";
import { replayDialog } from "./replay-form.js";
import { currentVersion } from "./versions.js";

/** @import { DeadLetter } from "../lib/types.js" */

/** @returns {import("./pipeline.js").Tab} */
export function deadLettersTab() {
  /**
   * Read on request only, so that the list holds still.
   * @type {DeadLetter[] | undefined}
   */
  let letters;

  function reload() {
    letters = undefined;
    refresh();
  }

  return async (status) => {
    const topic = currentVersion(status)?.dead_letter_topic;
    if (!topic) {
      const advice = "It keeps no dead letters. Name a topic under [errors] in its file.";
      return [card("Dead letters", h("p", "empty", advice))];
    }
    letters ??= (await api.pipeline(status).deadLetters()).dead_letters;
    return [
      card(
        "Dead letters",
        letters.length ? letters.map(letter) : h("p", "empty", "There are no dead letters."),
        h("span", "muted", `The newest in ${topic}`),
        button("Refresh", reload, "small"),
        button("Replay dead letters", () => replayDialog(status, "dead letters"), "small"),
      ),
    ];
  };
}

/** @param {DeadLetter} it */
function letter(it) {
  const facts = [
    it.time && moment(it.time),
    it.topic && `${it.topic}, partition ${it.partition}, offset ${it.offset}`,
    it.module,
    bytes(it.value_bytes),
  ];
  const trace = it.stack_trace;
  return h(
    "article",
    "letter",
    h("h3", "", it.error ?? "No error is recorded"),
    h("p", "muted", facts.filter(Boolean).join(" · ")),
    h("dl", "", part("Key", it.key), part("Value", it.value)),
    trace && h("details", "", h("summary", "", "Stack trace"), h("pre", "", trace)),
  );
}

/**
 * @param {string} name
 * @param {string | null} text
 */
const part = (name, text) => [
  h("dt", "muted", name),
  h("dd", "", text ? h("pre", "", text) : h("i", "muted", text === null ? "null" : "empty")),
];
