// The imports of wit/, as componentize-qjs presents them.

declare module "wasmill:module/host@0.1.0" {
  export function routes(): { name: string; topic: string | null }[];
  export function checkpoint(next: number): number;
}

declare module "wasmill:module/log@0.1.0" {
  export type Level = "debug" | "info" | "warn" | "error";
  export function enabled(level: Level): boolean;
  export function write(level: Level, source: number | null, message: string): void;
}

declare module "wasmill:module/schemas@0.1.0" {
  interface Schema {
    id: number;
    format: string;
    text: string;
    references: { name: string; subject: string; version: number }[];
  }
  export function configured(): boolean;
  export function byId(id: number): Schema | null;
  export function bySubject(subject: string, version: number | null): Schema | null;
}

declare module "wasi:random/random@0.2.0" {
  export function getRandomBytes(length: bigint): Uint8Array;
}
