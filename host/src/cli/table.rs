//! Tables on stdout.

use std::io::{ErrorKind, Write};

use serde::Serialize;
use serde_json::Value;

use super::exit::{Exit, Outcome};

/// The named fields of each row, under their names. Numbers are aligned to the right.
pub fn render(columns: &[&str], rows: &[impl Serialize]) -> String {
    let rows = Vec::from_iter(rows.iter().map(|row| serde_json::json!(row)));
    let mut lines = vec![String::new(); rows.len() + 1];
    for &column in columns {
        let cells = rows.iter().map(|row| match &row[column] {
            Value::String(text) => text.clone(),
            Value::Null => "-".into(),
            number => number.to_string(),
        });
        let cells = Vec::from_iter([column.to_uppercase()].into_iter().chain(cells));
        let width = cells.iter().map(String::len).max().unwrap_or_default();
        let is_text = rows.iter().any(|row| row[column].is_string());
        for (line, cell) in lines.iter_mut().zip(cells) {
            *line +=
                &if is_text { format!("{cell:<width$}  ") } else { format!("{cell:>width$}  ") };
        }
    }
    Vec::from_iter(lines.iter().map(|line| line.trim_end())).join("\n")
}

pub fn print(text: String) -> Outcome {
    match writeln!(std::io::stdout(), "{text}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Exit::failed(error)),
        _ => Ok(()),
    }
}
