// How a pipeline is doing: its rates, its lag and each partition's position.

import * as api from "../lib/api.js";
import { chart } from "../lib/chart.js";
import { h } from "../lib/dom.js";
import { compact, count, NONE, rate } from "../lib/format.js";
import { badge, card, errorLine, table, tiles } from "../lib/parts.js";

/** @import { Status } from "../lib/types.js" */

/** @param {Status} status */
export async function overviewTab(status) {
  const { points } = await api.pipeline(status).history();
  return [
    tiles(
      ["Read", `${rate(status.records_in_per_sec)}/s`, sinceStart(status.records_in)],
      ["Written", `${rate(status.records_out_per_sec)}/s`, sinceStart(status.records_out)],
      ["Lag", count(status.lag), "records waiting"],
      ["Bad records", count(status.bad_records), "since it started"],
    ),
    h(
      "div",
      "columns",
      chart("Records a second", points, [
        ["Read", "violet", (it) => it.records_in_per_sec],
        ["Written", "teal", (it) => it.records_out_per_sec],
        ["Bad", "red", (it) => it.bad_records_per_sec],
      ]),
      chart("Lag", points, [["Records", "amber", (it) => it.lag]]),
    ),
    card("Partitions", partitions(status)),
    card(
      "Instances",
      instances(status),
      h("span", "muted", `${status.running} of ${status.instances} running`),
    ),
  ];
}

/** @param {number} records */
const sinceStart = (records) => `${compact(records)} since it started`;

/** @param {Status} status */
const partitions = (status) =>
  table(
    status.partitions,
    [
      ["Topic", (it) => it.topic],
      ["Partition", (it) => String(it.partition), "number"],
      ["Position", (it) => count(it.current), "number"],
      ["Committed", (it) => count(it.committed), "number"],
      ["End", (it) => count(it.end), "number"],
      ["Lag", (it) => count(it.lag), "number"],
      ["Node", (it) => it.node ?? NONE, "number muted"],
    ],
    "It has no partitions to read yet.",
  );

/** @param {Status} status */
const instances = (status) =>
  table(
    status.nodes,
    [
      ["Node", (it) => [it.node, errorLine(it.error)]],
      ["State", (it) => badge(it.state)],
      ["Version", (it) => `v${it.version}`, "number"],
      ["Restarts", (it) => count(it.restarts), "number"],
    ],
    "No node runs it now.",
  );
