//! `wasmill build`: compile a project into a module.

use std::path::PathBuf;

use super::exit::{Exit, Outcome};
use crate::project::Project;

#[derive(clap::Args)]
pub struct Args {
    /// The project's folder
    #[arg(default_value = ".")]
    folder: PathBuf,
}

pub fn run(args: Args) -> Outcome {
    let project = Project::open(&args.folder).map_err(Exit::usage)?;
    let module = project.build().map_err(Exit::failed)?;
    tracing::info!("built {}", module.display());
    Ok(())
}
