//! Runs modules. The only code that knows wasmtime.
//!
//! [`Sandbox::load`] turns files into a [`Program`]: `file` says what each is, `compiler` makes
//! native code in a child process and `cache` keeps it. A [`Chain`] passes a batch through one
//! `stage` for each module, which calls an `instance` under the `limits` and settles blame.
//! All of it runs on the `pool`, in the time slices that the `clock` cuts and the `meter` counts.

mod abi;
mod cache;
mod chain;
mod clock;
pub mod compiler;
mod console;
mod fault;
mod file;
mod imports;
mod instance;
mod limits;
mod meter;
mod pool;
mod program;
mod stage;
mod throttle;

use std::{
    collections::BTreeMap,
    num::NonZeroUsize,
    path::Path,
    sync::{Arc, OnceLock},
    time::Instant,
};

use bytes::Bytes;
pub use chain::{Applied, Chain, Rejection};
pub use fault::{ModuleFault, one_line};
pub use file::{LoadError, ModuleFile, kind_name};
pub use limits::size;
pub use pool::Share;
pub use program::{ModuleInfo, Program};
pub use throttle::Throttle;
use wasmill_core::config;

use self::{clock::Clock, pool::Pool, program::Loader};
use crate::registry::Registry;

/// The engine, its cache of compiled code and the one CPU pool that all pipelines share.
/// Make one for each process: its threads last as long as the process does.
#[derive(Clone)]
pub struct Sandbox {
    pool: Arc<Pool>,
    /// Started by the first module, so that a pipeline with none pays nothing for it.
    loader: Arc<OnceLock<Result<Loader, String>>>,
}

impl Sandbox {
    pub fn new() -> anyhow::Result<Self> {
        let workers = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        Ok(Self { pool: Pool::start(workers)?, loader: Arc::default() })
    }

    pub fn workers(&self) -> usize {
        self.pool.workers()
    }

    /// One fair share of the pool.
    pub fn share(&self) -> Share {
        self.pool.share()
    }

    /// Reads, checks and compiles the stages. With none, records pass through.
    pub async fn load(
        &self,
        stages: &[config::Stage],
        limits: config::Limits,
        registry: Option<&config::SchemaRegistry>,
    ) -> Result<Program, LoadError> {
        let registry = registry.map(Registry::connect).transpose().map_err(LoadError::Registry)?;
        self.load_with(stages, limits, registry).await
    }

    /// As [`load`](Self::load), with a registry that is already open.
    pub async fn load_with(
        &self,
        stages: &[config::Stage],
        limits: config::Limits,
        registry: Option<Registry>,
    ) -> Result<Program, LoadError> {
        self.load_from(stages, limits, registry, ModuleFile::read).await
    }

    /// As [`load_with`](Self::load_with), from files in memory. The disk is not looked at.
    pub async fn load_uploaded(
        &self,
        stages: &[config::Stage],
        limits: config::Limits,
        registry: Option<Registry>,
        files: BTreeMap<String, Bytes>,
    ) -> Result<Program, LoadError> {
        let read =
            move |path: &Path| ModuleFile::uploaded(path, files.get(&*path.to_string_lossy()));
        self.load_from(stages, limits, registry, read).await
    }

    async fn load_from(
        &self,
        stages: &[config::Stage],
        limits: config::Limits,
        registry: Option<Registry>,
        read: impl Fn(&Path) -> Result<ModuleFile, LoadError> + Send + 'static,
    ) -> Result<Program, LoadError> {
        if stages.is_empty() {
            return Ok(Program::default());
        }
        let (sandbox, stages) = (self.clone(), stages.to_vec());
        let span = tracing::Span::current();
        let loading = tokio::task::spawn_blocking(move || {
            let _entered = span.enter();
            let loader = sandbox.loader.get_or_init(|| sandbox.start_loader());
            loader
                .as_ref()
                .map_err(|cause| LoadError::Engine(cause.clone()))?
                .load(&stages, limits, registry, read)
        });
        loading.await.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
    }

    fn start_loader(&self) -> Result<Loader, String> {
        let engine = compiler::engine().map_err(|error| format!("{error:#}"))?;
        let (ticked, pool) = (engine.clone(), self.pool.clone());
        let on_tick = move || {
            ticked.increment_epoch();
            pool.replace_stuck_workers(Instant::now());
        };
        let clock = Clock::start(on_tick).map_err(|error| error.to_string())?;
        let interrupted = engine.clone();
        self.pool.preempt_with(move || interrupted.increment_epoch());
        Loader::new(engine, clock).map_err(|error| format!("{error:#}"))
    }
}
