// Starts a replay, but only of a range whose plan is on the screen.

import * as api from "../lib/api.js";
import { h, update } from "../lib/dom.js";
import { bytes, count, plural } from "../lib/format.js";
import { choice, dialog, field, input, submit } from "../lib/forms.js";
import { card, linkTo, notice, table } from "../lib/parts.js";
import { currentVersion } from "./versions.js";

/** @import { Plan, Range, Status } from "../lib/types.js" */

/**
 * @param {Status} status
 * @param {"range" | "dead letters"} what
 */
export function replayDialog(status, what = "range") {
  const pipeline = api.pipeline(status);
  const isRange = what === "range";
  const start = input({ required: true, placeholder: "2h ago" });
  const stop = input({ placeholder: "latest" });
  // The page shows times in the browser's zone, so those are the times that people copy here.
  const timezone = input({ value: Intl.DateTimeFormat().resolvedOptions().timeZone });
  const to = input({ placeholder: currentVersion(status)?.sink });
  const [again, allowStale] = [input({ type: "checkbox" }), input({ type: "checkbox" })];
  const shownPlan = h("div", "stack");
  const go = submit("Show the plan");

  /** @param {HTMLInputElement} it */
  const typed = (it) => it.value.trim() || null;
  /** @returns {Range} */
  const range = () => ({
    start: typed(start),
    stop: typed(stop),
    timezone: typed(timezone),
    to: typed(to),
    dead_letters: !isRange,
  });

  for (const part of [start, stop, timezone, to]) {
    part.oninput = () => {
      update(shownPlan);
      go.textContent = "Show the plan";
    };
  }

  async function next() {
    if (!shownPlan.hasChildNodes()) {
      update(shownPlan, describe(await pipeline.plan(range())));
      go.textContent = "Start the replay";
      return "stay";
    }
    const request = { ...range(), again: again.checked, allow_stale: allowStale.checked };
    const { replay } = await pipeline.replay(request);
    if (!replay) throw new Error("This replay has finished before. Tick “Repeat” to run it again.");
    location.hash = linkTo(status, "replays");
  }

  const fields = [
    isRange && field("Start", start, "Such as earliest, 2h ago or 2026-07-12 10:30"),
    isRange && field("Stop", stop, "The record at the stop is left out."),
    isRange && field("Time zone", timezone),
    field("Write to", to),
  ];
  const body = [
    h(
      "p",
      "muted",
      `It runs v${status.version} beside the live pipeline, whose progress stays as it is.`,
    ),
    h("div", "columns", fields),
    h(
      "div",
      "",
      choice("Repeat it, if this replay has finished before", again),
      choice("Allow old values to replace newer ones in a compacted sink", allowStale),
    ),
    shownPlan,
  ];
  dialog(`Replay ${isRange ? "" : "the dead letters of "}${status.name}`, body, go, next);
}

/** @param {Plan} plan */
function describe(plan) {
  const size = plan.backlog_bytes === null ? "" : `, about ${bytes(plan.backlog_bytes)}`;
  const partitions = table(
    plan.partitions,
    [
      ["Topic", (it) => it.topic],
      ["Partition", (it) => String(it.partition), "number"],
      ["Start", (it) => count(it.start), "number"],
      ["Stop", (it) => count(it.stop), "number"],
      ["Why there", (it) => it.why, "muted"],
    ],
    "It would read no partition.",
  );
  const total = h("b", "", plural(plan.backlog_records, "record") + size);
  return [card("Plan", partitions, total), ...plan.notes.map(notice)];
}
