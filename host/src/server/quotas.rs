//! The quotas that are kept by refusing a change. The other two are kept by throttling.

use super::{
    Error, Result,
    store::{Name, Pipeline, Quotas, State, Tenant, owned_by},
};
use crate::sandbox::size;

impl Default for Quotas {
    fn default() -> Self {
        Self { max_pipelines: 20, max_memory: 4 << 30, max_cpu: 2.0, max_bytes_per_sec: 1 << 30 }
    }
}

/// What a tenant's pipelines claim, whether they run or not.
#[derive(Clone, Copy, Default)]
pub struct Claims {
    pub pipelines: u32,
    /// With one copy of each module in each instance and replay.
    pub memory: u64,
}

impl State {
    /// Makes a change to one pipeline, unless that takes its tenant past a quota or into another
    /// pipeline's group.
    pub fn keeping_rules<T>(
        &mut self,
        name: &Name,
        change: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let (tenant, before) = (self.tenant(&name.0)?.clone(), Claims::of(self, &name.0));
        let result = change(self)?;
        Claims::of(self, &name.0).check_growth(before, &tenant)?;
        let group = &self.pipeline(name)?.current().group;
        let mut others = owned_by(&self.pipelines, &name.0).filter(|(other, _)| *other != name);
        match others.find(|(_, other)| other.current().group == *group) {
            None => Ok(result),
            Some(((_, other), _)) => Err(Error::conflict(format_args!(
                "pipeline {other} has the group {group}, and each would miss the records that the other reads"
            ))),
        }
    }
}

impl Claims {
    pub fn of(state: &State, tenant: &str) -> Self {
        state.pipelines_of(tenant).fold(Self::default(), |Self { pipelines, memory }, pipeline| {
            Self { pipelines: pipelines + 1, memory: memory + memory_of(pipeline) }
        })
    }

    /// A tenant whose quota was lowered may still make changes that claim no more.
    fn check_growth(self, before: Self, tenant: &Tenant) -> Result<()> {
        let Quotas { max_pipelines, max_memory, .. } = tenant.quotas;
        if self.pipelines > max_pipelines.max(before.pipelines) {
            return Err(Error::forbidden(format_args!(
                "this tenant's quota is {max_pipelines} pipelines. Delete one, or ask the operator \
                 to raise --max-pipelines"
            )));
        }
        if self.memory > max_memory.max(before.memory) {
            return Err(Error::forbidden(format_args!(
                "this tenant's modules could take {} of memory, and its quota is {}. Lower memory \
                 under [limits], or ask the operator to raise --max-memory",
                size(self.memory),
                size(max_memory)
            )));
        }
        Ok(())
    }

    /// How many copies of each module an instance may run: all of them stay within the quota.
    pub fn workers(self, quotas: &Quotas, cores: usize) -> usize {
        let by_memory = quotas.max_memory / self.memory.max(1);
        cores.min(quotas.max_cpu.ceil() as usize).min(by_memory as usize).max(1)
    }
}

fn memory_of(pipeline: &Pipeline) -> u64 {
    let replays = pipeline.running_replays().filter_map(|replay| pipeline.version(replay.version));
    pipeline.current().memory * u64::from(pipeline.instances)
        + replays.map(|version| version.memory).sum::<u64>()
}
