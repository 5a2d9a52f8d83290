//! `wasmill inspect`: describe a module, and check that it would load.

use std::{io::Write, path::PathBuf};

use wasmill_core::config::{Limits, Stage};

use super::exit::{Exit, Outcome};
use crate::sandbox::{ModuleFile, Sandbox, kind_name, size};

#[derive(clap::Args)]
pub struct Args {
    /// The module's .wasm file
    module: PathBuf,
    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,
}

pub async fn run(args: Args) -> Outcome {
    let file = ModuleFile::read(&args.module).map_err(Exit::usage)?;
    let description = if args.json { json(&file) } else { table(&file) };
    match writeln!(std::io::stdout(), "{description}") {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            return Err(Exit::failed(error));
        }
        _ => {}
    }
    let stage = |kind| Stage { kind, module: args.module.clone(), settings: [].into() };
    let stages: Vec<_> = file.interfaces.iter().map(|interface| stage(interface.kind)).collect();
    let sandbox = Sandbox::new().map_err(Exit::failed)?;
    sandbox.load(&stages, Limits::default(), None).await.map(drop).map_err(Exit::usage)
}

fn kinds(file: &ModuleFile) -> String {
    let kinds: Vec<_> = file.interfaces.iter().map(|interface| kind_name(interface.kind)).collect();
    kinds.join(", ")
}

fn json(file: &ModuleFile) -> String {
    let description = serde_json::json!({
        "name": &*file.name,
        "kind": kinds(file),
        "interface_version": file.interfaces[0].version,
        "size": file.bytes.len(),
        "sha256": file.sha256_hex(),
        "imports": file.imports,
    });
    description.to_string()
}

fn table(file: &ModuleFile) -> String {
    let bytes = file.bytes.len() as u64;
    let imports =
        if file.imports.is_empty() { "none".into() } else { file.imports.join("\n           ") };
    let rows = [
        ("name", file.name.to_string()),
        ("kind", kinds(file)),
        ("interface", file.interfaces[0].version.clone()),
        ("size", format!("{} ({bytes} bytes)", size(bytes))),
        ("sha256", file.sha256_hex()),
        ("imports", imports),
    ];
    rows.map(|(label, value)| format!("{label:<11}{value}")).join("\n")
}
