// Who changed what, newest first.

import * as api from "../lib/api.js";
import { h } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { live, refresh } from "../lib/live.js";
import { button, code, heading, table } from "../lib/parts.js";

/** @param {AbortSignal} signal */
export function auditView(signal) {
  /**
   * Read on request only, since the server searches a topic for it.
   * @type {import("../lib/types.js").AuditEntry[] | undefined}
   */
  let entries;

  function reload() {
    entries = undefined;
    refresh();
  }

  const content = live(signal, async () => {
    entries ??= (await api.audit()).entries;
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
  return h("div", "stack", heading("Audit log", button("Refresh", reload)), content);
}
