//! JavaScript: npm fetches the packages, and the SDK's `build.ts` bundles and compiles them.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::{
    Project,
    tool::{Tool, run},
};

const NODE: Tool = Tool {
    program: "node",
    probe: &["-e", "process.exit(parseInt(process.versions.node) < 26 ? 1 : 0)"],
    needed: "Node.js 26 or later, with npm",
    install: "`nvm install 26` or `brew install node`",
};
const NPM: Tool = Tool { program: "npm", probe: &["--version"], ..NODE };

#[derive(Deserialize)]
struct Package {
    name: String,
    main: String,
}

pub fn build(project: &Project, output: &Path) -> Result<String> {
    let manifest = project.manifest()?;
    let package: Package = serde_json::from_str(&manifest).context("package.json")?;
    ensure!(
        manifest.contains(".wasmill/sdk"),
        "package.json lacks the SDK: add it with `npm install ./.wasmill/sdk`"
    );
    NODE.require(&project.folder)?;
    install(project)?;
    let mut node = NODE.command(&project.folder);
    node.arg(project.generated("sdk/build.ts")).arg(package.main).arg(output);
    run(&mut node, "the JavaScript build")?;
    Ok(package.name)
}

/// Skips npm, which takes a second to find nothing to do, unless what it reads has changed.
fn install(project: &Project) -> Result<()> {
    let digest = || {
        let files = ["package.json", "package-lock.json", ".wasmill/sdk/package.json"];
        let contents = files.map(|file| fs::read(project.folder.join(file)).unwrap_or_default());
        Sha256::digest(contents.concat())
    };
    let stamp = project.folder.join("node_modules/.wasmill-digest");
    if fs::read(&stamp).is_ok_and(|found| found == digest()[..]) {
        return Ok(());
    }
    NPM.require(&project.folder)?;
    let mut npm = NPM.command(&project.folder);
    npm.args(["install", "--no-audit", "--no-fund", "--loglevel=error", "--install-links=false"]);
    run(&mut npm, "npm install")?;
    fs::write(&stamp, digest()).with_context(|| format!("cannot write {}", stamp.display()))
}
