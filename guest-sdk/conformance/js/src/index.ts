// Does to each record what its `case` header says, as the module in each other language does.

import base58 from "bs58";
import { json, schemas } from "wasmill";
import type { KafkaRecord, Output, Settings, Verdict } from "wasmill";

let options: unknown[];

export function init(settings: Settings): void {
  options = [
    settings.string("label"),
    settings.number("limit", 7),
    settings.boolean("strict", false),
    settings.json<string[]>("regions", []),
  ];
}

function hex(bytes: Uint8Array | null): string {
  return bytes?.toHex() ?? "null";
}

function describe(record: KafkaRecord): string {
  const headers = record.headers.map(({ name, value }) => `${hex(name)}:${hex(value)}`);
  return (
    `${record.topic}/${record.partition}@${record.offset} time=${record.timestamp ?? "null"} ` +
    `key=${hex(record.key)} value=${hex(record.value)} headers=${headers.join()} ` +
    `a=${hex(record.header("a"))} route=${record.route.name}`
  );
}

function text(bytes: Uint8Array | null): string {
  return new TextDecoder().decode(bytes ?? undefined);
}

export function transform(record: KafkaRecord, out: Output): Verdict {
  const value = record.value ?? new Uint8Array();
  switch (text(record.header("case"))) {
    case "keep":
      return true;
    case "drop":
      return false;
    case "swap":
      return out.value(record.key).key(record.value);
    case "split":
      for (const part of text(value).split(",")) out.value(part);
      return;
    case "headers":
      out.keep().header("a", "new").appendHeader("b", null).removeHeader("case");
      out.keep().removeHeader("absent");
      return out.keep().appendHeader("", "");
    case "timestamp":
      return out.keep().timestamp(BigInt(text(value)));
    case "route":
      return out.keep().route(text(value));
    case "partition":
      return out.keep().partition(Number(text(value)));
    case "json":
      return json((message) => out.json(message))(record, out);
    case "base58":
      return out.value(new TextEncoder().encode(base58.encode(value)));
    case "random":
      return out.value(String(Math.random()));
    case "log":
      console.warn("saw", text(value));
      return;
    case "grow":
      return out.value(new Uint8Array(Number(text(value))).fill(0x78));
    case "settings":
      return out.json(options);
    case "schema": {
      const { id, payload } = schemas.unframe(value);
      const schema = schemas.byId(id);
      const framed = Uint8Array.of(...schemas.frame(schema.id), ...payload);
      return out.value(framed).key(`${schema.format} ${schema.text.trim()}`);
    }
    case "subject": {
      const schema = schemas.latest(text(value));
      out.value(schema.text);
      for (const used of schema.references) {
        out.value(schemas.byVersion(used.subject, used.version).text).key(used.name);
      }
      return;
    }
    case "fail":
      out.value("taken back").key("taken back").header("taken", "back").timestamp(1);
      throw new Error(`refused ${text(value)}`);
    case "crash":
      return out.keep().key(new Uint8Array(value.buffer, -1));
    case "throw no error":
      throw Object.create(null);
    case "spin":
      for (;;);
    default:
      return out.value(describe(record));
  }
}
