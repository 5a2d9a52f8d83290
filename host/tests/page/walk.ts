// An operator and a tenant use every part of the page. host/tests/it/page.rs starts the server and
// fills the source topic before this, and checks the output topics after it.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { browser, faults, setting, Visitor } from "./browser.ts";

const TENANT = setting("TENANT");
/** The value of one record, which the module rejects with an error that quotes it. */
const MARKUP = setting("MARKUP");
const MODULE_NAME = "<img src=x onerror=alert(1)>.wasm";

const pipelineFile = (sink: string, rest: string): string => `
name = "orders"
source.topics = ["${TENANT}.in"]
sink.topic = "${sink}"
[[transforms]]
module = "${MODULE_NAME}"
${rest}`;
const REJECTING = 'settings.reject = "<"\n';
const DEAD_LETTERS = `[errors]\ntopic = "${TENANT}.dead"\n`;

async function step(name: string, act: () => Promise<void>): Promise<void> {
  console.error(`${process.uptime().toFixed(1)} s: ${name}`);
  await act();
  assert.deepEqual(faults, []);
}

async function chooseFiles(visitor: Visitor, text: string): Promise<void> {
  const mimeType = "application/octet-stream";
  await visitor.field("Files").setInputFiles([
    // As an editor on Windows saves it.
    {
      name: "pipeline.toml",
      mimeType,
      buffer: Buffer.from(`\uFEFF${text.replaceAll("\n", "\r\n")}`),
    },
    { name: MODULE_NAME, mimeType, buffer: readFileSync(setting("MODULE")) },
  ]);
  const shown = await visitor.page.locator("textarea").elementHandle();
  await visitor.page.waitForFunction(
    ([area, text]) => (area as HTMLTextAreaElement).value === text,
    [shown, text],
  );
  await visitor.field("Create the output topics that are missing").check();
}

const [operator, tenant] = [await Visitor.arrive(), await Visitor.arrive()];

await step("a wrong token is refused, and the operator's is taken", async () => {
  await operator.signIn("not-the-token");
  await operator.sees("[role=alert]", "token");
  await operator.signIn(setting("WASMILL_TOKEN"));
  await operator.sees("main", "No pipelines yet");
});

await step("the operator adds a tenant, who signs in", async () => {
  await operator.follow("Tenants");
  await operator.press("Add a tenant");
  await operator.fill("Name", MARKUP);
  await operator.press("Add");
  await operator.sees("dialog [role=alert]", "name");
  await operator.fill("Name", TENANT);
  await operator.fill("Pipelines", "7");
  await operator.confirm("Add");
  const token = await operator.field("Token").inputValue();
  await operator.confirm("Done");
  await tenant.signIn(token);
  await tenant.sees(".bar", TENANT);
  assert.equal(await tenant.page.getByRole("link", { name: "Tenants" }).count(), 0);
});

await step("a deploy outside the grants is refused with the reason", async () => {
  await tenant.press("Deploy");
  await chooseFiles(tenant, pipelineFile("someone-else.out", ""));
  await tenant.press("Deploy");
  await tenant.sees("dialog [role=alert]", "someone-else.out");
});

await step("a failed pipeline shows why", async () => {
  await chooseFiles(tenant, pipelineFile(`${TENANT}.out`, REJECTING));
  await tenant.confirm("Deploy");
  await tenant.sees(".flow", `${TENANT}.in`, MODULE_NAME, `${TENANT}.out`);
  await tenant.sees("h1", "orders", "failed");
  await tenant.sees("main [role=alert]", `told to reject ${MARKUP}`);
  await operator.follow("Pipelines");
  await operator.sees("tr", "orders", TENANT, "failed", MARKUP);
});

await step("a new version runs, and shows each partition's position", async () => {
  await tenant.press("Deploy");
  await chooseFiles(tenant, pipelineFile(`${TENANT}.out`, REJECTING + DEAD_LETTERS));
  await tenant.confirm("Deploy");
  await tenant.sees("h1", "running");
  // Partition, position, committed, end and lag.
  await tenant.sees("tr", `${TENANT}.in${[0, 6, 6, 6, 0].join("")}`);
  await tenant.sees("tr", `${TENANT}.in${[1, 5, 5, 5, 0].join("")}`);
});

