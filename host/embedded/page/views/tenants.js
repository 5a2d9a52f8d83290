// The operator's view: every tenant's usage, and the fleet.

import * as api from "../lib/api.js";
import { h } from "../lib/dom.js";
import { bytes, compact, count, duration } from "../lib/format.js";
import { action, ask, submit } from "../lib/forms.js";
import { live } from "../lib/live.js";
import { badge, button, card, gauge, heading, since, table } from "../lib/parts.js";
import { showToken, tenantDialog } from "./tenant-form.js";

/** @import { FleetNode, Tenant } from "../lib/types.js" */

/** @param {AbortSignal} signal */
export function tenantsView(signal) {
  const content = live(signal, async () => {
    const [{ tenants }, { nodes }] = await Promise.all([api.tenants(), api.nodes()]);
    const note = h("span", "muted", "CPU, records and bytes are totals since each was added");
    return [card("Usage", usage(tenants), note), card("Nodes", fleet(nodes))];
  });
  const add = button("Add a tenant", () => tenantDialog(), "primary");
  return h("div", "stack", heading("Tenants", add), content);
}

/** @param {Tenant[]} tenants */
const usage = (tenants) =>
  table(
    tenants,
    [
      ["Tenant", (it) => h("b", "", it.name)],
      ["State", (it) => badge(it.suspended ? "suspended" : "active")],
      ["Pipelines", (it) => share(it.usage.pipelines, it.max_pipelines, count)],
      ["Memory", (it) => share(it.usage.memory, it.max_memory, bytes)],
      ["CPU", (it) => duration(it.usage.cpu_seconds), "number"],
      [
        "Records in / out",
        ({ usage }) => `${compact(usage.records_in)} / ${compact(usage.records_out)}`,
        "number",
      ],
      [
        "Bytes in / out",
        ({ usage }) => `${bytes(usage.bytes_in)} / ${bytes(usage.bytes_out)}`,
        "number",
      ],
      ["", controls, "number actions"],
    ],
    "No tenants yet. Add one to get its token.",
  );

/**
 * @param {number} used
 * @param {number} quota
 * @param {(amount: number) => string} write
 */
const share = (used, quota, write) => gauge(used, quota, `${write(used)} of ${write(quota)}`);

/** @param {Tenant} tenant */
function controls(tenant) {
  const { name } = tenant;
  const calls = api.tenant(name);
  const rotate = () =>
    ask(
      `Rotate the token of ${name}?`,
      "Its present token stops working at once. Its pipelines run on.",
      submit("Rotate"),
      async () => showToken(name, await calls.rotate()),
    );
  const suspend = () =>
    ask(
      `Suspend ${name}?`,
      "Its pipelines stop, and its token is refused until you resume it.",
      submit("Suspend"),
      calls.suspend,
    );
  const remove = () =>
    ask(
      `Remove ${name}?`,
      "Its pipelines and secrets are deleted, and the name can never be used again.",
      submit("Remove", "primary danger"),
      calls.remove,
    );
  return [
    button("Edit", () => tenantDialog(tenant), "small"),
    button("Rotate", rotate, "small"),
    tenant.suspended
      ? action("Resume", calls.resume, "small")
      : button("Suspend", suspend, "small"),
    button("Remove", remove, "small danger"),
  ];
}

/** @param {FleetNode[]} nodes */
const fleet = (nodes) =>
  table(
    nodes,
    [
      ["Node", (it) => it.name],
      ["Pipelines", (it) => count(it.pipelines), "number"],
      ["Started", (it) => since(it.started_at), "number muted"],
    ],
    "No node has reported yet.",
  );
