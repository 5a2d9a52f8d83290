//! From what a tenant uploaded to the very pipeline that `run` would drive.

use std::{collections::BTreeMap, sync::Arc, time::Instant};

use bytes::Bytes;
use tracing::Instrument;
use wasmill_core::{
    config::{self, FilePositions, Flags, Needs, Topics, Upload},
    position::Purpose,
};

use super::{
    Error, Node, Result,
    api::Range,
    quotas::Claims,
    store::{Secret, State, Tenant, Version},
};
use crate::{
    pipeline::{Context, Setup, Survey, Tenancy},
    sandbox::Program,
};

/// What a pipeline depends on beside its own files.
#[derive(Clone)]
pub struct Terms {
    pub tenant: Arc<Tenant>,
    pub secrets: BTreeMap<String, Arc<Secret>>,
    pub workers: usize,
}

impl Terms {
    pub fn of<'a>(
        node: &Node,
        state: &State,
        tenant: &Arc<Tenant>,
        secrets: impl IntoIterator<Item = &'a String>,
    ) -> Self {
        let workers =
            Claims::of(state, &tenant.name).workers(&tenant.quotas, node.sandbox.workers());
        Self {
            tenant: tenant.clone(),
            secrets: state.secrets_named(&tenant.name, secrets),
            workers,
        }
    }

    pub fn has_grants_of(&self, other: &Self) -> bool {
        (&self.tenant.read, &self.tenant.write) == (&other.tenant.read, &other.tenant.write)
    }
}

/// Quotas and tokens change with no restart.
impl PartialEq for Terms {
    fn eq(&self, other: &Self) -> bool {
        self.has_grants_of(other)
            && (&self.secrets, self.workers) == (&other.secrets, other.workers)
    }
}

/// A pipeline's files as they were uploaded.
pub struct Files {
    pub text: String,
    pub named: BTreeMap<String, Bytes>,
    pub create_topics: bool,
}

impl Files {
    /// Keeps the files that the text needs, found by their paths or else by their bare names.
    pub fn choose(
        needs: &Needs,
        given: &BTreeMap<String, Bytes>,
    ) -> Result<BTreeMap<String, Bytes>> {
        let bare = |path: &'_ str| path.rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
        let find = |path: &String| {
            let name = bare(path);
            let is_clear = needs.files.iter().filter(|other| bare(other) == name).count() == 1;
            match given.get(path).or_else(|| given.get(&name).filter(|_| is_clear)) {
                Some(bytes) => Ok((path.clone(), bytes.clone())),
                None => Err(Error::invalid(format_args!(
                    "the pipeline names the file {path:?}, which was not uploaded with it"
                ))),
            }
        };
        needs.files.iter().map(find).collect()
    }
}

pub struct Bundle<'a> {
    node: &'a Node,
    terms: Terms,
    upload: Upload,
    create_topics: bool,
}

impl<'a> Bundle<'a> {
    pub fn new(node: &'a Node, terms: Terms, name: &str, files: Files) -> Result<Self> {
        let tenant = &terms.tenant;
        let open = |(name, secret): (&String, &Arc<Secret>)| match node
            .cipher
            .as_ref()
            .and_then(|it| it.open(&tenant.name, name, &secret.sealed))
        {
            Some(value) => Ok((name.clone(), value)),
            None => Err(Error::unavailable(format_args!(
                "secret {name} cannot be decrypted: node {} has another WASMILL_SECRET_KEY than \
                     it was set under. Set it again, or tell the operator",
                node.name
            ))),
        };
        let upload = Upload {
            tenant: tenant.name.clone(),
            name: name.into(),
            text: files.text,
            files: files.named,
            secrets: terms.secrets.iter().map(open).collect::<Result<_>>()?,
            readable: tenant.read.clone(),
        };
        Ok(Self { node, terms, upload, create_topics: files.create_topics })
    }

    pub async fn fetch(
        node: &'a Node,
        terms: Terms,
        name: &str,
        version: &Version,
    ) -> Result<Self> {
        let text = String::from_utf8_lossy(&node.store.file(&version.text).await?).into_owned();
        let mut named = BTreeMap::new();
        for (path, blob) in &version.files {
            named.insert(path.clone(), node.store.file(blob).await?);
        }
        Self::new(node, terms, name, Files { text, named, create_topics: version.create_topics })
    }

