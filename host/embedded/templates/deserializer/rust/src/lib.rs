//! Turns each line like `boiler=71` into a JSON record.

use wasmill_sdk::prelude::*;

#[data]
struct Reading<'a> {
    sensor: &'a str,
    celsius: i64,
}

#[deserializer]
fn parse(text: &str, out: &mut Output) -> Result {
    for line in text.lines() {
        let (sensor, celsius) = line.split_once('=').context("expected SENSOR=CELSIUS")?;
        out.json(&Reading { sensor, celsius: celsius.parse()? })?;
    }
    Ok(())
}
