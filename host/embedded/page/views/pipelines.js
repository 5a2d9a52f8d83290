// Every pipeline that the token may see.

import * as api from "../lib/api.js";
import { h } from "../lib/dom.js";
import { compact, count, rate } from "../lib/format.js";
import { input } from "../lib/forms.js";
import { live, refresh } from "../lib/live.js";
import { badge, button, errorLine, heading, linkTo, since, table, tiles } from "../lib/parts.js";
import { deployDialog } from "./deploy.js";

/** @import { Session, Summary } from "../lib/types.js" */

/**
 * @param {AbortSignal} signal
 * @param {Session} session
 */
export function pipelinesView(signal, session) {
  const hint = "Filter by name or state";
  const filter = input({ type: "search", placeholder: hint, "aria-label": hint, oninput: refresh });
  const deploy = button("Deploy", () => deployDialog({ tenant: session.tenant?.name }), "primary");
  const list = live(signal, async () => {
    const { pipelines } = await api.pipelines();
    const words = filter.value.toLowerCase().split(/\s+/);
    const shown = pipelines.filter(({ tenant, name, state }) =>
      words.every((word) => `${tenant} ${name} ${state}`.toLowerCase().includes(word)),
    );
    const whenEmpty = pipelines.length
      ? "No pipeline matches the filter."
      : "No pipelines yet. Deploy one here, or with wasmill deploy pipeline.toml.";
    return [totals(shown), h("div", "card", rows(shown, session, whenEmpty))];
  });
  return h("div", "stack", heading("Pipelines", filter, deploy), list);
}

/** @param {Summary[]} pipelines */
function totals(pipelines) {
  /** @param {(pipeline: Summary) => number} read */
  const sum = (read) => pipelines.reduce((total, pipeline) => total + read(pipeline), 0);
  /** @param {Summary["state"]} state */
  const being = (state) => count(sum((it) => Number(it.state === state)));
  return tiles(
    ["Running", being("running"), `of ${count(pipelines.length)}; ${being("failed")} failed`],
    ["Read", rate(sum((it) => it.records_in_per_sec)), "records a second"],
    ["Written", rate(sum((it) => it.records_out_per_sec)), "records a second"],
    ["Lag", compact(sum((it) => it.lag ?? 0)), "records waiting"],
  );
}

/**
 * @param {Summary[]} pipelines
 * @param {Session} session
 * @param {string} whenEmpty
 */
function rows(pipelines, session, whenEmpty) {
  return table(
    pipelines,
    [
      ["Pipeline", (it) => [h("a", { href: linkTo(it) }, it.name), errorLine(it.error)]],
      session.role === "operator" && ["Tenant", (it) => it.tenant],
      ["State", (it) => badge(it.state)],
      ["Instances", (it) => `${it.running} of ${it.instances}`, "number"],
      ["Read/s", (it) => rate(it.records_in_per_sec), "number"],
      ["Written/s", (it) => rate(it.records_out_per_sec), "number"],
      ["Lag", (it) => count(it.lag), "number"],
      ["Bad records", (it) => count(it.bad_records), "number"],
      ["Version", (it) => `v${it.version}`, "number"],
      ["Deployed", (it) => since(it.deployed_at), "number muted"],
    ],
    whenEmpty,
  );
}
