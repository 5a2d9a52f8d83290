//! Writes a row's fields as a JSON object.

use std::collections::{BTreeMap, BTreeSet};

use wasmill_sdk::{
    json::write,
    prelude::*,
    serde_json::{self, to_writer},
};

use crate::rows::Fields;

#[settings]
#[derive(Clone, Copy)]
#[serde(rename_all = "lowercase")]
pub enum Type {
    String,
    Integer,
    Number,
    Boolean,
}

struct Column {
    name: String,
    /// The name as JSON, with what goes before and after it.
    prefix: String,
    kind: Type,
}

pub struct Columns {
    types: BTreeMap<String, Type>,
    columns: Vec<Column>,
}

impl Columns {
    pub fn new(types: BTreeMap<String, Type>) -> Self {
        Self { types, columns: Vec::new() }
    }

    /// Names the columns, which is quick when they have these names already.
    pub fn name<'a>(&mut self, names: impl Iterator<Item = &'a str> + Clone) -> Result {
        ensure!(names.clone().next().is_some(), "`columns` is empty");
        if names.clone().eq(self.columns.iter().map(|column| &column.name)) {
            return Ok(());
        }
        let mut seen = BTreeSet::new();
        let mut columns = Vec::new();
        for name in names {
            ensure!(seen.insert(name), "two columns are named {name:?}");
            let opener = if columns.is_empty() { '{' } else { ',' };
            let prefix = format!("{opener}{}:", serde_json::to_string(name)?);
            let kind = self.types.get(name).copied().unwrap_or(Type::String);
            columns.push(Column { name: name.into(), prefix, kind });
        }
        if let Some(name) = self.types.keys().find(|name| !seen.contains(name.as_str())) {
            bail!("`types` names {name:?}, which is not a column");
        }
        self.columns = columns;
        Ok(())
    }

    pub fn write(&self, fields: Fields, json: &mut Vec<u8>) -> Result {
        let (found, expected) = (fields.len(), self.columns.len());
        ensure!(found == expected, "expected {expected} fields, found {found}");
        for (column, field) in self.columns.iter().zip(fields) {
            json.extend_from_slice(column.prefix.as_bytes());
            write_field(column.kind, field, json)
                .with_context(|| format!("column {:?}", column.name))?;
        }
        json.push(b'}');
        Ok(())
    }
}

fn write_field(kind: Type, field: &str, json: &mut Vec<u8>) -> Result {
    let word = || field.trim_ascii();
    match kind {
        Type::String => write::string(json, field.as_bytes())?,
        _ if word().is_empty() => json.extend_from_slice(b"null"),
        Type::Integer => write::integer(json, word().parse().context("not a 64-bit integer")?),
        Type::Number => {
            let number = word().parse().ok().filter(|number: &f64| number.is_finite());
            to_writer(json, &number.context("not a finite number")?)?;
        }
        Type::Boolean if word().eq_ignore_ascii_case("true") => json.extend_from_slice(b"true"),
        Type::Boolean if word().eq_ignore_ascii_case("false") => json.extend_from_slice(b"false"),
        Type::Boolean => bail!("neither true nor false"),
    }
    Ok(())
}
