import * as host from "wasmill:module/host@0.1.0";
import { at, type Batch, type Column, type TimestampType } from "./abi.ts";
import { parse } from "./json.ts";
import { decode, encodeBinary, toBinary } from "./utf8.ts";

export type { TimestampType };

export interface Header {
  readonly name: Uint8Array;
  readonly value: Uint8Array | null;
}

export interface Route {
  /** Empty for the sink. */
  readonly name: string;
  /** Null for stdout. */
  readonly topic: string | null;
}

/** Where each entry begins, given each one's length. */
function starts(lengths: ArrayLike<number>): number[] {
  const all = [0];
  for (let index = 0, end = 0; index < lengths.length; index++) {
    const length = lengths[index] as number;
    all.push(length > 0 ? (end += length) : end);
  }
  return all;
}

class Entries {
  readonly #column: Column;
  #starts: number[] | undefined;

  constructor(column: Column) {
    this.#column = column;
  }

  get(index: number): Uint8Array | null {
    if (this.#column.lengths[index] === -1) return null;
    this.#starts ??= starts(this.#column.lengths);
    return this.#column.bytes.subarray(this.#starts[index], this.#starts[index + 1]);
  }
}

/** A batch, each of whose columns is indexed once a record asks for it. */
export class Input {
  readonly batch: Batch;
  readonly keys: Entries;
  readonly values: Entries;
  readonly #headerNames: Entries;
  readonly #headerValues: Entries;
  #firstHeaders: number[] | undefined;
  #routes: Route[] | undefined;

  constructor(batch: Batch) {
    this.batch = batch;
    this.keys = new Entries(batch.keys);
    this.values = new Entries(batch.values);
    this.#headerNames = new Entries(batch.headers.names);
    this.#headerValues = new Entries(batch.headers.values);
  }

  headers(index: number): Header[] {
    const firsts = (this.#firstHeaders ??= starts(this.batch.headers.counts));
    const headers = [];
    for (let entry = at(firsts, index); entry < at(firsts, index + 1); entry++) {
      const name = this.#headerNames.get(entry) ?? new Uint8Array();
      headers.push({ name, value: this.#headerValues.get(entry) });
    }
    return headers;
  }

  get routes(): Route[] {
    return (this.#routes ??= host.routes().map(({ name, topic }) => ({
      name,
      topic: topic?.replaceAll("{topic}", this.batch.topic) ?? null,
    })));
  }
}

/** A Kafka record, or what an earlier module made of one. */
export class KafkaRecord {
  readonly #input: Input;
  readonly #index: number;

  constructor(input: Input, index: number) {
    this.#input = input;
    this.#index = index;
  }

  /** Null is not the same as empty. */
  get key(): Uint8Array | null {
    return this.#input.keys.get(this.#index);
  }

  /** Null is a tombstone. */
  get value(): Uint8Array | null {
    return this.#input.values.get(this.#index);
  }

  /** The value, parsed; null for a tombstone. An integer beyond 2^53 is a bigint. */
  json(): unknown {
    const { value } = this;
    return value && parse(decode(value));
  }

  /** Every header, in order and with duplicates. */
  get headers(): Header[] {
    return this.#input.headers(this.#index);
  }

  /** The value of the last header with this name. */
  header(name: string): Uint8Array | null {
    const wanted = encodeBinary(name);
    return this.headers.findLast((header) => toBinary(header.name) === wanted)?.value ?? null;
  }

  /** Epoch milliseconds. */
  get timestamp(): number | null {
    const timestamp = at(this.#input.batch.timestamps, this.#index);
    return timestamp === -1n ? null : Number(timestamp);
  }

  /** Whether the producer or the broker set the timestamp. */
  get timestampType(): TimestampType {
    return this.#input.batch.timestampType;
  }

  /** The source topic. */
  get topic(): string {
    return this.#input.batch.topic;
  }

  /** The source partition. */
  get partition(): number {
    return this.#input.batch.partition;
  }

  /** The source offset, which repeats after an earlier module split a record. */
  get offset(): bigint {
    return at(this.#input.batch.offsets, this.#index);
  }

  /** Where the record is bound so far. */
  get route(): Route {
    return at(this.#input.routes, at(this.#input.batch.routes, this.#index));
  }
}
