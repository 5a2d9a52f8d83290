//! What a module's function may take and return.

use anyhow::Context;
use serde::Deserialize;

use crate::{Error, Output, Result};

/// A parameter that is made from the record's value.
#[diagnostic::on_unimplemented(
    note = "put `#[data]` on `{Self}`, so that it can be read from JSON"
)]
pub trait Parse<'a>: Sized {
    /// An error rejects the record.
    fn parse(value: &'a [u8]) -> Result<Self>;
}

#[diagnostic::do_not_recommend]
impl<'a, T: Deserialize<'a>> Parse<'a> for T {
    #[inline]
    fn parse(value: &'a [u8]) -> Result<Self> {
        // Checking the whole text at once is quicker than serde's check of each string.
        Ok(serde_json::from_str(text(value)?)?)
    }
}

/// The record's value as text.
#[inline]
pub fn text(value: &[u8]) -> Result<&str> {
    str::from_utf8(value).context("the value is not UTF-8")
}

/// A return value.
#[diagnostic::on_unimplemented(
    message = "a module's function cannot return `{Self}`",
    note = "return nothing, a `bool` or a `Result` of either, and give new values to `&mut Output`"
)]
pub trait Verdict {
    /// An error rejects the record.
    fn settle(self, out: &mut Output) -> Result;
}

impl Verdict for () {
    #[inline]
    fn settle(self, _: &mut Output) -> Result {
        Ok(())
    }
}

impl Verdict for bool {
    #[inline]
    fn settle(self, out: &mut Output) -> Result {
        if self {
            out.keep();
        }
        Ok(())
    }
}

impl<V: Verdict, E: Into<Error>> Verdict for Result<V, E> {
    #[inline]
    fn settle(self, out: &mut Output) -> Result {
        self.map_err(Into::into)?.settle(out)
    }
}
