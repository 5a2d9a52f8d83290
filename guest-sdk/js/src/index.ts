/**
 * Write a wasmill module as a function of one record.
 *
 * ```js
 * import { json } from "wasmill";
 *
 * export const transform = json((order, out) => out.keep().key(order.id));
 * ```
 *
 * A module exports `transform` or `deserializer`, and may export `init`, which is given the
 * settings. An exception rejects that record alone, and none of its outputs is written.
 *
 * @module
 */

export { bytes, json, text } from "./function.ts";
export type { RecordFunction, ValueFunction, Verdict } from "./function.ts";
export type { Data, Emitted, Output } from "./output.ts";
export type { Header, KafkaRecord, Route, TimestampType } from "./record.ts";
export * as schemas from "./schemas.ts";
export type { Reference, Schema } from "./schemas.ts";
export type { Settings } from "./settings.ts";
export { decode, encode } from "./utf8.ts";
