//! All that a module can call: the functions of `wit/`, and WASI with nothing granted.

use std::sync::Arc;

use tracing::Level;
use wasmill_core::config::Route;
use wasmtime::{
    Engine, ResourceLimiter,
    component::{HasSelf, Linker, ResourceTable},
};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use super::{
    abi::{Imports, host, log, schemas, types},
    console::{Console, Stream},
    fault::{Stop, one_line},
    limits,
    meter::Meter,
    program::Module,
};
use crate::registry::Lookup;

/// What the host keeps for one instance.
pub struct State {
    module: Arc<Module>,
    routes: Arc<[Route]>,
    wasi: WasiCtx,
    handles: ResourceTable,
    /// Of all memories and tables.
    pub memory_bytes: u64,
    pub meter: Arc<Meter>,
    pub console: Arc<Console>,
    pub call: Call,
}

#[derive(Default)]
pub struct Call {
    /// None during `init`.
    pub topic: Option<Arc<str>>,
    pub offered: usize,
    pub stride: usize,
    /// Since the last checkpoint.
    pub schema_fetches: u32,
    pub panic_message: Option<String>,
}

pub fn linker(engine: &Engine) -> wasmtime::Result<Linker<State>> {
    let mut linker = Linker::new(engine);
    wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
    Imports::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)?;
    Ok(linker)
}

impl State {
    pub fn new(module: Arc<Module>, routes: Arc<[Route]>) -> Self {
        let meter = Arc::<Meter>::default();
        let console = Console::new(module.log.clone(), meter.clone());
        let wasi = WasiCtx::builder()
            .stdout(console.pipe(Stream::Stdout))
            .stderr(console.pipe(Stream::Stderr))
            .max_random_size(limits::RANDOM_BYTES)
            .allow_tcp(false)
            .allow_udp(false)
            .allow_ip_name_lookup(false)
            .build();
        let mut handles = ResourceTable::new();
        handles.set_max_capacity(limits::HANDLES);
        Self {
            module,
            routes,
            wasi,
            handles,
            memory_bytes: 0,
            meter,
            console,
            call: Call::default(),
        }
    }

    /// Stops the module rather than refuse it. An interpreter would turn a refusal into an
    /// exception, and reject whichever record it held when a slow leak filled its memory.
    fn grow(
        &mut self,
        from: usize,
        to: usize,
        most: Option<usize>,
        unit: u64,
    ) -> wasmtime::Result<bool> {
        if most.is_some_and(|most| to > most) {
            return Ok(false);
        }
        let total = self.memory_bytes.saturating_add(((to - from) as u64).saturating_mul(unit));
        if total > self.module.limits.memory_bytes {
            return Err(Stop::Memory(self.module.limits.memory_bytes).into());
        }
        self.memory_bytes = total;
        Ok(true)
    }

    async fn schema(&mut self, lookup: Lookup) -> wasmtime::Result<Option<schemas::Schema>> {
        let Some(registry) = &self.module.registry else { return Ok(None) };
        let schema = match registry.cached(&lookup) {
            Some(known) => known,
            None if self.call.schema_fetches == limits::SCHEMA_FETCHES => {
                return Err(Stop::SchemaFetches.into());
            }
            None => {
                self.call.schema_fetches += 1;
                self.meter.pause_for(registry.fetch(&lookup)).await?
            }
        };
        Ok(schema.map(|schema| schemas::Schema {
            id: schema.id,
            format: schema.format.clone(),
            text: schema.text.clone(),
            references: (schema.references.iter().cloned())
                .map(|to| schemas::Reference {
                    name: to.name,
                    subject: to.subject,
                    version: to.version,
                })
                .collect(),
        }))
    }
}

/// Code with no loop or call of its own is never interrupted, and could pass the host one huge
/// text after another.
async fn yield_if_long(text: &str) {
    if text.len() > limits::MESSAGE_BYTES {
        tokio::task::yield_now().await;
    }
}

impl WasiView for State {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.handles }
    }
}

impl ResourceLimiter for State {
    fn memory_growing(
        &mut self,
        from: usize,
        to: usize,
        most: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.grow(from, to, most, 1)
    }

    fn table_growing(
        &mut self,
        from: usize,
        to: usize,
        most: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.grow(from, to, most, size_of::<usize>() as u64)
    }

    fn instances(&self) -> usize {
        self.module.core_instances
    }

    fn tables(&self) -> usize {
        limits::TABLES
    }

    fn memories(&self) -> usize {
        limits::MEMORIES
    }
}

impl types::Host for State {}

impl host::Host for State {
    fn routes(&mut self) -> Vec<host::Route> {
        let route = |route: &Route| host::Route {
            name: route.name.clone(),
            topic: route.topic.as_ref().map(|template| match &self.call.topic {
                Some(topic) => template.for_source(topic),
                None => template.0.clone(),
            }),
        };
        self.routes.iter().map(route).collect()
    }

    fn checkpoint(&mut self, next: u32) -> u32 {
        if (next as usize) < self.call.offered && self.meter.advance(next as usize) {
            self.call.schema_fetches = 0;
        }
        if next > 0 && self.meter.is_long() { 0 } else { self.call.stride.max(1) as u32 }
    }

    async fn panicking(&mut self, message: String) {
        self.call.panic_message = Some(one_line(&message));
        yield_if_long(&message).await;
    }
}

impl log::Host for State {
    fn enabled(&mut self, level: log::Level) -> bool {
        self.console.is_enabled(level.into())
    }

    async fn write(&mut self, level: log::Level, source: Option<u32>, message: String) {
        self.console.log(level.into(), source.map(|index| index as usize), &message);
        yield_if_long(&message).await;
    }
}

impl From<log::Level> for Level {
    fn from(level: log::Level) -> Self {
        match level {
            log::Level::Debug => Self::DEBUG,
            log::Level::Info => Self::INFO,
            log::Level::Warn => Self::WARN,
            log::Level::Error => Self::ERROR,
        }
    }
}

impl schemas::Host for State {
    fn configured(&mut self) -> bool {
        self.module.registry.is_some()
    }

    async fn by_id(&mut self, id: u32) -> wasmtime::Result<Option<schemas::Schema>> {
        self.schema(Lookup::Id(id)).await
    }

    async fn by_subject(
        &mut self,
        subject: String,
        version: Option<u32>,
    ) -> wasmtime::Result<Option<schemas::Schema>> {
        yield_if_long(&subject).await;
        self.schema(Lookup::Subject { subject, version }).await
    }
}
