// A tenant's own usage, quotas and grants.

import * as api from "../lib/api.js";
import { h } from "../lib/dom.js";
import { bytes, compact, count, duration, plural } from "../lib/format.js";
import { live } from "../lib/live.js";
import { card, heading, table, tiles } from "../lib/parts.js";

/** @param {AbortSignal} signal */
export function usageView(signal) {
  const content = live(signal, async () => {
    const { tenant } = await api.whoami();
    if (!tenant) return [];
    const { usage } = tenant;
    /** @param {string[]} grants one that ends in a dot is a prefix */
    const topics = (grants) => grants.map((it) => it.replace(/\.$/, ".*")).join(", ") || "none";
    const limits = [
      ["Topics to read", topics(tenant.grant_read)],
      ["Topics to write", topics(tenant.grant_write)],
      ["Pipelines", count(tenant.max_pipelines)],
      ["Memory", bytes(tenant.max_memory)],
      ["CPU", `${tenant.max_cpu} ${tenant.max_cpu === 1 ? "core" : "cores"}`],
      ["Throughput", `${bytes(tenant.max_bytes_per_sec)} a second`],
    ];
    const rows = table(
      limits,
      [
        ["Of", ([name]) => name],
        ["Allowed", ([, limit]) => limit],
      ],
      "",
    );
    return [
      tiles(
        ["Memory", bytes(usage.memory), `for ${plural(usage.pipelines, "pipeline")}`],
        ["CPU", duration(usage.cpu_seconds), "in all"],
        ["Records read", compact(usage.records_in), `${bytes(usage.bytes_in)} in all`],
        ["Records written", compact(usage.records_out), `${bytes(usage.bytes_out)} in all`],
      ),
      card("Grants and quotas", rows, h("span", "muted", "The operator sets these")),
    ];
  });
  return h("div", "stack", heading("Usage"), content);
}
