//! Passes a batch through every module of a pipeline, in order.

use std::{sync::Arc, time::Duration};

use wasmill_core::{
    batch::{
        Batch, Outputs,
        pacer::{CALL_TIME, records_in},
    },
    config::StageKind,
};

use super::{fault::ModuleFault, stage::Stage};

/// What the first module may spend before [`Chain::apply`] returns.
const FIRST_STAGE: Budget = Budget { time: CALL_TIME, weight: 4 << 20 };
/// A later module that stops early wastes the work of those before it, so it gets more room.
const LATER_STAGE: Budget = Budget { time: CALL_TIME.saturating_mul(4), weight: 8 << 20 };

/// One instance of each module. It may be given any partition's batch.
pub struct Chain {
    stages: Vec<Stage>,
    /// How many source records the later modules can be expected to get through.
    window: usize,
}

#[derive(Debug)]
pub struct Applied {
    /// `input[from..end]` is dealt with.
    pub end: usize,
    /// Its sources index the input.
    pub outputs: Outputs,
    /// In increasing order. A source that any stage rejected has no outputs at all.
    pub rejections: Vec<Rejection>,
}

/// A bad record. The texts are short and hold no control codes.
#[derive(Clone, Debug)]
pub struct Rejection {
    pub source: usize,
    pub module: Arc<str>,
    pub stage: StageKind,
    /// One line.
    pub message: String,
    /// Every line is indented.
    pub stack_trace: Option<String>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Budget {
    pub time: Duration,
    pub weight: usize,
}

impl Chain {
    pub(super) fn new(stages: Vec<Stage>) -> Self {
        Self { stages, window: usize::MAX }
    }

    /// Instantiates the modules and calls their `init` now, so that a launch fails early.
    pub async fn start(&mut self) -> Result<(), ModuleFault> {
        for stage in &mut self.stages {
            stage.start().await?;
        }
        Ok(())
    }

    /// Deals with a front of `input[from..]`: one record at least, if there is one. It stops early
    /// at a few MiB of outputs or after about 100 ms, so that memory stays bounded and commits and
    /// shutdown go on under a slow module. It is safe to cancel.
    pub async fn apply(&mut self, input: &Batch, from: usize) -> Result<Applied, ModuleFault> {
        let mut range = from..input.len().min(from.saturating_add(self.window));
        if from > 0 || !self.stages.is_empty() {
            range = input.records.front_within(range, FIRST_STAGE.weight);
        }
        let outputs = Outputs::unchanged(&input.records, range.clone());
        let mut applied = Applied { end: range.end, outputs, rejections: Vec::new() };
        let mut window = usize::MAX;
        for (position, stage) in self.stages.iter_mut().enumerate() {
            let budget = if position == 0 { FIRST_STAGE } else { LATER_STAGE };
            let spent;
            (applied, spent) = stage.run(input, applied, budget).await?;
            if position > 0 {
                window = window.min(spent.records_within(FIRST_STAGE, applied.end - from));
            }
        }
        self.window = window;
        Ok(applied)
    }
}

impl Rejection {
    pub(super) fn weight(&self) -> usize {
        size_of::<Self>() + self.message.len() + self.stack_trace.as_ref().map_or(0, String::len)
    }
}

impl Budget {
    pub fn exceeds(self, other: Self) -> bool {
        self.time >= other.time || self.weight >= other.weight
    }

    /// How many records fit in `budget`, if this was spent on `records`; one at least.
    fn records_within(self, budget: Self, records: usize) -> usize {
        let by_weight = (budget.weight * records).checked_div(self.weight).unwrap_or(usize::MAX);
        records_in(budget.time, records, self.time).min(by_weight).max(1)
    }
}
