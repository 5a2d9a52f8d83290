//! Passes the input through the chain, prints the outputs and gives the verdict.

use std::{
    io::{self, Write},
    time::Duration,
};

use anyhow::anyhow;
use wasmill_core::{
    batch::{
        Batch,
        text::{self, Format},
    },
    config::{Errors, OnError, Route},
};

use super::{expectation::Expectation, input::Input};
use crate::{
    cli::exit::{Exit, Outcome},
    sandbox::{Applied, ModuleInfo, Program, size},
};

/// Further bad records are only counted.
const MOST_SHOWN: u64 = 100;

pub struct Trial {
    pub program: Program,
    pub routes: Vec<Route>,
    pub errors: Errors,
    pub format: Format,
    pub expectation: Option<Expectation>,
}

#[derive(Default)]
struct Tally {
    inputs: u64,
    outputs: u64,
    bad: u64,
    bad_in_a_row: u64,
    first_bad: Option<String>,
}

impl Trial {
    pub async fn run(mut self, mut input: Input) -> Outcome {
        let mut chain = self.program.chain(&self.routes);
        chain.start().await.map_err(Exit::failed)?;
        let starting: Vec<_> = self.program.modules().iter().map(ModuleInfo::busy).collect();
        let (mut tally, mut printed) = (Tally::default(), Vec::new());
        while let Some(batches) = input.next().await.map_err(Exit::usage)? {
            for batch in &batches {
                let mut from = 0;
                while from < batch.len() {
                    let applied = chain.apply(batch, from).await.map_err(Exit::failed)?;
                    let all = 0..applied.outputs.len();
                    text::write_routed_outputs(
                        self.format,
                        batch,
                        &applied.outputs,
                        all,
                        &self.routes,
                        &mut printed,
                    );
                    if !print(&mut printed)? && self.expectation.is_none() {
                        return Ok(());
                    }
                    self.check(batch, &applied)?;
                    tally.count(batch, from, &applied, self.errors.max_consecutive)?;
                    from = applied.end;
                }
            }
        }
        self.report(&tally, &starting);
        match (self.expectation, tally.first_bad) {
            // What a failed `run > input.jsonl` leaves; a test of it could never fail again.
            (Some(_), _) if tally.inputs == 0 => {
                Err(Exit::usage(anyhow!("the input holds no records, so nothing was tested")))
            }
            (Some(expectation), _) => expectation.finish(),
            (None, Some(first)) if self.errors.on_error == OnError::Fail => {
                Err(Exit::failed(anyhow!(
                    "{first}. A bad record stops a pipeline, unless it has a dead-letter topic or \
                 --on-error skip"
                )))
            }
            (None, _) => Ok(()),
        }
    }

    /// Hands the outputs and bad records to the expectation, in the order of their sources.
    fn check(&mut self, batch: &Batch, Applied { outputs, rejections, .. }: &Applied) -> Outcome {
        let Some(expectation) = &mut self.expectation else { return Ok(()) };
        let (mut lines, mut written) = (Vec::new(), 0);
        for bad in rejections.iter().map(Some).chain([None]) {
            let before =
                bad.map_or(outputs.len(), |bad| outputs.of_source(bad.source as u32).start);
            text::write_routed_outputs(
                Format::Json,
                batch,
                outputs,
                written..before,
                &self.routes,
                &mut lines,
            );
            written = before;
            if let Some(bad) = bad {
                text::write_rejection(batch, bad.source, &bad.message, &mut lines);
            }
        }
        expectation.feed(&lines)
    }

    fn report(&self, Tally { inputs, outputs, bad, .. }: &Tally, starting: &[Duration]) {
        tracing::info!("{inputs} in, {outputs} out, {bad} bad");
        for (module, &starting) in self.program.modules().iter().zip(starting) {
            let each = (module.busy() - starting).div_f64((*inputs).max(1) as f64);
            let memory = size(module.peak_memory_bytes());
            let name = &module.name;
            tracing::info!(
                "{name}: {each:.1?} a record, {starting:.1?} to start, {memory} of memory"
            );
        }
    }
}

impl Tally {
    fn count(
        &mut self,
        batch: &Batch,
        from: usize,
        applied: &Applied,
        most_in_a_row: u64,
    ) -> Outcome {
        self.inputs += (applied.end - from) as u64;
        self.outputs += applied.outputs.len() as u64;
        let mut next = from;
        for bad in &applied.rejections {
            let (source, offset) = (&batch.source, batch.offsets[bad.source]);
            let what = format!("module {}, {source} offset {offset}: {}", bad.module, bad.message);
            self.bad += 1;
            self.bad_in_a_row = if bad.source == next { self.bad_in_a_row + 1 } else { 1 };
            next = bad.source + 1;
            match &bad.stack_trace {
                _ if self.bad > MOST_SHOWN => {}
                Some(stack_trace) => tracing::warn!("bad record: {what}\n{stack_trace}"),
                None => tracing::warn!("bad record: {what}"),
            }
            if most_in_a_row > 0 && self.bad_in_a_row > most_in_a_row {
                return Err(Exit::failed(anyhow!(
                    "more than {most_in_a_row} bad records in a row (see max-consecutive); the last: {what}"
                )));
            }
            self.first_bad.get_or_insert(what);
        }
        if next < applied.end {
            self.bad_in_a_row = 0;
        }
        Ok(())
    }
}

/// Empties `lines`. Returns whether anyone still reads them.
fn print(lines: &mut Vec<u8>) -> Result<bool, Exit> {
    let mut stdout = io::stdout().lock();
    let written = stdout.write_all(lines).and_then(|()| stdout.flush());
    lines.clear();
    match written {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        Err(error) => Err(Exit::failed(anyhow!("cannot write to stdout: {error}"))),
    }
}