await step("logs and dead letters stay text", async () => {
  await tenant.follow("Logs");
  await tenant.sees("[role=log] .entry", "error", MARKUP);
  await tenant.follow("Dead letters");
  await tenant.sees("article h3", `told to reject ${MARKUP}`);
  await tenant.sees("article", `${TENANT}.in, partition 0, offset 5`);
  assert.deepEqual(await tenant.page.locator("article dd").allTextContents(), [MARKUP, MARKUP]);
});

await step("a replay starts only from the plan of what is typed", async () => {
  await tenant.press("Replay");
  await tenant.fill("Start", MARKUP);
  await tenant.press("Show the plan");
  await tenant.sees("dialog [role=alert]", "<img");
  await tenant.fill("Start", "earliest");
  await tenant.press("Show the plan");
  await tenant.sees("dialog section", "11 records");
  await tenant.fill("Start", `${TENANT}.in:1:2`);
  await tenant.fill("Write to", `${TENANT}.again`);
  assert.deepEqual(await tenant.table("Plan"), []);
  await tenant.press("Show the plan");
  await tenant.sees("dialog section", "3 records");
  const plan = (await tenant.table("Plan")).map((cells) => cells.slice(0, 4));
  assert.deepEqual(plan, [[`${TENANT}.in`, "1", "2", "5"]]);
  await tenant.confirm("Start the replay");
  await tenant.sees("tr", `${TENANT}.again`, "finished", "3 of 3");
});

await step("the charts show the records that were read", async () => {
  await tenant.follow("Overview");
  await tenant.sees("[aria-label='Lag'] .readings", /Records: \d/);
  await tenant.sees("[aria-label='Records a second'] .readings", /Read: 0?\.?\d*[1-9]/);
  await tenant.page.locator(".readings > div").first().hover();
  await tenant.sees(".reading", "Read:");
});

await step("pause, roll back and resume", async () => {
  await tenant.press("Pause");
  await tenant.sees("h1", "paused");
  await tenant.follow("Versions");
  await tenant.sees("tr", "v2", MODULE_NAME, "current");
  await tenant.press("Roll back");
  await tenant.confirm("Roll back");
  await tenant.sees("tr", "v1", "current");
  await tenant.press("Resume");
  await tenant.page.reload();
  await tenant.sees("h1", "running");
});

await step("the operator sees usage and the audit log, and changes a quota", async () => {
  await operator.follow("Audit log");
  await operator.sees("tr", TENANT, "deploy");
  await operator.follow("Tenants");
  await operator.sees("tr", TENANT, "1 of 7", /[1-9]\d* \/ [1-9]/);
  await operator.press("Edit");
  await operator.fill("Memory, MiB", "3072");
  await operator.confirm("Save");
  await tenant.follow("Usage");
  await tenant.sees("table", "Memory3 GiB", "Pipelines7", `${TENANT}.*`);
});

await step("a rotated token ends the session", async () => {
  await operator.press("Rotate");
  await operator.confirm("Rotate");
  await tenant.sees("main", "no longer valid");
  await tenant.signIn(await operator.field("Token").inputValue());
  await tenant.follow("Pipelines");
  await tenant.follow("orders");
  await tenant.press("Delete");
  await tenant.confirm("Delete");
  await tenant.sees("main", "No pipelines yet");
  await tenant.press("Sign out");
  await tenant.sees("h1", "Sign in");
  assert.equal(await tenant.page.evaluate(() => sessionStorage.length + localStorage.length), 0);
});

// Last, since the browser logs its refusal as an error.
await assert.rejects(
  tenant.page.evaluate((markup) => (document.body.innerHTML = markup), MARKUP),
  /TrustedHTML/,
);
await browser.close();
