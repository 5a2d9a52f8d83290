//! Write a wasmill module as a function of one record.
//!
//! ```
//! use wasmill_sdk::prelude::*;
//!
//! #[data]
//! struct Order {
//!     id: String,
//!     cents: u64,
//! }
//!
//! #[transform]
//! fn rekey(order: Order, out: &mut Output) {
//!     out.keep().key(order.id);
//! }
//! ```
//!
//! The function's parameters, in any order, say what it is given:
//!
//! | Parameter | Gets |
//! |---|---|
//! | `&[u8]`, `&str` | the value as it is |
//! | [`Json`] | a view of the value, to read by path and edit in place |
//! | [`Peek`] | the value, to read only as far as a field |
//! | any type that serde can read | the value, parsed from JSON |
//! | [`&Record`](Record) | key, value, headers and place |
//! | [`&mut Output`](Output) | where outputs go |
//! | any other reference | the settings, parsed once; `&mut` can hold a cache |
//!
//! A function that takes the value never sees a tombstone, which passes on untouched.
//! It returns nothing, or a `bool` that says whether to keep the record, or a [`Result`] of either.
//! An error or a panic rejects that record alone, and none of its outputs is written.

mod abi;
mod batch;
mod function;
pub mod json;
mod logger;
mod output;
mod record;
pub mod schemas;
mod settings;

pub use anyhow::{Context, Error, anyhow, bail, ensure};
pub use json::{Json, Peek};
pub use log;
pub use output::{Bytes, Emitted, NULL, Output};
pub use record::{Header, Record, Route, TimestampType};
pub use serde;
pub use serde_json;
pub use wasmill_sdk_macros::{data, deserializer, settings, transform};

/// What a module's function returns when it can reject a record.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// All that most modules need.
pub mod prelude {
    pub use serde_json::json;
    pub use wasmill_sdk_macros::{data, deserializer, settings, transform};

    pub use crate::{
        Context, Json, NULL, Output, Peek, Record, Result, anyhow, bail, ensure, json::concat, log,
        schemas,
    };
}

/// For the code that the attributes write.
#[doc(hidden)]
pub mod __private {
    pub use crate::{
        __export as export,
        abi::{Batch, Outcome, Slot, apply, deserializer, init, transform},
        function::{Parse, Verdict, text},
        settings::NoSettings,
    };
}
