"""Does to each record what its `case` header says, as the module in each other language does."""

import logging
import random
from dataclasses import field
from datetime import datetime

import base58

from wasmill import Output, Record, Settings, schemas, transform


class Options(Settings):
    label: str
    limit: int = 7
    strict: bool = False
    regions: list[str] = field(default_factory=list)


def to_hex(data: bytes | None) -> str:
    return "null" if data is None else data.hex()


def describe(record: Record) -> str:
    headers = ",".join(f"{name.hex()}:{to_hex(value)}" for name, value in record.headers)
    time = "null" if record.timestamp is None else record.timestamp
    return (
        f"{record.topic}/{record.partition}@{record.offset} time={time} key={to_hex(record.key)} "
        f"value={to_hex(record.value)} headers={headers} a={to_hex(record.header('a'))} "
        f"route={record.route.name}"
    )


@transform
def run(record: Record, out: Output, options: Options) -> None:
    value = record.value or b""
    match record.header("case"):
        case b"keep":
            out.keep()
        case b"drop":
            pass
        case b"swap":
            out.value(record.key).key(record.value)
        case b"split":
            for part in value.decode().split(","):
                out.value(part)
        case b"headers":
            out.keep().header("a", "new").append_header("b", None).remove_header("case")
            out.keep().remove_header("absent")
            out.keep().append_header("", "")
        case b"timestamp":
            # strptime imports a module when it is first called, and a running module has no files.
            epoch = datetime.strptime("1970-01-01 +0000", "%Y-%m-%d %z").timestamp()
            out.keep().timestamp(int(epoch) + int(value))
        case b"route":
            out.keep().route(value.decode())
        case b"partition":
            out.keep().partition(int(value))
        case b"json":
            out.json(record.json())
        case b"base58":
            out.value(base58.b58encode(value))
        case b"random":
            out.value(str(random.random()))
        case b"log":
            logging.getLogger(__name__).warning("saw %s", value.decode())
        case b"grow":
            out.value(b"x" * int(value))
        case b"settings":
            out.json([options.label, options.limit, options.strict, options.regions])
        case b"schema":
            schema_id, payload = schemas.unframe(value)
            schema = schemas.by_id(schema_id)
            key = f"{schema.format} {schema.text.strip()}"
            out.value(schemas.frame(schema.id) + payload).key(key)
        case b"subject":
            schema = schemas.latest(value.decode())
            out.value(schema.text)
            for used in schema.references:
                out.value(schemas.by_version(used.subject, used.version).text).key(used.name)
        case b"fail":
            out.value("taken back").key("taken back").header("taken", "back").timestamp(1)
            raise ValueError(f"refused {value.decode()}")
        case b"crash":
            out.keep().key(bytes([value[len(value)]]))
        case b"spin":
            while True:
                pass
        case _:
            out.value(describe(record))
