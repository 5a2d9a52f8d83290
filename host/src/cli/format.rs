//! `--format`.

use wasmill_core::batch::text::Format;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum PrintedAs {
    /// One JSON object a record
    Json,
    /// Values alone, one a line
    Value,
}

impl From<PrintedAs> for Format {
    fn from(printed: PrintedAs) -> Self {
        match printed {
            PrintedAs::Json => Self::Json,
            PrintedAs::Value => Self::Value,
        }
    }
}
