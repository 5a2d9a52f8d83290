// One pipeline: what it is, what can be done to it, and its tabs.

import * as api from "../lib/api.js";
import { h } from "../lib/dom.js";
import { reason } from "../lib/format.js";
import { action, ask, submit } from "../lib/forms.js";
import { live } from "../lib/live.js";
import { badge, button, code, heading, linkTo, navigation, notice, problem } from "../lib/parts.js";
import { deadLettersTab } from "./dead-letters.js";
import { deployDialog } from "./deploy.js";
import { logsTab } from "./logs.js";
import { overviewTab } from "./overview.js";
import { replayDialog } from "./replay-form.js";
import { replaysTab } from "./replays.js";
import { askToRollBack, currentVersion, versionsTab } from "./versions.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Address, Status } from "../lib/types.js" */
/** @typedef {(status: Status) => Child[] | Promise<Child[]>} Tab */
/** @typedef {[id: string, title: string, open: () => Tab]} TabEntry */

/** @type {TabEntry} */
const OVERVIEW = ["overview", "Overview", () => overviewTab];
/** @type {TabEntry[]} */
const TABS = [
  OVERVIEW,
  ["logs", "Logs", logsTab],
  ["dead-letters", "Dead letters", deadLettersTab],
  ["replays", "Replays", () => replaysTab],
  ["versions", "Versions", () => versionsTab],
];

/**
 * @param {AbortSignal} signal
 * @param {Address} address
 */
export function pipelineView(signal, address) {
  /** @type {{ id: string, tab: Tab } | undefined} */
  let opened;
  return live(signal, async () => {
    const [current, , open] = TABS.find(([id]) => id === location.hash.split("/")[4]) ?? OVERVIEW;
    if (opened?.id !== current) opened = { id: current, tab: open() };
    const { tab } = opened;
    const status = await api.pipeline(address).status();
    const title = [h("span", "muted", `${status.tenant} /`), status.name, badge(status.state)];
    const explain = status.state === "failed" ? problem : notice;
    // A tab that cannot load must not take the pipeline's controls with it.
    const content = await Promise.try(tab, status).catch((error) => [problem(reason(error))]);
    return [
      heading(title, ...controls(status)),
      flow(status),
      h("div", "", status.error && explain(status.error)),
      navigation(
        "Pipeline",
        TABS.map(([id, title]) => [title, linkTo(status, id), id === current]),
      ),
      ...content,
    ];
  });
}

/** @param {Status} status */
function controls(status) {
  const pipeline = api.pipeline(status);
  const earlier = status.versions.find(({ version }) => version < status.version);
  const remove = () =>
    ask(
      `Delete ${status.name}?`,
      "It stops, and its versions are forgotten. Its topics stay, and so does its progress, until Kafka expires it.",
      submit("Delete", "primary danger"),
      () => pipeline.delete().then(() => (location.hash = "#/pipelines")),
    );
  return [
    status.state === "failed" && action("Restart", pipeline.resume),
    status.state === "paused" ? action("Resume", pipeline.resume) : action("Pause", pipeline.pause),
    button("Replay", () => replayDialog(status)),
    earlier && button("Roll back", () => askToRollBack(status, earlier)),
    button("Delete", remove, "danger"),
    button("Deploy", () => deployDialog(status), "primary"),
  ];
}

/** @param {Status} status */
function flow(status) {
  const version = currentVersion(status);
  if (!version) return null;
  const modules = version.modules.map(({ name }) => h("code", "module", name));
  const steps = [code(version.source), ...modules, code(version.sink)];
  const items = steps.map((step) => h("li", "", step));
  const facts = `v${version.version} · ${version.delivery} · group ${status.group}`;
  return h("div", "row", h("ol", "flow", items), h("span", "muted", facts));
}
