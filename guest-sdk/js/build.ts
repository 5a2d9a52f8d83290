// Compiles the JavaScript module in the current folder; `wasmill build` runs this.
// Usage: build.ts ENTRY OUTPUT

import { writeFile } from "node:fs/promises";
import { SourceMap, type SourceMapPayload } from "node:module";
import path from "node:path";
import process from "node:process";
import { componentize } from "componentize-qjs";
import * as esbuild from "esbuild";
import { inUsersTerms, type Places } from "./src/stack.ts";

const KINDS = ["transform", "deserializer"];
const SDK = import.meta.dirname;

function fail(message: string): never {
  console.error(message);
  process.exit(1);
}

async function bundle(options: esbuild.BuildOptions) {
  const building = esbuild.build({
    ...options,
    bundle: true,
    format: "esm",
    // The builds that packages make for browsers need none of Node's modules.
    platform: "browser",
    target: "es2025",
    external: ["wasi:*", "wasmill:*"],
    // One copy of the SDK, whatever a package manager has put in node_modules.
    alias: { wasmill: path.join(SDK, "src/index.ts") },
    outfile: "bundle.js",
    write: false,
    metafile: true,
  });
  // esbuild has printed its errors.
  return building.catch(() => process.exit(1));
}

async function exportsOf(entry: string): Promise<string[]> {
  const { metafile } = await bundle({ entryPoints: [entry], logLevel: "error" });
  return Object.values(metafile.outputs).flatMap((output) => output.exports);
}

function placesOf(code: string, sourceMap: string): Places {
  const map = new SourceMap(JSON.parse(sourceMap) as SourceMapPayload);
  return code.split("\n").map((line, number) => {
    const origin = map.findEntry(number, line.length - line.trimStart().length);
    if (!("originalSource" in origin) || origin.originalSource === "<stdin>") return "";
    const isSdk = path.resolve(origin.originalSource).startsWith(SDK + path.sep);
    return isSdk ? "" : `${origin.originalSource}:${origin.originalLine + 1}`;
  });
}

const [entry, output] = process.argv.slice(2);
if (!entry || !output) fail("usage: build.ts ENTRY OUTPUT");

const names = await exportsOf(path.resolve(entry));
const [kind, other] = KINDS.filter((name) => names.includes(name));
if (!kind || other) fail(`${entry} must export one function named transform or deserializer`);

const contents = `
  import { component } from ${JSON.stringify(path.join(SDK, "src/component.ts"))};
  import * as user from ${JSON.stringify(path.resolve(entry))};
  export const ${kind} = component(user.${kind}${names.includes("init") ? ", user.init" : ""});
`;
const { outputFiles } = await bundle({
  stdin: { contents, resolveDir: "." },
  sourcemap: "external",
  sourcesContent: false,
});
const text = (ending: string) => outputFiles.find((file) => file.path.endsWith(ending))?.text ?? "";
const places = placesOf(text(".js"), text(".map"));

// The engine names frames after this file.
const script = path.join(SDK, "bundle.js");
const jsSource = `${text(".js")}\nconst WASMILL_PLACES = ${JSON.stringify(places)};\n`;
await writeFile(script, jsSource);
try {
  const witPath = path.join(SDK, "wit/quickjs");
  const options = { witPath, world: kind, jsSource, jsPath: script, moduleRoot: SDK, sync: true };
  await writeFile(output, (await componentize(options)).component);
} catch (error) {
  fail(
    inUsersTerms(error instanceof Error ? error.message.replace(/^: /, "") : String(error), places),
  );
}
