//! A view of JSON text that reads by path, edits in place and copies the rest untouched.
//!
//! One pass checks the text and notes where each value lies. Nothing is decoded until it is read.
//!
//! ```
//! use wasmill_sdk::json::{Parser, ToJson};
//!
//! let mut parser = Parser::default();
//! let order = parser.parse(br#"{"qty": 2, "cents": 150, "card": "4111"}"#)?;
//! order.get("total").set(order.get("qty").i64()? * order.get("cents").i64()?)?;
//! order.get("card").remove();
//!
//! let mut text = Vec::new();
//! order.write_json(&mut text)?;
//! assert_eq!(text, br#"{"qty": 2, "cents": 150,"total":300}"#);
//! # wasmill_sdk::Result::<()>::Ok(())
//! ```

mod edit;
mod explain;
mod lanes;
mod node;
mod peek;
mod read;
mod scan;
mod tokens;
mod view;
pub mod write;

use std::cell::{Cell, RefCell};

pub use edit::ToJson;
pub use peek::Peek;
pub use view::Json;
pub use write::concat;

use crate::Result;

/// Holds a view's buffers, so that parsing one text after another allocates nothing.
///
/// A module's function is given its [`Json`] ready made; use this for JSON in a key or a header.
#[derive(Default)]
pub struct Parser {
    tape: scan::Tape,
    edits: RefCell<edit::Edits>,
    /// Where a new value is written first, because it may itself be a view that has edits.
    spare: Cell<Vec<u8>>,
}

impl Parser {
    /// Checks all of `text`, and returns a view of it.
    #[inline]
    pub fn parse<'a>(&'a mut self, text: &'a [u8]) -> Result<Json<'a>> {
        self.parse_until(text, |_, _| false)
    }

    /// Reads nothing yet.
    #[inline]
    pub fn peek<'a>(&'a mut self, text: &'a [u8]) -> Peek<'a> {
        Peek { parser: self, text }
    }

    #[inline]
    fn parse_until<'a>(
        &'a mut self,
        text: &'a [u8],
        is_last_wanted: impl FnMut(&node::Node, bool) -> bool,
    ) -> Result<Json<'a>> {
        self.edits.get_mut().clear();
        self.tape.scan(text, is_last_wanted).map_err(|at| explain::syntax(text, at))?;
        Ok(Json::root(self, text))
    }
}
