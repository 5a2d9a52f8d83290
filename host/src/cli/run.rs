use wasmill_core::position::Purpose;

use super::{
    exit::Outcome,
    flags::PipelineArgs,
    launch::{self, Modules},
};
use crate::pipeline::{Setup, Survey};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pipeline: PipelineArgs,
    #[command(flatten)]
    launch: launch::Args,
}

pub async fn run(args: Args) -> Outcome {
    let config = args.pipeline.load()?;
    launch::run(config.source.stop.is_some(), async {
        let context = args.launch.context(Setup::new(config, Purpose::Run)).await?;
        let modules = Modules::load(&context.setup.config).await?;
        Ok(Some((Survey::take(&context).await?, modules)))
    })
    .await
}
