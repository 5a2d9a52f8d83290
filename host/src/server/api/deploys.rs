//! New versions and old ones. Each is checked as a launch would check it before anything is stored.

use std::{collections::BTreeMap, path::Path};

use base64::{Engine, prelude::BASE64_STANDARD};
use bytes::Bytes;
use wasmill_core::{
    config::{self, Delivery, Needs, Topics},
    position::Purpose,
};

use super::{
    caller::{Caller, Given, Named, off_thread},
    *,
};
use crate::{
    pipeline::Setup,
    sandbox::one_line,
    server::{
        bundle::{Bundle, Files, Terms},
        keys,
        store::{Blob, Change, Name, Pipeline, State, Version},
        topics::SLOTS,
    },
};

/// A pipeline has buffers, however small its modules are.
const LEAST_MEMORY: u64 = 32 << 20;
const MAX_FILES: usize = 64;
const MAX_PATH_BYTES: usize = 512;
/// Of a version's topics as the status shows them.
const SHOWN_CHARS: usize = 1000;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(deploy)).routes(routes!(rollback))
}

/// Check a pipeline, and make it the current version of its name
#[utoipa::path(post, path = "/pipelines", request_body = Deploy, responses((status = OK, body = Summary)))]
async fn deploy(caller: Caller, Given(request): Given<Deploy>) -> Reply<Summary> {
    let (node, tenant) = (&*caller.node, caller.tenant()?);
    let Deploy { instances, create_topics, .. } = request;
    if instances.is_some_and(|count| !(1..=SLOTS as u32).contains(&count)) {
        return Err(Error::invalid(format_args!("instances must be from 1 to {SLOTS}")));
    }
    if node.accounts.compiling(&tenant.name).time.closed_until().is_some() {
        let cause = "this tenant's modules have kept the compiler busy for long; try again in a few minutes";
        return Err(Error::new(StatusCode::TOO_MANY_REQUESTS, cause));
    }
    let from = node.store.end_of_files().await?;
    let Unpacked { name, needs, files, text, blobs, uploads } =
        off_thread(move || unpack(request, from)).await?;
    let terms = Terms::of(node, &caller.state, tenant, &needs.secrets);
    let (bundle, name) = (Bundle::new(node, terms, &name, files)?, (tenant.name.clone(), name));
    let config = bundle.live_config()?;
    let version = Version {
        info: describe(&config, &blobs),
        text,
        files: blobs,
        secrets: needs.secrets,
        group: config.source.group.clone().unwrap_or_default(),
        memory: LEAST_MEMORY.max(config.limits.memory_bytes * config.stages.len() as u64),
        create_topics,
    };
    let add = |state: &mut State| {
        state.keeping_rules(&name, |it| add(it, &name, version.clone(), instances))
    };
    add(&mut State::clone(&caller.state))?;
    try_out(&bundle, config).await?;
    let change = Change { uploads, ..caller.change(&tenant.name, "deploy") };
    node.summary(&*node.store.write(change, add).await?, &name)
}

/// Check an earlier version, and make it the current one
#[utoipa::path(post, path = "/pipelines/{name}/rollback", request_body = Rollback, responses((status = OK, body = Summary)))]
async fn rollback(named: Named, Given(Rollback { to }): Given<Rollback>) -> Reply<Summary> {
    let numbers = Vec::from_iter(named.pipeline.versions.iter().map(|it| it.info.version));
    let earlier = numbers.iter().copied().rfind(|&number| number < named.pipeline.current);
    let missing = || {
        let wanted = to.map_or("earlier version".into(), |to| format!("version {to}"));
        Error::conflict(format_args!("there is no {wanted} to go back to; kept are {numbers:?}"))
    };
    let number = to.or(earlier).ok_or_else(missing)?;
    let bundle = named.bundle(named.pipeline.version(number).ok_or_else(missing)?).await?;
    try_out(&bundle, bundle.live_config()?).await?;
    let state = named.edit("rollback", |pipeline| {
        pipeline.version(number).ok_or_else(missing)?;
        pipeline.current = number;
        Ok(format!(", to version {number}"))
    });
    named.caller.node.summary(&*state.await?, &named.name)
}

async fn try_out(bundle: &Bundle<'_>, config: config::Pipeline) -> Result<()> {
    bundle.try_modules(&config, &bundle.program(&config).await?).await?;
    bundle.survey(Setup::new(config, Purpose::Run)).await.map(drop)
}

