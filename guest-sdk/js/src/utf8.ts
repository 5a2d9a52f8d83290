// QuickJS has no TextDecoder and runs loops slowly, so these chain its native conversions.
// A "binary" string has one character for each byte.

const NOT_ASCII = /[\u0080-\uffff]/;

export function toBinary(bytes: Uint8Array): string {
  return atob(bytes.toBase64());
}

export function fromBinary(binary: string): Uint8Array {
  return Uint8Array.fromBase64(btoa(binary));
}

export function encodeBinary(text: string): string {
  return NOT_ASCII.test(text) ? unescape(encodeURIComponent(text.toWellFormed())) : text;
}

/** Bytes as text; throws if they are not UTF-8. */
export function decode(bytes: Uint8Array): string {
  const binary = toBinary(bytes);
  try {
    return NOT_ASCII.test(binary) ? decodeURIComponent(escape(binary)) : binary;
  } catch {
    throw new TypeError("the bytes are not UTF-8");
  }
}

/** Text as UTF-8. */
export function encode(text: string): Uint8Array {
  return fromBinary(encodeBinary(text));
}
