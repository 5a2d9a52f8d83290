//! Rust: cargo makes a component by itself.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Stdio,
};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::{
    Project,
    tool::{Tool, run},
};

const TARGET: &str = "wasm32-wasip2";
const CARGO: Tool = Tool {
    program: "cargo",
    probe: &["--version"],
    needed: "Rust 1.100 or later",
    install: "`curl --proto '=https' -sSf https://sh.rustup.rs | sh`",
};
const RUSTC: Tool = Tool { program: "rustc", ..CARGO };

/// A line of cargo's JSON; only an artifact's has these fields.
#[derive(Deserialize)]
struct Artifact {
    manifest_path: PathBuf,
    filenames: Vec<PathBuf>,
}

pub fn build(project: &Project, output: &Path) -> Result<String> {
    let folder = &project.folder;
    let name = project.name_under("package")?;
    CARGO.require(folder)?;
    let mut rustc = RUSTC.command(folder);
    rustc.args(["--print", "target-libdir", "--target", TARGET]).stdout(Stdio::piped());
    let libraries = String::from_utf8(run(&mut rustc, "rustc")?)?;
    ensure!(
        Path::new(libraries.trim_end()).is_dir(),
        "this needs Rust's {TARGET} target: install it with `rustup target add {TARGET}`"
    );

    let mut cargo = CARGO.command(folder);
    cargo.args(["build", "--release", "--target", TARGET]);
    cargo.arg("--message-format=json-render-diagnostics").stdout(Stdio::piped());
    let messages = run(&mut cargo, "cargo build")?;
    let component = messages
        .split(|&byte| byte == b'\n')
        .filter_map(|line| serde_json::from_slice::<Artifact>(line).ok())
        .filter(|artifact| artifact.manifest_path.parent() == Some(folder))
        .flat_map(|artifact| artifact.filenames)
        .find(|file| file.extension().is_some_and(|ending| ending == "wasm"))
        .context("cargo made no module: put `crate-type = [\"cdylib\"]` under [lib]")?;
    fs::write(output, fs::read(&component)?)?;
    Ok(name)
}