struct Unpacked {
    name: String,
    needs: Needs,
    files: Files,
    text: Blob,
    /// By path.
    blobs: BTreeMap<String, Blob>,
    /// By id.
    uploads: BTreeMap<String, Bytes>,
}

fn unpack(
    Deploy { pipeline, files, name, create_topics, .. }: Deploy,
    from: i64,
) -> Result<Unpacked> {
    let needs = Needs::of(&pipeline)?;
    let unnamed = || Error::invalid("the pipeline needs a name: give name in its file, or --name");
    let name = name.or(needs.name.clone()).ok_or_else(unnamed)?;
    check_name("a pipeline", &name)?;
    if needs.files.len() > MAX_FILES || needs.files.iter().any(|path| path.len() > MAX_PATH_BYTES) {
        return Err(Error::invalid(format_args!(
            "a pipeline may name at most {MAX_FILES} files, by paths of at most {MAX_PATH_BYTES} bytes"
        )));
    }
    let decode = |(path, text): (String, String)| match BASE64_STANDARD.decode(text) {
        Ok(bytes) => Ok((path, Bytes::from(bytes))),
        Err(_) => {
            Err(Error::invalid(format_args!("the file {:?} is not in Base64", one_line(&path))))
        }
    };
    let named = Files::choose(&needs, &files.into_iter().map(decode).collect::<Result<_>>()?)?;
    let mut uploads = BTreeMap::new();
    let mut blob = |bytes: Bytes| {
        let blob = Blob::new(&bytes, from);
        uploads.insert(blob.id.clone(), bytes);
        blob
    };
    let text = blob(pipeline.clone().into());
    let blobs = named.iter().map(|(path, bytes)| (path.clone(), blob(bytes.clone()))).collect();
    let files = Files { text: pipeline, named, create_topics };
    Ok(Unpacked { name, needs, files, text, blobs, uploads })
}

fn describe(config: &config::Pipeline, blobs: &BTreeMap<String, Blob>) -> VersionInfo {
    let module = |path: &Path| {
        let Blob { sha256, size, .. } = blobs.get(&*path.to_string_lossy())?.clone();
        Some(ModuleInfo { name: one_line(&path.file_name()?.to_string_lossy()), sha256, size })
    };
    let source = match &config.source.topics {
        Topics::Named(names) => names.join(", "),
        Topics::Pattern { text, .. } => format!("/{text}/"),
    };
    let delivery = match config.sink.delivery {
        Delivery::AtLeastOnce => "at-least-once",
        Delivery::ExactlyOnce => "exactly-once",
    };
    VersionInfo {
        version: 0,
        deployed_at: Time::now(),
        source: one_line(&format!("{source:.SHOWN_CHARS$}")),
        sink: config.sink.routes[0].topic.clone().map(|topic| topic.0).unwrap_or_default(),
        dead_letter_topic: config.errors.topic.clone().map(|topic| topic.0),
        delivery: delivery.into(),
        modules: config.stages.iter().filter_map(|stage| module(&stage.module)).collect(),
    }
}

fn add(
    state: &mut State,
    name: &Name,
    mut version: Version,
    instances: Option<u32>,
) -> Result<String> {
    let pipeline = state.pipelines.entry(name.clone()).or_insert_with(|| {
        let (id, versions, replays) = (keys::new_id(), Vec::new(), Vec::new());
        Arc::new(Pipeline {
            id,
            paused: false,
            instances: 1,
            launch: 0,
            current: 0,
            versions,
            replays,
        })
    });
    let pipeline = Arc::make_mut(pipeline);
    for blob in version.files.values_mut().chain([&mut version.text]) {
        if let Some(stored) = pipeline.blobs().find(|stored| stored.sha256 == blob.sha256) {
            *blob = stored.clone();
        }
    }
    version.info.version = pipeline.versions.last().map_or(0, |last| last.info.version) + 1;
    pipeline.current = version.info.version;
    pipeline.instances = instances.unwrap_or(pipeline.instances);
    let modules = version.info.modules.iter().map(|it| format!(", {} {:.12}", it.name, it.sha256));
    let detail =
        format!("pipeline {}, version {}{}", name.1, pipeline.current, String::from_iter(modules));
    pipeline.versions.push(version);
    pipeline.trim();
    Ok(detail)
}
