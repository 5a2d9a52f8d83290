//! The loop over a batch, which runs inside the sandbox.

use crate::{
    Output, Record, Result, Route,
    abi::{Batch, Outcome},
    logger,
    output::Columns,
    record::{Input, Records},
};

/// A call returns early once it has made this much, so that a module that multiplies its input
/// stays far below the limits on memory and output.
const OUTCOME_BYTES: usize = 4 << 20;

pub fn run(
    batch: &Batch,
    fetch_routes: fn() -> Vec<Route>,
    mut checkpoint: impl FnMut(u32) -> u32,
    mut function: impl FnMut(&Record, &mut Output) -> Result,
) -> Outcome {
    let input = Input::new(batch, fetch_routes);
    let mut records = Records::of(&input);
    let mut columns = Columns::for_input(batch);
    let mut allowed = 0;
    while records.next < batch.offsets.len() && columns.size() < OUTCOME_BYTES {
        if allowed == 0 {
            allowed = checkpoint(records.next as u32);
            if allowed == 0 {
                break;
            }
        }
        allowed -= 1;
        logger::SOURCE.set(Some(records.next as u32));
        let record = records.take();
        if let Err(error) = function(&record, &mut Output::new(&record, &mut columns)) {
            columns.reject(record.index as u32, &error);
        }
    }
    logger::SOURCE.set(None);
    columns.finish(batch, records.next as u32)
}

#[cfg(test)]
mod tests;
