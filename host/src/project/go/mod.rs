//! Go: the compiler makes a core module for WASI preview 1, which is wrapped as a component here.

mod jumps;

use std::{fs, path::Path, process::Stdio};

use anyhow::{Context, Result, bail};
use clap::ValueEnum;
use serde_json::Value;
use wasi_preview1_component_adapter_provider::{
    WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME, WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER,
};
use wasmparser::{Parser, Payload};
use wit_component::{ComponentEncoder, StringEncoding, embed_component_metadata};
use wit_parser::Resolve;

use super::{
    Kind, Project,
    tool::{Tool, run},
};

const WIT: &str = include_str!("../../../wit/wasmill.wit");
const GO: Tool = Tool {
    program: "go",
    probe: &["version"],
    needed: "Go 1.27 or later",
    install: "`sudo snap install go --classic` or `brew install go`",
};

pub fn build(project: &Project, output: &Path) -> Result<String> {
    let folder = &project.folder;
    GO.require(folder)?;
    let mut read_manifest = GO.command(folder);
    read_manifest.args(["mod", "edit", "-json"]).stdout(Stdio::piped());
    let manifest: Value = serde_json::from_slice(&run(&mut read_manifest, "reading go.mod")?)?;
    let name = manifest["Module"]["Path"].as_str().context("go.mod has no `module` line")?;

    let core = project.generated("core.wasm");
    let mut go = GO.command(folder);
    go.envs([("GOOS", "wasip1"), ("GOARCH", "wasm")]);
    // The SDK takes memory from the runtime's `sbrk`, which the linker hides by default.
    go.args(["build", "-buildmode=c-shared", "-trimpath", "-ldflags=-checklinkname=0", "-o"]);
    run(go.arg(&core), "go build")?;
    fs::write(output, wrap(jumps::straighten(&fs::read(&core)?)?)?)?;
    Ok(name.to_owned())
}

fn wrap(mut core: Vec<u8>) -> Result<Vec<u8>> {
    let world = format!("{}-module", kind_of(&core)?.name());
    let mut resolve = Resolve::default();
    let package = resolve.push_str("wasmill.wit", WIT)?;
    let world = resolve.select_world(&[package], Some(&world))?;
    embed_component_metadata(&mut core, &resolve, world, StringEncoding::UTF8, false)?;
    ComponentEncoder::default()
        .validate(true)
        .module(&core)?
        .adapter(WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME, WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER)?
        .encode()
        .context("cannot make a component of what Go built")
}

fn kind_of(core: &[u8]) -> Result<Kind> {
    let mut kinds = Vec::new();
    for payload in Parser::new(0).parse_all(core) {
        let Payload::ExportSection(exports) = payload? else { continue };
        for export in exports {
            let name = export?.name;
            kinds.extend(Kind::value_variants().iter().filter(|kind| {
                name.starts_with(&format!("wasmill:module/{}@", kind.name()))
                    && name.ends_with("#apply")
            }));
        }
    }
    let [kind] = kinds[..] else {
        bail!(
            "package main must import either \"wasmill/transform\" or \"wasmill/deserializer\", \
             and call its Register from init"
        );
    };
    Ok(kind)
}
