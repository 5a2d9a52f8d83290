//! `wasmill test`: run modules over a file, with no broker.

mod expectation;
mod input;
mod trial;

use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail, ensure};
use wasmill_core::{
    batch::text::Format,
    config::{self, Environment, Flags, OnError, SchemaRegistry, StageKind},
};

use self::{expectation::Expectation, input::Input, trial::Trial};
use super::{
    exit::{Exit, Outcome},
    format::PrintedAs,
};
use crate::{
    registry::Registry,
    sandbox::{ModuleFile, Sandbox},
};

const PIPELINE: &str = "pipeline.toml";

#[derive(clap::Args)]
pub struct Args {
    /// Modules in order, or a pipeline file, or both [default: pipeline.toml, with the input.jsonl,
    /// expected.jsonl and schemas folder beside it]
    #[arg(value_name = "MODULE")]
    files: Vec<PathBuf>,
    /// Records as `run` prints them, one JSON object a line; - is stdin
    #[arg(long, value_name = "FILE", conflicts_with = "values")]
    input: Option<PathBuf>,
    /// Bare values, one a line; - is stdin
    #[arg(long, value_name = "FILE")]
    values: Option<PathBuf>,
    /// The outputs to expect; a difference is shown and the exit status is 1
    #[arg(long, value_name = "FILE")]
    expect: Option<PathBuf>,
    /// Rewrite the expected outputs with what the modules give
    #[arg(long)]
    update: bool,
    /// What to print of each output: json or value
    #[arg(long, default_value = "json", ignore_case = true)]
    format: PrintedAs,
    /// The topic of records that name none [default: the pipeline's first, or "test"]
    #[arg(short, long)]
    topic: Option<String>,
    /// A setting for every module, or for one as NAME:KEY=VALUE (repeatable)
    #[arg(long = "set", value_name = "KEY=VALUE")]
    settings: Vec<String>,
    /// A folder that stands in for the registry, with files named ID.avsc or ID.proto
    #[arg(long, value_name = "DIR", conflicts_with = "schema_registry")]
    schemas: Option<PathBuf>,
    /// A real schema registry to ask instead [default: the pipeline's, if there is no folder]
    #[arg(long, value_name = "URL")]
    schema_registry: Option<String>,
    /// The most memory for one instance of a module [default: 128MiB]
    #[arg(long, value_name = "SIZE")]
    memory_limit: Option<String>,
    /// The longest that a module may spend on one record [default: 5s]
    #[arg(long, value_name = "DURATION")]
    timeout: Option<String>,
    /// Whether a bad record that is not expected fails the test: fail or skip [default: as the
    /// pipeline says, or fail]
    #[arg(long, value_name = "CHOICE")]
    on_error: Option<String>,
}

pub async fn run(args: Args) -> Outcome {
    let sandbox = Sandbox::new().map_err(Exit::failed)?;
    let (trial, input) = prepare(&args, &sandbox).await.map_err(Exit::usage)?;
    sandbox.share().run(trial.run(input)).await
}

async fn prepare(args: &Args, sandbox: &Sandbox) -> anyhow::Result<(Trial, Input)> {
    let (flags, environment) = (args.flags()?, Environment::of_this_process());
    let config::Chain { stages, routes, errors, limits } =
        config::Chain::load(&flags, &environment)?;
    let beside = |name| flags.file.as_ref().map(|pipeline| pipeline.with_file_name(name));

    let (path, format, expected) = match (&args.input, &args.values) {
        (Some(path), _) => (path.clone(), Format::Json, args.expect.clone()),
        (_, Some(path)) => (path.clone(), Format::Value, args.expect.clone()),
        _ => (
            beside("input.jsonl").context("give the records to try with --input or --values")?,
            Format::Json,
            args.expect.clone().or(beside("expected.jsonl")),
        ),
    };
    let topic = match &args.topic {
        Some(topic) => topic.clone(),
        None => config::Chain::first_topic(&flags, &environment).unwrap_or_else(|| "test".into()),
    };
    let tolerates_bad_records = errors.on_error != OnError::Fail;
    let expectation = match (expected, args.update) {
        (Some(expected), true) => Some(Expectation::rewrite(expected, &path)?),
        (Some(expected), false) => Some(Expectation::check(expected, tolerates_bad_records)?),
        (None, true) => bail!("--update needs a file to rewrite: name it with --expect"),
        (None, false) => None,
    };
    let input = Input::open(&path, format, topic)?;

    let folder = args.schemas.clone().or(beside("schemas").filter(|folder| folder.is_dir()));
    let registry = match folder.filter(|_| args.schema_registry.is_none()) {
        Some(folder) => Some(Registry::from_folder(&folder)),
        None => SchemaRegistry::load(&flags, &environment)?.as_ref().map(Registry::connect),
    };
    let program = sandbox.load_with(&stages, limits, registry.transpose()?).await?;
    let format = args.format.into();
    Ok((Trial { program, routes, errors, format, expectation }, input))
}

impl Args {
    fn flags(&self) -> anyhow::Result<Flags> {
        let mut flags = Flags {
            settings: self.settings.clone(),
            schema_registry: self.schema_registry.clone(),
            memory_limit: self.memory_limit.clone(),
            timeout: self.timeout.clone(),
            on_error: self.on_error.clone(),
            ..Flags::default()
        };
        if self.files.is_empty() {
            ensure!(
                Path::new(PIPELINE).exists(),
                "there is no {PIPELINE} here: go to a module's folder, or name a module and its \
                 input, as in `wasmill test MODULE --input FILE`"
            );
            flags.file = Some(PIPELINE.into());
        }
        for path in &self.files {
            let is_first_module = flags.deserializer.is_none() && flags.transforms.is_empty();
            let text = || path.to_str().map(str::to_owned).ok_or(anyhow!("{path:?} is not UTF-8"));
            if let Some(pipeline) = as_pipeline(path) {
                ensure!(flags.file.replace(pipeline).is_none(), "give one pipeline file at most");
            } else if ModuleFile::read(path)?.interfaces[0].kind == StageKind::Deserializer {
                ensure!(is_first_module, "{} is a deserializer, which must come first", text()?);
                flags.deserializer = Some(text()?);
            } else {
                flags.transforms.push(text()?);
            }
        }
        Ok(flags)
    }
}

/// A module's folder stands for its pipeline file.
fn as_pipeline(path: &Path) -> Option<PathBuf> {
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) {
        return Some(path.into());
    }
    Some(path.join(PIPELINE)).filter(|pipeline| pipeline.exists())
}
