// A pipeline's replays, running and past.

import * as api from "../lib/api.js";
import { count } from "../lib/format.js";
import { action } from "../lib/forms.js";
import { badge, card, errorLine, gauge, since, table } from "../lib/parts.js";

/** @import { Replay, Status } from "../lib/types.js" */

/** @param {Status} status */
export function replaysTab(status) {
  /** @param {Replay} it */
  const cancel = (it) => action("Cancel", () => api.pipeline(status).cancelReplay(it.id), "small");
  const replays = table(
    status.replays,
    [
      ["Range", (it) => [range(it), errorLine(it.error)]],
      ["To", (it) => it.to ?? "the sink"],
      ["State", (it) => badge(it.state)],
      ["Progress", progress],
      ["Written", (it) => count(it.records_out), "number"],
      ["Bad records", (it) => count(it.bad_records), "number"],
      ["Version", (it) => `v${it.version}`, "number"],
      ["Started", (it) => since(it.started_at), "number muted"],
      ["", (it) => it.state === "running" && cancel(it), "number"],
    ],
    "No replays yet. A replay processes a range again, beside the live pipeline.",
  );
  return [card("Replays", replays)];
}

/** @param {Replay} it */
const range = (it) => (it.dead_letters ? "dead letters" : `${it.start} → ${it.stop ?? "latest"}`);

/** @param {Replay} it */
const progress = (it) =>
  gauge(it.offsets_done, it.offsets, `${count(it.offsets_done)} of ${count(it.offsets)}`);
