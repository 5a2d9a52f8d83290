//! The programs that compile modules.

use std::{
    io,
    path::Path,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};

pub struct Tool {
    pub program: &'static str,
    /// Arguments with which the program succeeds only if it will do.
    pub probe: &'static [&'static str],
    pub needed: &'static str,
    pub install: &'static str,
}

impl Tool {
    /// Probes in the project's folder, where a version manager may pick another version.
    pub fn require(&self, folder: &Path) -> Result<()> {
        let probe = self.command(folder).args(self.probe).stdout(Stdio::null()).output();
        let (problem, said) = match probe {
            Ok(output) if output.status.success() => return Ok(()),
            Ok(output) => ("is not that", String::from_utf8_lossy(&output.stderr).into_owned()),
            Err(_) => ("was not found", String::new()),
        };
        eprint!("{said}");
        let Self { program, needed, install, .. } = self;
        anyhow::bail!("this needs {needed}, and `{program}` {problem}: install it with {install}")
    }

    /// Whatever the program prints goes to stderr as it is.
    pub fn command(&self, folder: &Path) -> Command {
        let mut command = Command::new(self.program);
        command.current_dir(folder).stdin(Stdio::null()).stdout(io::stderr());
        command
    }
}

/// Returns the program's stdout, if that was piped.
pub fn run(command: &mut Command, job: &str) -> Result<Vec<u8>> {
    let program = command.get_program().display().to_string();
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot start {program}"))?;
    ensure!(output.status.success(), "{job} failed ({}); the cause is above", output.status);
    Ok(output.stdout)
}
