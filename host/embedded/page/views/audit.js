// Who changed what, newest first.

import * as api from "../lib/api.js";
import { h } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { live } from "../lib/live.js";
import { code, heading, table } from "../lib/parts.js";

/** @param {AbortSignal} signal */
export function auditView(signal) {
  const content = live(signal, async () => {
    const { entries } = await api.audit();
    const changes = table(
      entries.toReversed(),
      [
        ["Time", (it) => moment(it.time), "muted"],
        ["By", (it) => it.actor],
        ["Tenant", (it) => it.tenant],
        ["Action", (it) => code(it.action)],
        ["Detail", (it) => it.detail, "prose"],
      ],
      "Nothing has been changed yet.",
    );
    return [h("div", "card", changes)];
  });
  return h("div", "stack", heading("Audit log"), content);
}
