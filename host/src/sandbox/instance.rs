//! One running copy of a module. Any failure spoils it.

use std::{ops::Range, sync::Arc, time::Duration};

use secrecy::ExposeSecret;
use wasmill_core::{
    batch::{Batch, Outputs, outcome::Outcome},
    config::Route,
};
use wasmtime::{Store, UpdateDeadline};

use super::{
    abi,
    console::Place,
    fault::{ModuleFault, Reason, Stop, one_line},
    imports::{Call, State},
    limits,
    program::Module,
};
use crate::registry::Refused;

pub struct Instance {
    store: Store<State>,
    apply: abi::Apply,
    /// It has been offered no record.
    pub is_fresh: bool,
    /// What it took to start.
    pub cost: Duration,
}

pub enum CallError {
    /// Perhaps one record's doing.
    Trap {
        reason: Reason,
        checkpoint: Option<usize>,
    },
    Fault(ModuleFault),
}

impl Instance {
    /// Instantiates the module and calls its `init`.
    pub async fn start(module: &Arc<Module>, routes: &Arc<[Route]>) -> Result<Self, ModuleFault> {
        let limit = limits::init_time(module.limits);
        let mut store =
            Store::new(module.code.engine(), State::new(module.clone(), routes.clone()));
        store.limiter(|state| state);
        store.set_hostcall_fuel(limits::output_weight(module.limits));
        store.set_max_component_handles(limits::HANDLES);
        store.set_epoch_deadline(1);
        let (meter, timeout) = (store.data().meter.clone(), module.limits.timeout);
        store.epoch_deadline_callback(move |store| match store.data() {
            state if !state.meter.is_overdue() => Ok(UpdateDeadline::Yield(1)),
            state if state.call.topic.is_some() => Err(Stop::Timeout(timeout).into()),
            _ => Err(Stop::Timeout(limit).into()),
        });

        let settings: Vec<_> =
            module.settings.iter().map(|(key, value)| (&**key, value.expose_secret())).collect();
        let starting = async {
            let instance = module.code.instantiate_async(&mut store).await?;
            let init = instance
                .get_typed_func::<abi::InitParams, abi::InitResults>(&mut store, &module.init)?;
            let apply = instance.get_typed_func(&mut store, module.apply)?;
            Ok(init.call_async(&mut store, (&settings,)).await?.0.map(|()| apply))
        };
        let (result, cost) = meter.run(&module.clock, limit, starting).await;
        match end_call(module, &mut store, result, cost, "could not start") {
            Ok(apply) => Ok(Self { store, apply, is_fresh: true, cost }),
            Err(CallError::Fault(fault)) => Err(fault),
            Err(CallError::Trap { reason: Reason { message, stack_trace }, .. }) => {
                let stack_trace = stack_trace.map(|trace| format!("\n{trace}")).unwrap_or_default();
                Err(module.fault(format!("could not start: {message}{stack_trace}")))
            }
        }
    }

    /// Offers `input[records]`, which earlier stages made of `batch`. Also returns the time spent.
    pub async fn apply(
        &mut self,
        module: &Module,
        (batch, input): (&Batch, &Outputs),
        records: Range<usize>,
        stride: usize,
    ) -> (Result<Outcome, CallError>, Duration) {
        self.is_fresh = false;
        let offsets: Arc<[i64]> =
            input.sources[records.clone()].iter().map(|&at| batch.offsets[at as usize]).collect();
        let state = self.store.data_mut();
        let topic = Some(batch.source.topic.clone());
        state.call = Call { topic, offered: records.len(), stride, ..Call::default() };
        let place = Place { source: batch.source.clone(), offsets: offsets.clone(), stride };
        state.console.begin_call(place);
        let meter = state.meter.clone();

        let params = (abi::Batch::new(batch, input, records, &offsets),);
        let call = async { Ok(self.apply.call_async(&mut self.store, params).await?.0) };
        let (result, cost) = meter.run(&module.clock, module.limits.timeout, call).await;
        (end_call(module, &mut self.store, result, cost, "failed").map(Outcome::from), cost)
    }
}

fn end_call<T>(
    module: &Module,
    store: &mut Store<State>,
    result: wasmtime::Result<Result<T, String>>,
    cost: Duration,
    failed: &str,
) -> Result<T, CallError> {
    let state = store.data_mut();
    module.info.note_call(cost, state.memory_bytes);
    let stderr = state.console.end_call();
    let fault = |cause: &str| CallError::Fault(module.fault(format!("{failed}: {cause}")));
    match result {
        Ok(answer) => answer.map_err(|message| fault(&one_line(&message))),
        Err(ref error) if let Some(refused) = error.downcast_ref::<Refused>() => {
            Err(fault(&one_line(&refused.to_string())))
        }
        Err(error) => {
            let last_words = state.call.panic_message.take().or(stderr);
            let reason = Reason::of_trap(&error, last_words.as_deref(), module.limits);
            Err(CallError::Trap { reason, checkpoint: state.meter.checkpoint() })
        }
    }
}
