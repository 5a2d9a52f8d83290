//! Does to each record what its `case` header says, as the module in each other language does.

use std::hash::{BuildHasher, RandomState};

use wasmill_sdk::{prelude::*, serde_json};

#[settings]
struct Settings {
    label: String,
    limit: Option<i64>,
    #[serde(default)]
    strict: bool,
    #[serde(default)]
    regions: Vec<String>,
}

#[data]
struct Message {
    id: i64,
    text: String,
}

fn hex(bytes: Option<&[u8]>) -> String {
    bytes.map_or("null".into(), |bytes| bytes.iter().map(|byte| format!("{byte:02x}")).collect())
}

fn describe(record: &Record) -> String {
    let headers: Vec<_> =
        record.headers().map(|(name, value)| hex(Some(name)) + ":" + &hex(value)).collect();
    format!(
        "{}/{}@{} time={} key={} value={} headers={} a={} route={}",
        record.topic(),
        record.partition(),
        record.offset(),
        record.timestamp().map_or("null".into(), |time| time.to_string()),
        hex(record.key()),
        hex(record.value()),
        headers.join(","),
        hex(record.header("a")),
        record.route().name,
    )
}

#[transform]
fn run(record: &Record, out: &mut Output, settings: &Settings) -> Result {
    let value = record.value().unwrap_or_default();
    let text = || str::from_utf8(value);
    match str::from_utf8(record.header("case").unwrap_or_default())? {
        "keep" => _ = out.keep(),
        "drop" => {}
        "swap" => _ = out.value(record.key()).key(record.value()),
        "split" => text()?.split(',').for_each(|part| _ = out.value(part)),
        "headers" => {
            out.keep().header("a", "new").append_header("b", NULL).remove_header("case");
            out.keep().remove_header("absent");
            out.keep().append_header("", "");
        }
        "timestamp" => _ = out.keep().timestamp(text()?.parse()?),
        "route" => _ = out.keep().route(text()?)?,
        "partition" => _ = out.keep().partition(text()?.parse::<i32>()?),
        "json" => _ = out.json(&serde_json::from_slice::<Message>(value)?)?,
        "base58" => _ = out.value(bs58::encode(value).into_string()),
        "random" => _ = out.value(RandomState::new().hash_one(0).to_string()),
        "log" => log::warn!("saw {}", text()?),
        "grow" => _ = out.value(vec![b'x'; text()?.parse()?]),
        "settings" => {
            let Settings { label, limit, strict, regions } = settings;
            out.json((label, limit.unwrap_or(7), strict, regions))?;
        }
        "schema" => {
            let (id, payload) = schemas::unframe(value)?;
            let schema = schemas::by_id(id)?;
            out.value([&schemas::frame(schema.id), payload].concat()).key(format!(
                "{} {}",
                schema.format,
                schema.text.trim()
            ));
        }
        "subject" => {
            let schema = schemas::latest(text()?)?;
            out.value(schema.text);
            for used in schema.references {
                out.value(schemas::by_version(&used.subject, used.version)?.text).key(used.name);
            }
        }
        "fail" => {
            out.value("taken back").key("taken back").header("taken", "back").timestamp(1);
            bail!("refused {}", text()?);
        }
        "crash" => _ = out.keep().key(&value[value.len() + 1..]),
        "spin" => loop {
            std::hint::spin_loop();
        },
        _ => _ = out.value(describe(record)),
    }
    Ok(())
}
