//! `wasmill deploy`: upload a pipeline with its modules.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use wasmill_core::config::Needs;

use super::lifecycle::Waiting;
use crate::{
    cli::exit::{Exit, Outcome},
    server::api::{Deploy, WhoAmI},
};

/// What fits in one request.
const UPLOAD_BYTES: u64 = 70 << 20;

#[derive(clap::Args)]
pub struct Args {
    /// The pipeline file. Its modules and the files that its settings name are uploaded with it
    file: PathBuf,
    /// The pipeline's name, if not the one in the file
    #[arg(long)]
    name: Option<String>,
    /// How many nodes share its partitions [default: as before, or 1]
    #[arg(long, value_name = "N")]
    instances: Option<u32>,
    /// Create missing output topics, with the input's partition count
    #[arg(long)]
    create_topics: bool,
    #[command(flatten)]
    waiting: Waiting,
    #[command(flatten)]
    server: super::Args,
}

pub async fn run(args: Args) -> Outcome {
    let request = args.request().map_err(Exit::usage)?;
    let client = args.server.connect()?;
    // A server that refuses a token reads no upload, which would show only as a broken connection.
    client.get::<WhoAmI>(&["whoami"]).await?;
    args.waiting.settle(&client, client.post(&["pipelines"], &request).await?).await
}

impl Args {
    fn request(&self) -> anyhow::Result<Deploy> {
        let mut room = UPLOAD_BYTES;
        let mut read = |path: &Path| {
            let mut bytes = Vec::new();
            let read =
                File::open(path).and_then(|file| file.take(room + 1).read_to_end(&mut bytes));
            let length = read.with_context(|| format!("cannot read {}", path.display()))? as u64;
            ensure!(
                length <= room,
                "with {}, the upload is over the limit of {} MiB",
                path.display(),
                UPLOAD_BYTES >> 20
            );
            room -= length;
            Ok(bytes)
        };
        let pipeline = String::from_utf8(read(&self.file)?).ok();
        let pipeline =
            pipeline.with_context(|| format!("{} is not UTF-8 text", self.file.display()))?;
        let folder = self.file.parent().unwrap_or(Path::new(""));
        let files = Needs::of(&pipeline)?.files.into_iter().map(|path| {
            let text = BASE64_STANDARD.encode(read(&folder.join(&path))?);
            anyhow::Ok((path, text))
        });
        let (files, name) = (files.collect::<anyhow::Result<_>>()?, self.name.clone());
        Ok(Deploy {
            pipeline,
            files,
            name,
            instances: self.instances,
            create_topics: self.create_topics,
        })
    }
}
