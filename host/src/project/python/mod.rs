//! Python: the SDK's `build.py` fetches componentize-py and the project's packages, and runs it.

mod leak;

use std::{fs, path::Path};

use anyhow::Result;

use super::{
    Project,
    tool::{Tool, run},
};

const PYTHON: Tool = Tool {
    program: "python3",
    probe: &["-c", "import pip, sys; sys.exit(sys.version_info < (3, 14))"],
    needed: "Python 3.14 or later, with pip",
    install: "`uv python install 3.15 --default` or `brew install python`",
};

pub fn build(project: &Project, output: &Path) -> Result<String> {
    let name = project.name_under("project")?;
    PYTHON.require(&project.folder)?;
    let tools = match dirs::cache_dir() {
        Some(cache) => cache.join("wasmill-tools"),
        None => project.generated("tools"),
    };
    let mut python = PYTHON.command(&project.folder);
    python.arg(project.generated("sdk/build.py")).arg(output).arg(tools);
    run(&mut python, "the Python build")?;
    fs::write(output, leak::mend(&fs::read(output)?)?)?;
    Ok(name)
}
