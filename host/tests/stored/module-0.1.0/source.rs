//! What stored.wasm was built from, with the Rust SDK 0.1.0. It uses every function in `wit/`.

use wasmill_sdk::prelude::*;

#[settings]
struct Settings {
    subject: String,
}

#[transform]
fn stored(value: &str, record: &Record, out: &mut Output, settings: &Settings) -> Result {
    log::info!("saw offset {}", record.offset());
    assert!(value != "panic", "told to panic");
    let (by_id, latest) = (schemas::by_id(value.parse()?)?, schemas::latest(&settings.subject)?);
    let (topic, partition, reference) = (record.topic(), record.partition(), &latest.references[0]);
    out.value(format!("{topic}/{partition} {} {}", by_id.text.trim(), reference.name).as_str());
    out.keep().key(record.header("h")).header("h", record.key()).timestamp(5);
    out.keep().route("other")?.partition(3);
    Ok(())
}
