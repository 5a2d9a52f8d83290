// A pipeline's deployed versions, and the way back to one.

import * as api from "../lib/api.js";
import { h } from "../lib/dom.js";
import { bytes, moment } from "../lib/format.js";
import { ask, submit } from "../lib/forms.js";
import { badge, button, card, code, since, table } from "../lib/parts.js";

/** @import { Status, Version } from "../lib/types.js" */

/** @param {Status} status */
export const currentVersion = (status) =>
  status.versions.find(({ version }) => version === status.version);

/** @param {Status} status */
export function versionsTab(status) {
  /** @param {Version} it */
  const choose = (it) =>
    it.version === status.version
      ? badge("current")
      : button(`Use v${it.version}`, () => askToRollBack(status, it), "small");
  const versions = table(
    status.versions,
    [
      ["Version", (it) => `v${it.version}`],
      ["Deployed", (it) => since(it.deployed_at), "muted"],
      ["Source", (it) => it.source],
      ["Modules", (it) => (it.modules.length ? it.modules.map(module) : "none")],
      ["Sink", (it) => it.sink],
      ["Delivery", (it) => it.delivery],
      ["", choose, "number"],
    ],
    "It has no versions.",
  );
  return [card("Versions", versions)];
}

/** @param {Version["modules"][number]} module */
const module = ({ name, sha256, size }) =>
  h(
    "div",
    { title: `SHA-256 ${sha256}` },
    code(name),
    h("small", "", ` ${sha256.slice(0, 8)} · ${bytes(size)}`),
  );

/**
 * @param {Status} status
 * @param {Version} to
 */
export const askToRollBack = (status, to) =>
  ask(
    `Roll ${status.name} back to v${to.version}?`,
    `The version of ${moment(to.deployed_at)} takes over where v${status.version} stops. ` +
      "Records that are already written stay as they are; a replay writes them again.",
    submit("Roll back"),
    () => api.pipeline(status).rollBack(to.version),
  );
