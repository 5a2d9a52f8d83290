// Turns each line like `boiler=71` into a JSON record.

import { text } from "wasmill";

export const deserializer = text((value, out) => {
  for (const line of value.split(/\r?\n/).filter(Boolean)) {
    const [, sensor, celsius] = /^(.*)=(-?\d+)$/.exec(line) ?? [];
    if (!celsius) throw new Error("expected SENSOR=CELSIUS");
    out.json({ sensor, celsius: Number(celsius) });
  }
});
