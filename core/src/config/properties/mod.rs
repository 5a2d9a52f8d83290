//! Client properties: gathered from every place that can hold them, then read by kind.

pub(super) mod catalog;
mod connection;
mod jaas;
mod layers;
mod member;
mod sasl;
mod tenant;
mod tls;
mod tuning;

use std::{collections::BTreeMap, ops::RangeInclusive, time::Duration};

use self::{catalog::Treatment, layers::Property};
use super::{Flags, document::Document, error::Result, given::Given};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Side {
    Source,
    Sink,
}

impl Side {
    fn section(self) -> &'static str {
        match self {
            Self::Source => "source",
            Self::Sink => "sink",
        }
    }
}

/// The accepted properties of one side, under librdkafka's names.
#[derive(Clone, Default)]
pub(super) struct Properties(BTreeMap<&'static str, Kept>);

#[derive(Clone)]
struct Kept {
    value: Given,
    /// Of two properties for one thing, the higher wins.
    rank: usize,
    in_properties_file: bool,
}

impl Properties {
    pub fn gather(
        document: &Document<'_>,
        flags: &Flags,
        side: Side,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let mut kept = Self::default();
        for (rank, property) in layers::gather(document, flags, side)?.into_iter().enumerate() {
            kept.take(property, rank, notes)?;
        }
        Ok(kept)
    }

    fn take(&mut self, property: Property, rank: usize, notes: &mut Vec<String>) -> Result<()> {
        let Property { key, value, only_for, in_properties_file } = property;
        if !value.text.is_empty() && key.ends_with(".class") && value.text.contains(".msk.") {
            return Err(value.error(catalog::MSK_IAM));
        }
        match catalog::treatment(&key) {
            Treatment::Accepted { name, side } => {
                if name == "bootstrap.servers" && only_for.is_some() {
                    return Err(
                        value.error("both sides use one cluster; set brokers under [kafka]")
                    );
                }
                if let Some(side) = side.filter(|side| only_for.is_some_and(|only| only != *side)) {
                    return Err(value.error(format_args!("belongs under [{}]", side.section())));
                }
                let values = if name == "sasl.jaas.config" {
                    jaas::expand(&value)?
                } else {
                    vec![(name, value)]
                };
                for (name, value) in values {
                    self.keep(name, Kept { value, rank, in_properties_file }, notes);
                }
            }
            Treatment::Fixed { values, .. } if catalog::is_among(&value.text, values) => {}
            Treatment::Fixed { values, reason } => {
                let (shown, only) = (value.shown(), values[0]);
                return Err(value.error(format_args!(
                    "{shown} is refused: {reason}. Remove the property, or set it to {only}"
                )));
            }
            Treatment::Ignored(reason) => {
                notes.push(format!("{} is ignored: {reason}", value.place))
            }
            Treatment::Refused(reason) => return Err(value.error(reason)),
            Treatment::Unknown { nearest: Some(near) } => {
                return Err(value.error(format_args!("unknown property; did you mean `{near}`?")));
            }
            Treatment::Unknown { nearest: None } => {
                return Err(value.error("unknown property; docs/configuration.md lists them all"));
            }
        }
        Ok(())
    }

    fn keep(&mut self, name: &'static str, kept: Kept, notes: &mut Vec<String>) {
        if kept.in_properties_file && kept.value.text.starts_with("${") {
            let place = &kept.value.place;
            notes.push(format!("{place} is taken as it stands: only a pipeline file has ${{VAR}}"));
        }
        self.0.insert(name, kept);
    }

    pub fn get(&self, name: &str) -> Option<&Given> {
        debug_assert!(catalog::ACCEPTED.iter().any(|(_, names)| names[0] == name), "{name}");
        self.0.get(name).map(|kept| &kept.value)
    }

    /// A Java file often lists a property with nothing after it.
    fn filled(&self, name: &str) -> Option<&Given> {
        self.get(name).filter(|given| !given.text.is_empty())
    }

    /// Of several ways to give one thing, the one given last.
    fn last_of<'a>(&self, names: &[&'a str]) -> Option<(&'a str, &Given)> {
        let given = names.iter().filter_map(|name| Some((*name, self.filled(name)?)));
        given.max_by_key(|(name, _)| self.0[name].rank)
    }

    fn number(&self, name: &str, range: RangeInclusive<i32>) -> Result<Option<i32>> {
        self.get(name).map(|given| given.number(range)).transpose()
    }

    fn millis(&self, name: &str, range: RangeInclusive<u64>) -> Result<Option<Duration>> {
        self.get(name).map(|given| given.number(range).map(Duration::from_millis)).transpose()
    }

    pub fn note_ignored<'a>(
        &self,
        names: impl IntoIterator<Item = &'a str>,
        reason: &str,
        notes: &mut Vec<String>,
    ) {
        let given = names.into_iter().filter_map(|name| self.get(name));
        notes.extend(given.map(|given| format!("{} is ignored: {reason}", given.place)));
    }
}
