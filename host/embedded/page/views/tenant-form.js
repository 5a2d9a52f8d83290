// Adds a tenant, or changes its grants and quotas.

import * as api from "../lib/api.js";
import { h } from "../lib/dom.js";
import { dialog, field, input, submit } from "../lib/forms.js";
import { notice } from "../lib/parts.js";

/** @import { NewToken, Settings, Tenant } from "../lib/types.js" */

const MIB = 1024 * 1024;

/** @type {[key: "grant_read" | "grant_write", label: string][]} */
const GRANTS = [
  ["grant_read", "May read"],
  ["grant_write", "May write"],
];

/** @type {[key: Exclude<keyof Settings, `grant_${string}`>, label: string, unit: number][]} */
const QUOTAS = [
  ["max_pipelines", "Pipelines", 1],
  ["max_memory", "Memory, MiB", MIB],
  ["max_cpu", "CPU, cores", 1],
  ["max_bytes_per_sec", "Throughput, MiB a second", MIB],
];

/** @param {Tenant} [tenant] none, to add one */
export function tenantDialog(tenant) {
  const name = input({ required: true });
  /**
   * Only what was typed is sent, so the rest keeps its value, or gets the server's default.
   * @type {Partial<Settings>}
   */
  const changes = {};

  const grants = GRANTS.map(([key, label]) => {
    const typed = input({
      value: tenant?.[key].join(", "),
      placeholder: tenant ? "nothing" : "its name and a dot",
    });
    typed.oninput = () => {
      const entries = typed.value.split(/[\s,]+/).filter(Boolean);
      changes[key] = entries.length || tenant ? entries : undefined;
    };
    return field(label, typed, "Topics, or prefixes that end in . or *");
  });
  const quotas = QUOTAS.map(([key, label, unit]) => {
    const step = key === "max_pipelines" ? 1 : "any";
    const value = tenant && tenant[key] / unit;
    const typed = input({
      type: "number",
      min: 0,
      step,
      value,
      placeholder: tenant ? "as now" : "the default",
    });
    typed.oninput = () => {
      const amount = typed.valueAsNumber * unit;
      changes[key] = typed.value ? (unit === MIB ? Math.round(amount) : amount) : undefined;
    };
    return field(label, typed);
  });
  const settings = h("div", "columns", grants, quotas);

  if (tenant) {
    const save = () => api.tenant(tenant.name).set(changes);
    dialog(`Grants and quotas of ${tenant.name}`, [settings], submit("Save"), save);
    return;
  }
  const naming = field(
    "Name",
    name,
    "Lower-case letters, digits and dashes. A name is never reused.",
  );
  dialog("Add a tenant", [naming, settings], submit("Add"), async () => {
    const added = name.value.trim();
    showToken(added, await api.addTenant(added, changes));
  });
}

/**
 * @param {string} name
 * @param {NewToken} reply
 */
export function showToken(name, { token, existing_topics: topics = [] }) {
  const shown = input({ readonly: true, class: "token", value: token });
  const hint = "Copy it now. Only its hash is stored, so it cannot be shown again.";
  const warning =
    topics.length > 0 && notice(`Its grants cover topics that exist already: ${topics.join(", ")}`);
  dialog(`The token of ${name}`, [field("Token", shown, hint), warning], submit("Done"));
  shown.select();
}
