// The web's globals that packages most often expect, and QuickJS lacks.

import { getRandomBytes } from "wasi:random/random@0.2.0";
import * as log from "wasmill:module/log@0.1.0";
import type { Columns } from "./columns.ts";
import { decode, encode } from "./utf8.ts";

/** Top-level code runs at build time, where there is no host to call. */
export const state: { started: boolean; columns: Columns | null } = {
  started: false,
  columns: null,
};

export function show(value: unknown): string {
  const isData = typeof value === "object" && !(value instanceof Error);
  try {
    return (isData ? JSON.stringify : String)(value);
  } catch {
    // It is circular, for one.
    return Object.prototype.toString.call(value);
  }
}

function logger(level: log.Level) {
  return (...values: unknown[]) => {
    if (state.started && log.enabled(level)) {
      log.write(level, state.columns?.source ?? null, values.map(show).join(" ").toWellFormed());
    }
  };
}

function bytesOf(view: ArrayBuffer | ArrayBufferView): Uint8Array {
  if (!ArrayBuffer.isView(view)) return new Uint8Array(view);
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}

function getRandomValues<T extends ArrayBufferView>(array: T): T {
  if (!state.started) throw new Error("top-level code has no random numbers: use them in `init`");
  bytesOf(array).set(getRandomBytes(BigInt(array.byteLength)));
  return array;
}

function randomUUID(): string {
  const hex = getRandomValues(new Uint8Array(16)).toHex();
  const variant = "89ab".charAt(parseInt(hex.charAt(16), 16) & 3);
  return hex.replace(/(.{8})(.{4}).(.{3}).(.{3})/, `$1-$2-4$3-${variant}$4-`);
}

// The engine's own generator is frozen into the module, so every instance would repeat it.
const frozenRandom = Math.random;
const pool = new Uint32Array(256);
const words = new DataView(pool.buffer);
let used = pool.byteLength;
Math.random = () => {
  if (!state.started) return frozenRandom();
  if (used === pool.byteLength) {
    getRandomValues(pool);
    used = 0;
  }
  used += 8;
  return (words.getUint32(used - 8) * 2 ** 21 + (words.getUint32(used - 4) >>> 11)) / 2 ** 53;
};

class TextEncoder {
  readonly encoding = "utf-8";

  encode(text = ""): Uint8Array {
    return encode(text);
  }

  encodeInto(text: string, target: Uint8Array): { read: number; written: number } {
    const bytes = encode(text);
    let written = Math.min(bytes.length, target.length);
    while (((bytes[written] ?? 0) & 0xc0) === 0x80) written--;
    const whole = bytes.subarray(0, written);
    target.set(whole);
    return { read: written === bytes.length ? text.length : decode(whole).length, written };
  }
}

/** Reads only whole UTF-8, and always as if `fatal` were set. */
class TextDecoder {
  readonly encoding = "utf-8";
  readonly fatal = true;
  readonly ignoreBOM: boolean;

  constructor(label = "utf-8", options?: { ignoreBOM?: boolean }) {
    if (!/^utf-?8$/i.test(label)) throw new RangeError(`only UTF-8 can be decoded, not ${label}`);
    this.ignoreBOM = options?.ignoreBOM ?? false;
  }

  decode(bytes: ArrayBuffer | ArrayBufferView = new Uint8Array()): string {
    const text = decode(bytesOf(bytes));
    return !this.ignoreBOM && text.startsWith("\ufeff") ? text.slice(1) : text;
  }
}

Object.assign(globalThis, {
  console: {
    debug: logger("debug"),
    log: logger("info"),
    info: logger("info"),
    warn: logger("warn"),
    error: logger("error"),
  },
  crypto: { getRandomValues, randomUUID },
  TextDecoder,
  TextEncoder,
});
