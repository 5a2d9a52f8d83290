//! The pipeline file as a tree in which every value knows its line.

use std::path::{Path, PathBuf};

use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

use super::{
    Environment, Upload,
    error::{ConfigError, Result},
    given::{FILE_LIMIT, Given, read_text},
    keys,
};
use crate::spelling::fold;

pub(super) struct Node {
    pub line: usize,
    /// As typed; empty for an item of a list.
    pub key: String,
    pub value: Value,
}

pub(super) enum Value {
    /// A string, date or time.
    Text(String),
    /// A number or boolean.
    Literal(String),
    List(Vec<Node>),
    Table(Vec<Node>),
}

pub(super) struct Document<'a> {
    path: PathBuf,
    root: Node,
    pub environment: &'a Environment,
    /// Stands in for the disk, if the file is a tenant's.
    pub upload: Option<&'a Upload>,
}

impl<'a> Document<'a> {
    /// With no file, an empty document. Every key is a known one.
    pub fn read(path: Option<&Path>, environment: &'a Environment) -> Result<Self> {
        let read = |path: &Path| {
            read_text(path, FILE_LIMIT).map_err(|cause| {
                ConfigError::new(format!("cannot read pipeline file {}: {cause}", path.display()))
            })
        };
        let text = path.map(read).transpose()?.unwrap_or_default();
        Self::parse(&text, path.map(Path::to_owned).unwrap_or_default(), environment, None)
    }

    pub fn parse(
        text: &str,
        path: PathBuf,
        environment: &'a Environment,
        upload: Option<&'a Upload>,
    ) -> Result<Self> {
        let lines = Lines(text.match_indices('\n').map(|(at, _)| at).collect());
        // The parser's own message quotes the line, which may hold a password.
        let table = DeTable::parse(text).map_err(|error| {
            let line = lines.of(error.span().map_or(0, |span| span.start));
            let message = format!("not valid TOML: {}", error.message());
            ConfigError::at(format_args!("{}:{line}", path.display()), message)
        })?;
        let root = Node { line: 1, key: String::new(), value: lines.table(table.get_ref()) };
        let document = Self { path, root, environment, upload };
        keys::check(&document.root())?;
        Ok(document)
    }

    pub fn root(&self) -> Entry<'_> {
        Entry { document: self, node: &self.root, name: String::new() }
    }

    /// The entry at a dotted path of our own keys.
    pub fn get(&self, path: &str) -> Option<Entry<'_>> {
        path.split('.').try_fold(self.root(), |entry, key| entry.get(key))
    }

    pub fn text(&self, path: &str) -> Result<Option<Given>> {
        self.get(path).map(|entry| entry.text()).transpose()
    }

    /// The flag if it was given, else the file's key.
    pub fn setting(&self, path: &str, flag: &str, typed: &Option<String>) -> Result<Option<Given>> {
        match typed {
            Some(text) => Ok(Some(Given::flag(flag, text))),
            None => self.text(path),
        }
    }
}

/// The offset of each line's end.
struct Lines(Vec<usize>);

impl Lines {
    fn of(&self, offset: usize) -> usize {
        self.0.partition_point(|end| *end < offset) + 1
    }

    fn table(&self, table: &DeTable<'_>) -> Value {
        let mut entries: Vec<_> = table.iter().collect();
        entries.sort_by_key(|(key, _)| key.span().start);
        let node = |(key, value): (&Spanned<toml::de::DeString<'_>>, _)| Node {
            line: self.of(key.span().start),
            key: key.get_ref().to_string(),
            value: self.value(value),
        };
        Value::Table(entries.into_iter().map(node).collect())
    }

