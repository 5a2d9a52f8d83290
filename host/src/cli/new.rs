//! `wasmill new`: write a module's project.

use std::path::PathBuf;

use super::exit::{Exit, Outcome};
use crate::project::{Kind, Language, Scaffold};

#[derive(clap::Args)]
pub struct Args {
    /// The folder to make, which also names the module
    name: PathBuf,
    /// The module's language
    #[arg(long, ignore_case = true)]
    lang: Language,
    /// A deserializer turns wire bytes into records; a transform maps, filters and routes them
    #[arg(long, ignore_case = true, default_value = "transform")]
    kind: Kind,
}

pub fn run(args: Args) -> Outcome {
    let scaffold = Scaffold::check(&args.name).map_err(Exit::usage)?;
    scaffold.write(args.lang, args.kind).map_err(Exit::failed)?;
    tracing::info!("made {}; in it, run `wasmill build`, then `wasmill test`", args.name.display());
    Ok(())
}
