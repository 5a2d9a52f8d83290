// JSON in which an integer beyond 2^53 is a bigint, since a number would change its last digits.

const LONG_INTEGER = /^-?\d{16,}$/;
const SIXTEEN_DIGITS = /\d{16}/;

/** Any 16 digits in a row cover two neighbouring multiples of 8, so the rest needs no look. */
function hasSixteenDigits(text: string): boolean {
  let wasDigit = false;
  for (let at = 0; at < text.length; at += 8) {
    const code = text.charCodeAt(at);
    const isDigit = code >= 48 && code <= 57;
    if (isDigit && wasDigit && SIXTEEN_DIGITS.test(text.substring(at - 15, at + 8))) return true;
    wasDigit = isDigit;
  }
  return false;
}

function exact(_key: string, value: unknown, context?: { source?: string }): unknown {
  const source = context?.source ?? "";
  const rounded = typeof value === "number" && !Number.isSafeInteger(value);
  return rounded && LONG_INTEGER.test(source) ? BigInt(source) : value;
}

export function parse(text: string): unknown {
  return hasSixteenDigits(text) ? JSON.parse(text, exact) : JSON.parse(text);
}

export function stringify(value: unknown): string {
  const text = JSON.stringify(value) as string | undefined;
  if (text === undefined) throw new TypeError(`a value of type ${typeof value} is not JSON`);
  return text;
}

Object.defineProperty(BigInt.prototype, "toJSON", {
  configurable: true,
  writable: true,
  value(this: bigint): unknown {
    return (JSON as unknown as { rawJSON(text: string): unknown }).rawJSON(this.toString());
  },
});
