//! Passes every record on unchanged.

use wasmill_sdk::prelude::*;

#[transform]
fn identity(out: &mut Output) {
    out.keep();
}
