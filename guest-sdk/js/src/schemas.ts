/**
 * Schemas from the pipeline's registry.
 *
 * Each look-up copies the schema's text, so cache what you make of it.
 *
 * @module
 */

import * as registry from "wasmill:module/schemas@0.1.0";

export type Schema = registry.Schema;
export type Reference = Schema["references"][number];

const PREFIX_BYTES = 5;

/** Throws if the pipeline has no registry. Call it from `init`, so that no record is blamed. */
function requireRegistry(): void {
  if (!registry.configured()) {
    throw new Error(
      "this module needs a schema registry: set --schema-registry, or --schemas for a test",
    );
  }
}
export { requireRegistry as require };

function find(lookUp: () => Schema | null, wanted: string): Schema {
  requireRegistry();
  const schema = lookUp();
  if (schema === null) throw new RangeError(`the registry has no ${wanted}`);
  return schema;
}

function isU32(number: number): boolean {
  return number >>> 0 === number;
}

/** The schema with this id. */
export function byId(id: number): Schema {
  return find(() => (isU32(id) ? registry.byId(id) : null), `schema with id ${id}`);
}

/** The subject's latest schema. */
export function latest(subject: string): Schema {
  return find(() => registry.bySubject(subject.toWellFormed(), null), `subject "${subject}"`);
}

/** One version of a subject, as a `Reference` names it. */
export function byVersion(subject: string, version: number): Schema {
  return find(
    () => (isU32(version) ? registry.bySubject(subject.toWellFormed(), version) : null),
    `version ${version} of subject "${subject}"`,
  );
}

/** Splits a value in the registry's wire format into its schema id and its payload. */
export function unframe(value: Uint8Array): { id: number; payload: Uint8Array } {
  if (value.length < PREFIX_BYTES) {
    throw new RangeError("the value is shorter than the registry's 5-byte prefix");
  }
  if (value[0] !== 0) {
    const magic = value.subarray(0, 1).toHex();
    throw new RangeError(`the value begins with 0x${magic}, not the registry's magic byte 0x00`);
  }
  const id = new DataView(value.buffer, value.byteOffset).getUint32(1);
  return { id, payload: value.subarray(PREFIX_BYTES) };
}

/** The prefix that the registry's wire format puts before a payload. */
export function frame(id: number): Uint8Array {
  return Uint8Array.of(0, id >>> 24, id >>> 16, id >>> 8, id);
}
