import type { Columns, Entry } from "./columns.ts";
import { stringify } from "./json.ts";
import { encodeBinary, toBinary } from "./utf8.ts";

/** Text is written as UTF-8. */
export type Data = string | Uint8Array;

function binary(data: Data): string {
  if (typeof data === "string") return encodeBinary(data);
  if (data instanceof Uint8Array) return toBinary(data);
  throw new TypeError(`expected a string or a Uint8Array, not a value of type ${typeof data}`);
}

function nullable(data: Data | null): Entry {
  return data === null ? null : binary(data);
}

/** An output whose other parts can still be changed. */
export class Emitted {
  readonly #columns: Columns;
  readonly #index: number;

  constructor(columns: Columns, index: number) {
    this.#columns = columns;
    this.#index = index;
  }

  /** Sets the key, and with it the partition that the host picks. */
  key(key: Data | null): this {
    this.#columns.set(this.#columns.keys, this.#index, nullable(key));
    return this;
  }

  /** Sets a header, in place of all that have its name. */
  header(name: Data, value: Data | null): this {
    return this.removeHeader(name).appendHeader(name, value);
  }

  /** Adds a header at the end, even if one has its name. */
  appendHeader(name: Data, value: Data | null): this {
    this.#columns.appendHeader(this.#index, { name: binary(name), value: nullable(value) });
    return this;
  }

  /** Removes every header with this name. */
  removeHeader(name: Data): this {
    this.#columns.removeHeader(this.#index, binary(name));
    return this;
  }

  /** Sets the timestamp, from a date or epoch milliseconds. */
  timestamp(timestamp: Date | number | bigint): this {
    const milliseconds = BigInt(timestamp.valueOf());
    if (BigInt.asIntN(64, milliseconds) !== milliseconds) {
      throw new RangeError(`the timestamp ${milliseconds} does not fit in 64 bits`);
    }
    this.#columns.timestamps[this.#index] = milliseconds;
    return this;
  }

  /** Sends the output to one of the pipeline's routes; `""` is the sink. */
  route(name: string): this {
    const route = this.#columns.input.routes.findIndex((route) => route.name === name);
    if (route < 0) {
      throw new RangeError(`there is no route named "${name}": add it to \`routes\` under [sink]`);
    }
    this.#columns.routes[this.#index] = route;
    return this;
  }

  /** Picks the output partition; null gives the choice back to the host. */
  partition(partition: number | null): this {
    if (partition !== null && (partition < 0 || (partition | 0) !== partition)) {
      throw new RangeError(`a partition cannot be ${partition}`);
    }
    this.#columns.partitions[this.#index] = partition ?? -1;
    return this;
  }
}

/**
 * Takes any number of outputs for one record; with none, the record is dropped.
 *
 * Each output has its source's key, headers, timestamp and route until `Emitted` changes them.
 */
export class Output {
  readonly #columns: Columns;

  constructor(columns: Columns) {
    this.#columns = columns;
  }

  /** Emits the record with the value it came with. */
  keep(): Emitted {
    return new Emitted(this.#columns, this.#columns.add());
  }

  /** Emits this value; null makes a tombstone. */
  value(value: Data | null): Emitted {
    const columns = this.#columns;
    const entry = nullable(value);
    const index = columns.add();
    columns.set(columns.values, index, entry);
    return new Emitted(columns, index);
  }

  /** Emits this value as JSON; a bigint is written as a number. */
  json(value: unknown): Emitted {
    return this.value(stringify(value));
  }
}
