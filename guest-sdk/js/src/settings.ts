import { parse } from "./json.ts";

/** The module's settings. One that is read with no fallback is required. */
export class Settings {
  readonly #texts: ReadonlyMap<string, string>;

  constructor(texts: Iterable<[string, string]>) {
    this.#texts = new Map(texts);
  }

  has(name: string): boolean {
    return this.#texts.has(name);
  }

  string(name: string, fallback?: string): string {
    return this.#read(name, fallback, "a string", (text) => text);
  }

  number(name: string, fallback?: number): number {
    return this.#read(name, fallback, "a number", (text) => {
      const value = parse(text);
      return typeof value === "number" ? value : undefined;
    });
  }

  boolean(name: string, fallback?: boolean): boolean {
    return this.#read(name, fallback, "true or false", (text) => {
      const value = parse(text);
      return typeof value === "boolean" ? value : undefined;
    });
  }

  /** An array or a table, which is not checked against `T`. */
  json<T = unknown>(name: string, fallback?: T): T {
    return this.#read(name, fallback, "JSON", (text) => parse(text) as T);
  }

  #read<T>(
    name: string,
    fallback: T | undefined,
    expected: string,
    convert: (text: string) => T | undefined,
  ): T {
    const text = this.#texts.get(name);
    if (text === undefined) {
      if (fallback === undefined) throw new Error(`\`${name}\` is missing`);
      return fallback;
    }
    let cause;
    try {
      const value = convert(text);
      if (value !== undefined) return value;
    } catch (error) {
      cause = error;
    }
    throw new TypeError(`\`${name}\`: expected ${expected}, not ${JSON.stringify(text)}`, {
      cause,
    });
  }
}
