//! A pipeline's modules, compiled, linked and ready to be instantiated.

use std::{
    collections::BTreeMap,
    path::Path,
    sync::{
        Arc, Mutex, Weak,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use secrecy::SecretString;
use wasmill_core::config::{self, Limits, Route, StageKind};
use wasmtime::{
    Engine,
    component::{
        ComponentExportIndex, ComponentNamedList, InstancePre, Lift, Linker, Lower,
        types::ComponentItem,
    },
};

use super::{
    abi,
    cache::Cache,
    chain::Chain,
    clock::Clock,
    console::Allowance,
    fault::{ModuleFault, one_line},
    file::{LoadError, ModuleFile, Problem},
    imports::{self, State},
    stage::Stage,
};
use crate::registry::Registry;

/// Cheap to clone.
#[derive(Clone, Default)]
pub struct Program {
    modules: Arc<[Arc<Module>]>,
    infos: Arc<[ModuleInfo]>,
}

#[derive(Clone, Debug)]
pub struct ModuleInfo {
    /// The file's name.
    pub name: Arc<str>,
    pub sha256: [u8; 32],
    usage: Arc<Usage>,
}

#[derive(Debug, Default)]
struct Usage {
    busy_nanos: AtomicU64,
    peak_memory_bytes: AtomicU64,
}

/// All that the instances of one stage have in common.
pub(super) struct Module {
    pub info: ModuleInfo,
    pub kind: StageKind,
    pub code: Arc<InstancePre<State>>,
    pub init: ComponentExportIndex,
    pub apply: ComponentExportIndex,
    pub core_instances: usize,
    pub settings: BTreeMap<String, SecretString>,
    pub limits: Limits,
    pub log: Arc<Allowance>,
    pub registry: Option<Registry>,
    pub clock: Clock,
}

impl Program {
    /// Instances are made when they are first needed. Entry 0 of `routes` is the sink.
    pub fn chain(&self, routes: &[Route]) -> Chain {
        let routes: Arc<[Route]> = routes.into();
        let stage = |module: &Arc<Module>| Stage::new(module.clone(), routes.clone());
        Chain::new(self.modules.iter().map(stage).collect())
    }

    pub fn modules(&self) -> &[ModuleInfo] {
        &self.infos
    }
}

impl ModuleInfo {
    /// The time that all its instances have spent computing and sleeping.
    pub fn busy(&self) -> Duration {
        Duration::from_nanos(self.usage.busy_nanos.load(Relaxed))
    }

    /// The most that one instance has held, as the memory limit counts it.
    pub fn peak_memory_bytes(&self) -> u64 {
        self.usage.peak_memory_bytes.load(Relaxed)
    }

    pub(super) fn note_call(&self, time: Duration, memory_bytes: u64) {
        self.usage.busy_nanos.fetch_add(time.as_nanos() as u64, Relaxed);
        self.usage.peak_memory_bytes.fetch_max(memory_bytes, Relaxed);
    }
}

impl Module {
    pub fn fault(&self, problem: String) -> ModuleFault {
        ModuleFault { module: self.info.name.clone(), problem }
    }
}

pub(super) struct Loader {
    linker: Linker<State>,
    cache: Cache,
    clock: Clock,
    /// Pipelines with the same module share its code. By the file's hash.
    in_use: Mutex<BTreeMap<[u8; 32], Weak<InstancePre<State>>>>,
}

impl Loader {
    pub fn new(engine: Engine, clock: Clock) -> wasmtime::Result<Self> {
        Ok(Self {
            linker: imports::linker(&engine)?,
            cache: Cache::open(engine),
            clock,
            in_use: Mutex::default(),
        })
    }

    /// Blocks, for as long as the compiler takes.
    pub fn load(
        &self,
        stages: &[config::Stage],
        limits: Limits,
        registry: Option<Registry>,
        read: impl Fn(&Path) -> Result<ModuleFile, LoadError>,
    ) -> Result<Program, LoadError> {
        // A wrong file is reported before any time goes into compiling the others.
        let read = |stage: &config::Stage| {
            let file = read(&stage.module)?;
            file.export(stage.kind).map_err(|problem| problem.at(&stage.module))?;
            Ok(file)
        };
        let files = stages.iter().map(read).collect::<Result<Vec<_>, LoadError>>()?;
        let link = |(stage, file): (&config::Stage, ModuleFile)| {
            let module = self.link(stage, &file, limits, registry.clone());
            module.map(Arc::new).map_err(|problem| problem.at(&stage.module))
        };
        let modules: Arc<[_]> = stages.iter().zip(files).map(link).collect::<Result<_, _>>()?;
        Ok(Program { infos: modules.iter().map(|module| module.info.clone()).collect(), modules })
    }

    fn code(&self, file: &ModuleFile) -> Result<Arc<InstancePre<State>>, Problem> {
        let in_use = || self.in_use.lock().expect("nothing panics under the lock");
        if let Some(code) = in_use().get(&file.sha256).and_then(Weak::upgrade) {
            return Ok(code);
        }
        let code = self.linker.instantiate_pre(&self.cache.compiled(file)?);
        let code =
            Arc::new(code.map_err(|error| Problem::Imports(one_line(&format!("{error:#}"))))?);
        let mut in_use = in_use();
        in_use.retain(|_, code| code.strong_count() > 0);
        in_use.insert(file.sha256, Arc::downgrade(&code));
        Ok(code)
    }

    fn link(
        &self,
        stage: &config::Stage,
        file: &ModuleFile,
        limits: Limits,
        registry: Option<Registry>,
    ) -> Result<Module, Problem> {
        let code = self.code(file)?;
        let interface = file.export(stage.kind)?;
        Ok(Module {
            info: ModuleInfo {
                name: file.name.clone(),
                sha256: file.sha256,
                usage: Arc::default(),
            },
            kind: stage.kind,
            init: function::<abi::InitParams, abi::InitResults>(&code, interface, "init")?,
            apply: function::<abi::ApplyParams, abi::ApplyResults>(&code, interface, "apply")?,
            code,
            core_instances: file.most_core_instances(),
            settings: stage.settings.clone(),
            limits,
            log: Arc::new(Allowance::new(file.name.clone())),
            registry,
            clock: self.clock.clone(),
        })
    }
}

fn function<Params: ComponentNamedList + Lower, Results: ComponentNamedList + Lift>(
    code: &InstancePre<State>,
    interface: &str,
    name: &'static str,
) -> Result<ComponentExportIndex, Problem> {
    let component = code.component();
    let interface = component.get_export_index(None, interface);
    match interface.and_then(|interface| component.get_export(Some(&interface), name)) {
        Some((ComponentItem::ComponentFunc(function), index)) => function
            .typecheck::<Params, Results>(&code.instance_type())
            .map(|()| index)
            .map_err(|error| Problem::Signature(name, one_line(&format!("{error:#}")))),
        _ => Err(Problem::Signature(name, "there is no such function".into())),
    }
}