    /// Grants are checked here on the topics that the file names, and by the pipeline on the rest.
    pub fn config(&self, flags: &Flags, positions: FilePositions) -> Result<config::Pipeline> {
        let config = self.node.options.host.pipeline(&self.upload, flags, positions)?;
        let Tenant { read, write, .. } = &*self.terms.tenant;
        let inputs = match &config.source.topics {
            Topics::Named(names) => names.as_slice(),
            Topics::Pattern { .. } => &[],
        };
        inputs.iter().try_for_each(|name| read.check("read", name)).map_err(Error::forbidden)?;
        let routes = config.sink.routes.iter().map(|route| &route.topic);
        for output in routes.chain([&config.errors.topic]).flatten() {
            let fixed = output.is_fixed().then(|| output.0.clone());
            let mut names = fixed.into_iter().chain(inputs.iter().map(|it| output.for_source(it)));
            names.try_for_each(|name| write.check("write", &name)).map_err(Error::forbidden)?;
        }
        Ok(config)
    }

    pub fn live_config(&self) -> Result<config::Pipeline> {
        self.config(&Flags::default(), FilePositions::StartOnly)
    }

    pub async fn program(&self, config: &config::Pipeline) -> Result<Program> {
        let (node, tenant) = (self.node, &self.terms.tenant);
        let (compiling, registry) =
            (node.accounts.compiling(&tenant.name), node.accounts.registry(tenant));
        let (sandbox, files) = (node.sandbox.clone(), self.upload.files.clone());
        let (stages, limits) = (config.stages.clone(), config.limits);
        let turn = compiling.turn.clone().lock_owned().await;
        // A compiler cannot be cancelled, so it keeps the turn even if nobody waits for it any more.
        let loading = async move {
            let (_turn, began) = (turn, Instant::now());
            let program = sandbox.load_uploaded(&stages, limits, registry, files).await;
            compiling.time.spend(began.elapsed().as_secs_f64());
            program
        };
        Ok(tokio::spawn(loading.in_current_span()).await.map_err(Error::unavailable)??)
    }

    /// Has the modules take their settings.
    pub async fn try_modules(&self, config: &config::Pipeline, program: &Program) -> Result<()> {
        let (mut chain, account) =
            (program.chain(&config.sink.routes), self.node.accounts.of(&self.terms.tenant));
        account.share.run(async move { chain.start().await }).await.map_err(Error::invalid)
    }

    pub fn context(&self, setup: Setup) -> Result<Arc<Context>> {
        let (node, tenant) = (self.node, &self.terms.tenant);
        let tenancy = Tenancy {
            dialer: node.dialer.clone(),
            account: node.accounts.of(tenant),
            readable: tenant.read.clone(),
            writable: tenant.write.clone(),
            workers: self.terms.workers,
            printed: Arc::default(),
        };
        Ok(Context::new(Setup {
            tenancy: Some(tenancy),
            create_topics: setup.create_topics || self.create_topics,
            shutdown_timeout: node.options.shutdown_timeout,
            ..setup
        })?)
    }

    /// The pipeline itself or, given a range, a replay of it.
    pub async fn setup(&self, range: Option<&Range>, dry_run: bool) -> Result<(Setup, Program)> {
        let Some(range) = range else {
            let config = self.live_config()?;
            let program = self.program(&config).await?;
            return Ok((Setup::new(config, Purpose::Run), program));
        };
        let Range { start, stop, timezone, to, dead_letters } = range.clone();
        if start.is_some() == dead_letters || dead_letters && stop.is_some() {
            return Err(Error::invalid(
                "say what to replay: either a start, such as '2h ago' or orders:0:1000, or the dead letters",
            ));
        }
        let stop = stop.or(Some("latest".into()));
        let flags = Flags { start, stop, timezone, to, ..Flags::default() };
        let config = self.config(&flags, FilePositions::Neither)?;
        let program = self.program(&config).await?;
        Ok((Setup::replay(config, &program, dead_letters, dry_run)?, program))
    }

    pub async fn survey(&self, setup: Setup) -> Result<Survey> {
        Ok(Survey::take(&self.context(setup)?).await?)
    }
}
