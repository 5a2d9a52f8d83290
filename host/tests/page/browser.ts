// Chromium on the page, and the few moves that the walk is made of.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chromium, type Locator, type Page } from "playwright-core";

/** Only a failing test waits this long, so it suits a crowded machine. */
const PATIENCE_MS = 60_000;

export function setting(name: string): string {
  return process.env[name] ?? assert.fail(`${name} is not set: host/tests/it/page.rs runs this`);
}

const server = setting("WASMILL_SERVER");
const program = process.env.CHROMIUM ?? "chromium";
export const browser = await chromium.launch({
  executablePath: execFileSync("sh", ["-c", 'command -v "$0"', program]).toString().trim(),
  args: ["--disable-gpu", "--disable-quic"],
});

/** What must never happen: an uncaught error, a breach of the policy, a request to elsewhere. */
export const faults: string[] = [];

/** A browser tab with a session of its own. */
export class Visitor {
  readonly page: Page;

  constructor(page: Page) {
    this.page = page;
    page.setDefaultTimeout(PATIENCE_MS);
    page.on("pageerror", (error) => faults.push(String(error)));
    page.on("request", (request) => {
      if (!request.url().startsWith(`${server}/`)) faults.push(`a request to ${request.url()}`);
    });
    page.on("console", (message) => {
      const isRefusal = message.location().url.startsWith(`${server}/api/`);
      if (message.type() === "error" && !isRefusal) faults.push(message.text());
    });
  }

  static async arrive(): Promise<Visitor> {
    const visitor = new Visitor(await browser.newPage());
    await visitor.page.goto(server);
    return visitor;
  }

  async signIn(token: string): Promise<void> {
    await this.fill("Token", token);
    await this.press("Sign in");
  }

  /** The newest open dialog, or else the whole page. */
  get front(): Locator {
    return this.page.locator("body, dialog[open]").last();
  }

  field(label: string): Locator {
    return this.front.getByLabel(label, { exact: true });
  }

  fill(label: string, text: string): Promise<void> {
    return this.field(label).fill(text);
  }

  press(name: string): Promise<void> {
    return this.front.getByRole("button", { name, exact: true }).click();
  }

  /** Presses a dialog's button, and waits for that dialog to go. */
  async confirm(name: string): Promise<void> {
    const title = (await this.front.getAttribute("aria-label")) ?? assert.fail("no dialog is open");
    await this.press(name);
    await this.page
      .getByRole("dialog", { name: title, exact: true })
      .waitFor({ state: "detached" });
  }

  follow(name: string): Promise<void> {
    return this.page.getByRole("link", { name, exact: true }).click();
  }

  /** Waits until an element shows all of these texts, and checks that no markup came of them. */
  async sees(selector: string, ...texts: (string | RegExp)[]): Promise<void> {
    const found = texts.reduce(
      (it, hasText) => it.filter({ hasText }),
      this.page.locator(selector),
    );
    try {
      await found.first().waitFor();
    } catch (cause) {
      throw new Error(`the page says: ${await this.page.innerText("body")}`, { cause });
    }
    assert.equal(await this.page.locator("img:not(.brand img), body script").count(), 0);
  }

  /** The cells of the table under this title, by row. */
  async table(title: string): Promise<string[][]> {
    const rows = await this.page.getByRole("region", { name: title }).locator("tbody tr").all();
    return Promise.all(rows.map((row) => row.locator("td").allTextContents()));
  }
}