    fn value(&self, value: &Spanned<DeValue<'_>>) -> Value {
        match value.get_ref() {
            DeValue::String(text) => Value::Text(text.to_string()),
            DeValue::Datetime(time) => Value::Text(time.to_string()),
            DeValue::Integer(integer) => Value::Literal(
                i128::from_str_radix(integer.as_str(), integer.radix())
                    .map_or_else(|_| integer.to_string(), |number| number.to_string()),
            ),
            DeValue::Float(float) => Value::Literal(float.as_str().trim_start_matches('+').into()),
            DeValue::Boolean(boolean) => Value::Literal(boolean.to_string()),
            DeValue::Table(table) => self.table(table),
            DeValue::Array(items) => {
                let node = |item: &Spanned<_>| Node {
                    line: self.of(item.span().start),
                    key: String::new(),
                    value: self.value(item),
                };
                Value::List(items.iter().map(node).collect())
            }
        }
    }
}

/// A node with its way back to the file.
#[derive(Clone)]
pub(super) struct Entry<'a> {
    document: &'a Document<'a>,
    pub node: &'a Node,
    /// The dotted path, for messages.
    name: String,
}

impl<'a> Entry<'a> {
    pub fn upload(&self) -> Option<&'a Upload> {
        self.document.upload
    }

    pub fn place(&self) -> String {
        format!("{}:{}: {}", self.document.path.display(), self.node.line, self.name)
    }

    pub fn error(&self, message: impl std::fmt::Display) -> ConfigError {
        ConfigError::at(self.place(), message)
    }

    fn child(&self, node: &'a Node) -> Self {
        let key = node.key[..node.key.floor_char_boundary(60)].escape_debug();
        let dot = if self.name.is_empty() || node.key.is_empty() { "" } else { "." };
        Self { document: self.document, node, name: format!("{}{dot}{key}", self.name) }
    }

    pub fn get(&self, key: &str) -> Option<Self> {
        let Value::Table(nodes) = &self.node.value else { return None };
        nodes.iter().find(|node| fold(&node.key) == key).map(|node| self.child(node))
    }

    pub fn table(&self) -> Result<Vec<Self>> {
        match &self.node.value {
            Value::Table(nodes) => Ok(nodes.iter().map(|node| self.child(node)).collect()),
            _ => Err(self.error("must be a table: one [section], or { key = \"value\" }")),
        }
    }

    /// The items of a list; any other value is a list of one.
    pub fn list(&self) -> Vec<Self> {
        match &self.node.value {
            Value::List(nodes) => nodes.iter().map(|node| self.child(node)).collect(),
            _ => vec![self.clone()],
        }
    }

    /// The value with `${VAR}` left as it stands.
    pub fn unexpanded(&self) -> Result<Given> {
        let (Value::Text(text) | Value::Literal(text)) = &self.node.value else {
            return Err(self.error("must be a single value, not a list or a table"));
        };
        let folder = self.document.path.parent().map(Path::to_owned).unwrap_or_default();
        Ok(Given { text: text.clone(), place: self.place(), folder, written: None })
    }

    pub fn text(&self) -> Result<Given> {
        let mut given = self.unexpanded()?;
        if self.document.upload.is_some() && given.text.replace("$${", "").contains("${") {
            return Err(self.error(
                "a server fills in no ${…}; write the value, or in a setting { secret = \"NAME\" }",
            ));
        }
        let expanded = self.document.environment.expand(&given.text);
        let expanded = expanded.map_err(|cause| self.error(cause))?;
        if expanded != given.text {
            given.written = Some(std::mem::replace(&mut given.text, expanded));
        }
        Ok(given)
    }

    /// A value, or a list of them joined by commas.
    pub fn joined(&self) -> Result<Given> {
        let items = self.list().iter().map(Self::text).collect::<Result<Vec<_>>>()?;
        let Some(first) = items.first() else { return Err(self.error("the list is empty")) };
        let text = items.iter().map(|item| item.text.as_str()).collect::<Vec<_>>().join(",");
        let written = items.iter().find_map(|item| item.written.clone());
        Ok(Given { text, place: self.place(), folder: first.folder.clone(), written })
    }
}
