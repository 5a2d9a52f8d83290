// Gathers a batch's outputs and rejections into an outcome.

import { at, type Column, type Headers, type Outcome, type Rejection } from "./abi.ts";
import type { Input } from "./record.ts";
import { fromBinary, toBinary } from "./utf8.ts";

const NULL = -1;
const UNCHANGED = -2;
/** About what the host spends on an output, a header or a rejection, apart from its bytes. */
const ENTRY_BYTES = 32;

/** Bytes as a binary string, which no later change to the caller's array can reach. */
export type Entry = string | null;
/** By output index; a hole is "as in the source". */
export type Changes<T> = (T | undefined)[];

interface OwnHeader {
  name: string;
  value: Entry;
}

function column(entries: Changes<Entry>, count = entries.length): Column {
  const lengths = [];
  for (let index = 0; index < count; index++) {
    const entry = entries[index];
    lengths.push(entry === undefined ? UNCHANGED : entry === null ? NULL : entry.length);
  }
  return { lengths, bytes: fromBinary(entries.join("")) };
}

function headerBytes(header: { name: ArrayLike<unknown>; value: ArrayLike<unknown> | null }) {
  return ENTRY_BYTES + header.name.length + (header.value?.length ?? 0);
}

function isChanged(changes: Changes<unknown>): boolean {
  return changes.some((change) => change !== undefined);
}

export class Columns {
  readonly input: Input;
  /** The input that is being worked on. */
  source = 0;
  /** Leaves out what a source's first output takes over, which is no larger than the input. */
  size = 0;
  readonly sources: number[] = [];
  readonly keys: Changes<Entry> = [];
  readonly values: Changes<Entry> = [];
  readonly timestamps: Changes<bigint> = [];
  readonly routes: Changes<number> = [];
  readonly partitions: Changes<number> = [];
  readonly #headers: Changes<OwnHeader[]> = [];
  readonly #rejections: Rejection[] = [];

  constructor(input: Input) {
    this.input = input;
  }

  /** Adds an output and returns its index. */
  add(): number {
    const { input, source, sources } = this;
    if (sources.at(-1) === source) {
      const key = input.keys.get(source)?.length ?? 0;
      this.size += ENTRY_BYTES + key + (input.values.get(source)?.length ?? 0);
      for (const header of input.headers(source)) this.size += headerBytes(header);
    }
    return sources.push(source) - 1;
  }

  set(entries: Changes<Entry>, index: number, entry: Entry): void {
    entries[index] = entry;
    if (entry) this.size += entry.length;
  }

  appendHeader(index: number, header: OwnHeader): void {
    (this.#headers[index] ??= this.#copyHeaders(index)).push(header);
    this.size += headerBytes(header);
  }

  removeHeader(index: number, name: string): void {
    const headers = this.#headers[index] ?? this.#copyHeaders(index);
    const kept = headers.filter((header) => header.name !== name);
    if (kept.length < headers.length) this.#headers[index] = kept;
  }

  #copyHeaders(index: number): OwnHeader[] {
    return this.input.headers(at(this.sources, index)).map((header) => {
      this.size += headerBytes(header);
      return { name: toBinary(header.name), value: header.value && toBinary(header.value) };
    });
  }

  /** Takes back the outputs of the input that is being worked on. */
  reject(message: string, stackTrace: string | null): void {
    const { source, sources, keys, values, timestamps, routes, partitions } = this;
    while (sources.at(-1) === source) sources.pop();
    for (const changes of [keys, values, this.#headers, timestamps, routes, partitions]) {
      changes.length = Math.min(changes.length, sources.length);
    }
    this.size += ENTRY_BYTES + message.length + (stackTrace?.length ?? 0);
    this.#rejections.push({ source, message, stackTrace });
  }

  finish(consumed: number): Outcome {
    const { sources, keys, values } = this;
    const { timestamps, routes } = this.input.batch;
    return {
      consumed,
      sources,
      timestamps: this.#numbers(this.timestamps, (source) => at(timestamps, source)),
      keys: isChanged(keys) ? column(keys, sources.length) : null,
      values: isChanged(values) ? column(values, sources.length) : null,
      headers: isChanged(this.#headers) ? this.#headerColumns() : null,
      routes: this.#numbers(this.routes, (source) => at(routes, source)),
      partitions: this.#numbers(this.partitions, () => UNCHANGED),
      rejections: this.#rejections,
    };
  }

  #numbers<T>(changes: Changes<T>, ofSource: (source: number) => T): T[] | null {
    if (!isChanged(changes)) return null;
    return this.sources.map((source, index) => changes[index] ?? ofSource(source));
  }

  #headerColumns(): Headers {
    const all = this.#headers.flatMap((headers) => headers ?? []);
    return {
      counts: this.sources.map((_, index) => this.#headers[index]?.length ?? UNCHANGED),
      names: column(all.map((header) => header.name)),
      values: column(all.map((header) => header.value)),
    };
  }
}
