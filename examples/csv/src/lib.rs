//! Turns each row of CSV in a value into a JSON object.

mod columns;
mod rows;

use std::collections::BTreeMap;

use columns::{Columns, Type};
use rows::Rows;
use wasmill_sdk::{Error, prelude::*};

#[settings]
struct Settings {
    /// With none, the first row of each value names the columns.
    columns: Option<Vec<String>>,
    /// A column that is not named here is a string.
    #[serde(default)]
    types: BTreeMap<String, Type>,
    delimiter: Option<char>,
}

#[settings]
#[serde(try_from = "Settings")]
struct Csv {
    rows: Rows,
    columns: Columns,
    has_header: bool,
}

impl TryFrom<Settings> for Csv {
    type Error = Error;

    fn try_from(settings: Settings) -> Result<Self> {
        let mut columns = Columns::new(settings.types);
        if let Some(names) = &settings.columns {
            columns.name(names.iter().map(String::as_str))?;
        }
        let rows = Rows::new(settings.delimiter.unwrap_or(','))?;
        Ok(Self { rows, columns, has_header: settings.columns.is_none() })
    }
}

#[deserializer]
fn csv(text: &str, out: &mut Output, csv: &mut Csv) -> Result {
    csv.rows.read(text, |number, fields| {
        if number == 1 && csv.has_header {
            csv.columns.name(fields.map(str::trim))
        } else {
            out.write(|json| csv.columns.write(fields, json)).map(drop)
        }
    })
}
