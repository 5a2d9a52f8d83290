//! One module of a chain: offers it records, checks its answers and finds whom to blame.

use std::{sync::Arc, time::Duration};

use wasmill_core::{
    batch::{
        Batch, Outputs,
        outcome::{Accepted, Bounds, Refusal},
        pacer::{Failure, Offer, Pacer, Verdict},
    },
    config::Route,
};

use super::{
    chain::{Applied, Budget, Rejection},
    fault::{ModuleFault, Reason},
    instance::{CallError, Instance},
    limits,
    program::Module,
};

pub struct Stage {
    module: Arc<Module>,
    routes: Arc<[Route]>,
    /// Taken out for each call, so that one that fails or is cancelled leaves none.
    instance: Option<Instance>,
    pacer: Pacer,
}

enum Step {
    Accepted(Accepted),
    /// The first record offered is bad.
    Blamed(Reason),
    Retry,
}

impl Stage {
    pub fn new(module: Arc<Module>, routes: Arc<[Route]>) -> Self {
        Self { module, routes, instance: None, pacer: Pacer::default() }
    }

    pub async fn start(&mut self) -> Result<(), ModuleFault> {
        self.instance = Some(self.take_instance(false).await?);
        Ok(())
    }

    /// Passes what earlier stages made of `batch` through the module. Once the budget is spent it
    /// stops at the end of a source record, and drops the rest. Also returns what it spent.
    pub async fn run(
        &mut self,
        batch: &Batch,
        earlier: Applied,
        budget: Budget,
    ) -> Result<(Applied, Budget), ModuleFault> {
        let Applied { end, outputs: input, rejections: mut earlier_rejections } = earlier;
        let mut made = Applied { end, outputs: Outputs::default(), rejections: Vec::new() };
        let mut spent = Budget::default();
        let mut waiting = 0..input.len();
        self.pacer.begin();
        while !waiting.is_empty() {
            let most = limits::input_weight(self.module.limits);
            let offer = self.pacer.offer(input.records.front_within(waiting.clone(), most));
            let rejected_before = made.rejections.len();
            let (step, cost) = self.call(batch, &input, offer).await?;
            match step {
                Step::Retry => continue,
                Step::Blamed(reason) => {
                    self.reject(&mut made, input.sources[waiting.start], reason)
                }
                Step::Accepted(Accepted { consumed, outputs, rejections }) => {
                    let first = input.sources[waiting.start];
                    waiting.start += consumed;
                    spent.weight += outputs.records.weight(0..outputs.len());
                    made.outputs.append(outputs);
                    // A source that was split may pass the limit only over several calls.
                    let weight = made.outputs.records.weight(made.outputs.of_source(first));
                    if weight > limits::output_weight(self.module.limits) {
                        self.reject(&mut made, first, Reason::too_much_output(self.module.limits));
                    }
                    for rejected in rejections {
                        let reason =
                            Reason::new(&rejected.message, rejected.stack_trace.as_deref());
                        self.reject(&mut made, rejected.source, reason);
                    }
                }
            }
            spent.time += cost;
            for rejection in &made.rejections[rejected_before..] {
                spent.weight += rejection.weight();
                waiting.start = waiting.start.max(input.of_source(rejection.source as u32).end);
            }
            if spent.exceeds(budget) {
                waiting.end = input.of_source(input.sources[waiting.start - 1]).end;
            }
        }

        let rejected: Vec<u32> = made.rejections.iter().map(|bad| bad.source as u32).collect();
        made.outputs.remove_sources(&rejected);
        if let Some(&next) = input.sources.get(waiting.end) {
            made.end = next as usize;
        }
        earlier_rejections.retain(|rejection| rejection.source < made.end);
        made.rejections.append(&mut earlier_rejections);
        made.rejections.sort_by_key(|rejection| rejection.source);
        Ok((made, spent))
    }

    async fn call(
        &mut self,
        batch: &Batch,
        input: &Outputs,
        Offer { records, stride, needs_fresh_instance }: Offer,
    ) -> Result<(Step, Duration), ModuleFault> {
        let mut instance = self.take_instance(needs_fresh_instance).await?;
        let on_fresh_instance = instance.is_fresh;
        let (answer, cost) =
            instance.apply(&self.module, (batch, input), records.clone(), stride).await;
        let (reason, checkpoint) = match answer {
            Err(CallError::Fault(fault)) => return Err(fault),
            Err(CallError::Trap { reason, checkpoint }) => (reason, checkpoint),
            Ok(outcome) => match outcome.accept(input, records.clone(), self.bounds()) {
                Ok(accepted) => {
                    self.pacer.handle_success(records.len(), accepted.consumed, cost);
                    self.instance = Some(instance);
                    return Ok((Step::Accepted(accepted), cost));
                }
                Err(Refusal::TooLarge) => (Reason::too_much_output(self.module.limits), None),
                Err(refusal) => {
                    (Reason::new(&format!("gave a wrong outcome: {refusal}"), None), None)
                }
            },
        };
        let cost = cost + instance.cost;
        drop(instance);
        // A search among short-lived instances might never meet a tick of the clock.
        tokio::task::yield_now().await;
        let failure = Failure { offered: records, checkpoint, on_fresh_instance, cost };
        Ok(match self.pacer.handle_failure(failure) {
            Verdict::Blame => (Step::Blamed(reason), cost),
            Verdict::Retry => (Step::Retry, cost),
        })
    }

    async fn take_instance(&mut self, must_be_fresh: bool) -> Result<Instance, ModuleFault> {
        if let Some(instance) = self.instance.take().filter(|old| old.is_fresh || !must_be_fresh) {
            return Ok(instance);
        }
        Box::pin(Instance::start(&self.module, &self.routes)).await
    }

    fn bounds(&self) -> Bounds {
        Bounds { routes: self.routes.len(), weight: limits::output_weight(self.module.limits) }
    }

    /// Only the first reason for a source is kept.
    fn reject(&self, made: &mut Applied, source: u32, Reason { message, stack_trace }: Reason) {
        let source = source as usize;
        if made.rejections.last().is_none_or(|last| last.source != source) {
            let (module, stage) = (self.module.info.name.clone(), self.module.kind);
            made.rejections.push(Rejection { source, module, stage, message, stack_trace });
        }
    }
}
