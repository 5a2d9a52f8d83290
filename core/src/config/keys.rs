//! The keys of a pipeline file.

use std::collections::BTreeSet;

use super::{document::Entry, error::Result};
use crate::spelling::{fold, nearest, one_of};

const MODULE: &[&str] = &["module", "settings"];

pub(super) const SECTIONS: &[(&str, &[&str])] = &[
    ("kafka", &["brokers", "properties-file", "properties"]),
    (
        "source",
        &[
            "topics",
            "topic-pattern",
            "group",
            "start",
            "stop",
            "timezone",
            "discovery-interval",
            "if-no-offset",
            "on-data-loss",
            "properties",
        ],
    ),
    ("deserializer", MODULE),
    ("transforms", MODULE),
    ("sink", &["topic", "routes", "delivery", "commit-interval", "provenance", "properties"]),
    ("errors", &["topic", "on-error", "max-consecutive"]),
    ("schema-registry", &["url", "username", "password", "ca-file"]),
    ("limits", &["memory", "timeout"]),
];

/// Refuses a key that is unknown, or there twice in different spellings.
pub(super) fn check(root: &Entry<'_>) -> Result<()> {
    let top: Vec<_> = ["name"].into_iter().chain(SECTIONS.iter().map(|(name, _)| *name)).collect();
    check_table(root, &top)?;
    for (name, keys) in SECTIONS {
        let Some(section) = root.get(name) else { continue };
        let tables = if *name == "transforms" { section.list() } else { vec![section] };
        tables.iter().try_for_each(|table| check_table(table, keys))?;
    }
    Ok(())
}

fn check_table(table: &Entry<'_>, known: &[&str]) -> Result<()> {
    let mut seen = BTreeSet::new();
    for entry in table.table()? {
        let key = fold(&entry.node.key);
        if !known.contains(&key.as_str()) {
            return Err(entry.error(format_args!("unknown key; {}", advice(&key, known))));
        }
        if !seen.insert(key) {
            return Err(entry.error("is given twice; keep one"));
        }
    }
    Ok(())
}

fn advice(key: &str, known: &[&str]) -> String {
    let home = SECTIONS.iter().find(|(_, keys)| keys.contains(&key));
    match (nearest(key, known.iter().copied()), home) {
        (Some(near), _) => format!("did you mean `{near}`?"),
        (None, Some((section, _))) => format!("it belongs under [{section}]"),
        (None, None) if key == "name" => "it belongs above the first section".into(),
        (None, None) => format!("use {}", one_of(known.iter().copied())),
    }
}
