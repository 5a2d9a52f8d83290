// The records of wit/, as componentize-qjs presents them.

// A user's compiler finds the declarations of the imports only by this.
// eslint-disable-next-line @typescript-eslint/triple-slash-reference
/// <reference path="./wit.d.ts" />

export type TimestampType = "unknown" | "create-time" | "log-append-time";

export interface Column {
  lengths: ArrayLike<number>;
  bytes: Uint8Array;
}

export interface Headers {
  counts: ArrayLike<number>;
  names: Column;
  values: Column;
}

export interface Batch {
  topic: string;
  partition: number;
  timestampType: TimestampType;
  offsets: ArrayLike<bigint>;
  timestamps: ArrayLike<bigint>;
  keys: Column;
  values: Column;
  headers: Headers;
  routes: ArrayLike<number>;
}

export interface Rejection {
  source: number;
  message: string;
  stackTrace: string | null;
}

export interface Outcome {
  consumed: number;
  sources: number[];
  timestamps: bigint[] | null;
  keys: Column | null;
  values: Column | null;
  headers: Headers | null;
  routes: number[] | null;
  partitions: number[] | null;
  rejections: Rejection[];
}

/** Reads an index that the host has vouched for. */
export function at<T>(items: ArrayLike<T>, index: number): T {
  return items[index] as T;
}
