//! Everything that a pipeline's settings are made from.

use std::{collections::BTreeMap, path::PathBuf};

use jiff::{Timestamp, tz::TimeZone};

/// The command line as it was typed. Each field beats the file's key of that meaning.
#[derive(Clone, Default)]
pub struct Flags {
    pub file: Option<PathBuf>,
    pub name: Option<String>,
    pub brokers: Vec<String>,
    pub properties_file: Option<String>,
    /// Each is `key=value`.
    pub properties: Vec<String>,
    pub topics: Vec<String>,
    pub topic_pattern: Option<String>,
    pub group: Option<String>,
    pub start: Option<String>,
    pub stop: Option<String>,
    pub timezone: Option<String>,
    pub discovery_interval: Option<String>,
    pub if_no_offset: Option<String>,
    pub on_data_loss: Option<String>,
    pub deserializer: Option<String>,
    pub transforms: Vec<String>,
    /// Each is `key=value` for every module, or `MODULE:key=value` for one.
    pub settings: Vec<String>,
    pub to: Option<String>,
    pub delivery: Option<String>,
    pub commit_interval: Option<String>,
    pub dead_letter: Option<String>,
    pub on_error: Option<String>,
    pub schema_registry: Option<String>,
    pub memory_limit: Option<String>,
    pub timeout: Option<String>,
}

/// Which of the file's own positions count. Flags always do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FilePositions {
    StartAndStop,
    /// For `reset`.
    StartOnly,
    /// For `replay`.
    Neither,
}

/// What the settings take from the machine.
pub struct Environment {
    pub variables: BTreeMap<String, String>,
    pub timezone: TimeZone,
    pub now: Timestamp,
}

impl Environment {
    pub fn of_this_process() -> Self {
        let variables = std::env::vars_os()
            .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        Self { variables: variables.collect(), timezone: TimeZone::system(), now: Timestamp::now() }
    }

    /// Fills in `${VAR}` and `${VAR:-default}`; `$${` stands for `${`.
    pub(super) fn expand(&self, text: &str) -> Result<String, String> {
        const MALFORMED: &str = "`${` must begin ${NAME} or ${NAME:-default}; \
                                 write `$${` for those two characters themselves";
        let mut expanded = String::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once("${") {
            if let Some(before) = before.strip_suffix('$') {
                expanded.extend([before, "${"]);
                rest = after;
                continue;
            }
            let (inside, after) = after.split_once('}').ok_or(MALFORMED)?;
            let (name, default) = match inside.split_once(":-") {
                Some((name, default)) => (name, Some(default)),
                None => (inside, None),
            };
            if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
                return Err(MALFORMED.into());
            }
            let value = self.variables.get(name).map(String::as_str);
            let value = value.filter(|value| !value.is_empty() || default.is_none()).or(default);
            let value = value.ok_or_else(|| {
                format!("the environment variable {name} is not set; export it first")
            })?;
            expanded.extend([before, value]);
            rest = after;
        }
        Ok(expanded + rest)
    }
}
