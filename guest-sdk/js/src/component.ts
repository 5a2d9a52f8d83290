// The component's exports. `build.ts` bundles this before the user's code.

import { checkpoint } from "wasmill:module/host@0.1.0";
import type { Batch, Outcome } from "./abi.ts";
import { Columns } from "./columns.ts";
import type { RecordFunction } from "./function.ts";
import { show, state } from "./globals.ts";
import { Emitted, Output } from "./output.ts";
import { Input, KafkaRecord } from "./record.ts";
import { Settings } from "./settings.ts";
import { inUsersTerms, type Places } from "./stack.ts";

/** Appended to the bundle by `build.ts`. */
declare const WASMILL_PLACES: Places;

/**
 * A call returns early once it has made this much, so that a module that multiplies its input
 * stays far below the limits on memory and output.
 */
const OUTCOME_BYTES = 4 << 20;

function refusePromise(value: unknown): void {
  if (value instanceof Promise) throw new TypeError("a module's functions cannot be async");
}

function settle(verdict: unknown, out: Output): void {
  if (verdict === true) {
    out.keep();
  } else if (!(verdict === undefined || verdict === false || verdict instanceof Emitted)) {
    refusePromise(verdict);
    throw new TypeError(
      `the function returned a value of type ${typeof verdict}: return nothing or a boolean, ` +
        "and give new values to `out`",
    );
  }
}

function reject(columns: Columns, error: unknown): void {
  // Anything can be thrown, and an exception from here would stop the pipeline.
  try {
    const message = show(error).toWellFormed();
    const stack = error instanceof Error && error.stack?.toWellFormed();
    columns.reject(message, stack ? `${message}\n${inUsersTerms(stack, WASMILL_PLACES)}` : null);
  } catch {
    columns.reject("the function threw a value that cannot be shown", null);
  }
}

function apply(batch: Batch, run: RecordFunction): Outcome {
  const input = new Input(batch);
  const columns = (state.columns = new Columns(input));
  const out = new Output(columns);
  const count = batch.offsets.length;
  let index = 0;
  for (let checked = 0; index < count && columns.size < OUTCOME_BYTES; index++) {
    if (index === checked) {
      checked += checkpoint(index);
      if (index === checked) break;
    }
    columns.source = index;
    try {
      settle(run(new KafkaRecord(input, index), out), out);
    } catch (error) {
      reject(columns, error);
    }
  }
  state.columns = null;
  return columns.finish(index);
}

export function component(run: RecordFunction, init?: (settings: Settings) => unknown) {
  if (typeof run !== "function") throw new TypeError("the module's export is not a function");
  return {
    init(settings: [string, string][]): void {
      state.started = true;
      try {
        refusePromise(init?.(new Settings(settings)));
      } catch (error) {
        // A thrown string is the `err` of a WIT result.
        // eslint-disable-next-line @typescript-eslint/only-throw-error
        throw `settings: ${error instanceof Error ? error.message : show(error)}`.toWellFormed();
      }
    },
    apply: (batch: Batch) => apply(batch, run),
  };
}
