import { parse } from "./json.ts";
import type { Emitted, Output } from "./output.ts";
import type { KafkaRecord } from "./record.ts";
import { decode } from "./utf8.ts";

/** True keeps the record. An `Emitted` means nothing, and is allowed for short arrow functions. */
export type Verdict = boolean | Emitted | void;

/** What a module exports. It is given every record, tombstones too. */
export type RecordFunction = (record: KafkaRecord, out: Output) => Verdict;

export type ValueFunction<T> = (value: T, out: Output, record: KafkaRecord) => Verdict;

function typed<T>(read: (value: Uint8Array) => T, run: ValueFunction<T>): RecordFunction {
  return (record, out) => {
    const { value } = record;
    return value === null || run(read(value), out, record);
  };
}

/** Gives `run` the value as it is. Tombstones pass on untouched. */
export function bytes(run: ValueFunction<Uint8Array>): RecordFunction {
  return typed((value) => value, run);
}

/** Gives `run` the value as text. Tombstones pass on untouched. */
export function text(run: ValueFunction<string>): RecordFunction {
  return typed(decode, run);
}

/**
 * Gives `run` the value, parsed from JSON but not checked against `T`. An integer beyond 2^53 is a
 * bigint. Tombstones pass on untouched.
 */
export function json<T = unknown>(run: ValueFunction<T>): RecordFunction {
  return typed((value) => parse(decode(value)) as T, run);
}
