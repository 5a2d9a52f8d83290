"""Turns each line like `boiler=71` into a JSON record."""

from wasmill import Output, deserializer


@deserializer
def parse(text: str, out: Output) -> None:
    for line in text.splitlines():
        sensor, celsius = line.split("=")
        out.json({"sensor": sensor, "celsius": int(celsius)})
