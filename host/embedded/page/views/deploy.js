// Uploads a pipeline file with its modules, as a new pipeline or as a new version of one.

import * as api from "../lib/api.js";
import { h } from "../lib/dom.js";
import { choice, dialog, field, input, submit } from "../lib/forms.js";
import { linkTo } from "../lib/parts.js";

/** @import { Address } from "../lib/types.js" */

/** @param {Partial<Address>} target the form asks for a tenant if this names none */
export function deployDialog({ tenant, name }) {
  const owner = input({ required: true });
  const chosen = input({ type: "file", multiple: true });
  const placeholder = example(tenant ?? "acme");
  const text = h("textarea", { required: true, rows: 12, spellcheck: "false", placeholder });
  const instances = input({ type: "number", min: 1, placeholder: name ? "as now" : "1" });
  const createTopics = input({ type: "checkbox" });

  const files = () => [...(chosen.files ?? [])];
  const pipelineFile = () =>
    files().find((it) => it.name === "pipeline.toml") ??
    files().find((it) => it.name.endsWith(".toml"));
  chosen.onchange = async () => {
    text.value = (await pipelineFile()?.text()) ?? text.value;
  };

  async function deploy() {
    const others = files().filter((file) => file !== pipelineFile());
    const deployed = await api.deploy(tenant ?? owner.value.trim(), {
      pipeline: text.value,
      files: Object.fromEntries(await Promise.all(others.map(encode))),
      name: name ?? null,
      instances: instances.value ? instances.valueAsNumber : null,
      create_topics: createTopics.checked,
    });
    location.hash = linkTo(deployed);
  }

  const body = [
    name &&
      h("p", "muted", "The new version is checked first. If it fails, the present one runs on."),
    !tenant && field("Tenant", owner),
    field(
      "Files",
      chosen,
      "Choose the pipeline file, its modules and any files that its settings name, together.",
    ),
    field("Pipeline file", text),
    h("div", "columns", field("Instances", instances)),
    choice("Create the output topics that are missing", createTopics),
  ];
  dialog(
    name ? `Deploy a new version of ${name}` : "Deploy a pipeline",
    body,
    submit("Deploy"),
    deploy,
  );
}

/**
 * @param {File} file
 * @returns {Promise<[name: string, base64: string]>}
 */
async function encode(file) {
  const contents = await file.arrayBuffer().catch(() => {
    throw new Error(`${file.name} has changed or moved since it was chosen. Choose it again.`);
  });
  return [file.name, new Uint8Array(contents).toBase64()];
}

/** @param {string} tenant */
const example = (tenant) => `name = "orders"

[source]
topics = ["${tenant}.orders"]

[[transforms]]
module = "orders.wasm"

[sink]
topic = "${tenant}.orders.clean"`;
