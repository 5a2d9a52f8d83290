//! The places that properties come from.

use java_properties::{LineContent, PropertiesIter};

use super::Side;
use crate::config::{
    Flags,
    document::{Document, Entry, Value},
    error::{ConfigError, Result},
    given::{FILE_LIMIT, Given},
};

pub(super) struct Property {
    /// In lower case.
    pub key: String,
    pub value: Given,
    /// Set for one under `[source]` or `[sink]`.
    pub only_for: Option<Side>,
    pub in_properties_file: bool,
}

impl Property {
    fn new(key: &str, value: Given) -> Self {
        let key = key.trim().to_ascii_lowercase();
        Self { key, value, only_for: None, in_properties_file: false }
    }
}

/// Everything that applies to `side`, weakest first: the pipeline file, then the flags.
pub(super) fn gather(document: &Document<'_>, flags: &Flags, side: Side) -> Result<Vec<Property>> {
    let typed = flags.properties.iter().map(|text| flag(text)).collect::<Result<Vec<_>>>()?;
    let mut all = Vec::new();
    if flags.properties_file.is_none()
        && let Some(path) = document.text("kafka.properties-file")?
    {
        all.extend(file(&path)?);
    }
    let own = format!("{}.properties", side.section());
    for (path, only_for) in [("kafka.properties", None), (own.as_str(), Some(side))] {
        let mut entries = Vec::new();
        document.get(path).map_or(Ok(()), |table| flatten(&table, "", &mut entries))?;
        for (key, entry) in entries {
            // A value that a flag replaces needs no variable.
            if !typed.iter().any(|flag| flag.key.eq_ignore_ascii_case(&key)) {
                all.push(Property { only_for, ..Property::new(&key, entry.joined()?) });
            }
        }
    }
    if let Some(brokers) = document.get("kafka.brokers").filter(|_| flags.brokers.is_empty()) {
        all.push(Property::new("bootstrap.servers", brokers.joined()?));
    }
    if let Some(path) = &flags.properties_file {
        all.extend(file(&Given::flag("-F", path))?);
    }
    all.extend(typed);
    if !flags.brokers.is_empty() {
        let brokers = Given::flag("--brokers", &flags.brokers.join(","));
        all.push(Property::new("bootstrap.servers", brokers));
    }
    Ok(all)
}

/// TOML reads `sasl.password = …` without quotes as a table within a table.
fn flatten<'a>(table: &Entry<'a>, prefix: &str, into: &mut Vec<(String, Entry<'a>)>) -> Result<()> {
    for entry in table.table()? {
        let key = format!("{prefix}{}", entry.node.key);
        if !is_name(&key) {
            return Err(table.error(format_args!("line {} has no property name", entry.node.line)));
        }
        match entry.node.value {
            Value::Table(_) => flatten(&entry, &format!("{key}."), into)?,
            _ => into.push((key, entry)),
        }
    }
    Ok(())
}

fn flag(text: &str) -> Result<Property> {
    match text.split_once('=').map(|(key, value)| (key.trim(), value)) {
        Some((key, value)) if is_name(key) => {
            Ok(Property::new(key, Given::flag(&format!("-X {key}"), value)))
        }
        _ => Err(ConfigError::at("-X", "write key=value, such as -X linger.ms=5")),
    }
}

fn file(path: &Given) -> Result<Vec<Property>> {
    let (bytes, path) = (path.read(FILE_LIMIT)?, path.path());
    let place = |line: usize| format!("{}:{line}", path.display());
    // Decoded here, because the parser panics on a file that ends in half a character.
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let mut properties = Vec::new();
    for line in PropertiesIter::new_with_encoding(text.as_bytes(), encoding_rs::UTF_8) {
        let line = line.map_err(|error| {
            let place = place(error.line_number().unwrap_or(1));
            ConfigError::at(place, "a malformed \\u escape; write a backslash as \\\\")
        })?;
        let place = place(line.line_number());
        let LineContent::KVPair(key, text) = line.consume_content() else { continue };
        // A stray line is often the rest of a password or a key, so it is not quoted.
        if !is_name(&key) || !(key.contains('.') || BARE_NAMES.contains(&&*key.to_lowercase())) {
            let advice = "not a property; write name=value, and end a line with \\ to continue it";
            return Err(ConfigError::at(place, advice));
        }
        let value = Given {
            text: text.trim().into(),
            place: format!("{place}: {key}"),
            folder: path.parent().map(Into::into).unwrap_or_default(),
            written: None,
        };
        if text.contains(char::REPLACEMENT_CHARACTER) {
            return Err(value.error("the value is not UTF-8 text; save the file as UTF-8"));
        }
        properties.push(Property { in_properties_file: true, ..Property::new(&key, value) });
    }
    Ok(properties)
}

/// The properties with no dot in their names.
const BARE_NAMES: [&str; 5] = ["acks", "retries", "partitioner", "debug", "log_level"];

fn is_name(key: &str) -> bool {
    let legal = |c: char| c.is_ascii_alphanumeric() || matches!(c, '.' | '_' | '-');
    (1..=100).contains(&key.len()) && key.chars().all(legal)
}
