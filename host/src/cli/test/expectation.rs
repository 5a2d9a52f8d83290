//! A file of expected outputs: checked as the outputs come, or rewritten.

use std::{
    fs::{self, File, Permissions},
    io::{BufReader, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, anyhow, ensure};
use tempfile::NamedTempFile;
use wasmill_core::batch::text::{BadLine, Comparison};

use crate::cli::exit::{Exit, Outcome};

pub struct Expectation {
    path: PathBuf,
    mode: Mode,
}

enum Mode {
    Check(Comparison<BufReader<File>>),
    /// Takes the place of the file only once every record has been tried.
    Rewrite(NamedTempFile),
}

impl Expectation {
    pub fn check(path: PathBuf, tolerates_bad_records: bool) -> anyhow::Result<Self> {
        let file = File::open(&path).with_context(|| {
            format!("cannot read the expected outputs {} (--update writes them)", path.display())
        })?;
        Ok(Self {
            path,
            mode: Mode::Check(Comparison::new(BufReader::new(file), tolerates_bad_records)),
        })
    }

    pub fn rewrite(path: PathBuf, input: &Path) -> anyhow::Result<Self> {
        let is_input = fs::canonicalize(input)
            .is_ok_and(|input| fs::canonicalize(&path).is_ok_and(|it| it == input));
        ensure!(!is_input, "--update would overwrite the input: name another file with --expect");
        // A link is followed, so that the file it names is the one rewritten.
        let path = if path.is_symlink() { fs::canonicalize(&path)? } else { path };
        ensure!(
            path.is_file() || !path.exists(),
            "--update cannot rewrite {}: it is not a file",
            path.display()
        );
        let permissions =
            fs::metadata(&path).map_or(Permissions::from_mode(0o666), |old| old.permissions());
        let draft = (tempfile::Builder::new().permissions(permissions))
            .tempfile_in(path.parent().unwrap_or(Path::new(".")))
            .with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Self { path, mode: Mode::Rewrite(draft) })
    }

    /// Takes whole lines.
    pub fn feed(&mut self, lines: &[u8]) -> Outcome {
        match &mut self.mode {
            Mode::Check(comparison) => {
                comparison.feed(lines).map_err(|bad| bad_line(&self.path, &bad))
            }
            Mode::Rewrite(draft) => {
                draft.write_all(lines).map_err(|error| unwritable(&self.path, &error))
            }
        }
    }

    pub fn finish(self) -> Outcome {
        let name = self.path.display();
        match self.mode {
            Mode::Rewrite(draft) => {
                draft.persist(&self.path).map_err(|error| unwritable(&self.path, &error.error))?;
                tracing::info!("wrote {name}");
            }
            Mode::Check(comparison) => {
                if let Some(report) =
                    comparison.finish().map_err(|bad| bad_line(&self.path, &bad))?
                {
                    return Err(Exit::failed(anyhow!(
                        "the outputs differ from {name}. If they are right, --update rewrites it{report}"
                    )));
                }
                tracing::info!("the outputs match {name}");
            }
        }
        Ok(())
    }
}

fn bad_line(path: &Path, bad: &BadLine) -> Exit {
    Exit::usage(anyhow!("{} {bad}", path.display()))
}

fn unwritable(path: &Path, error: &std::io::Error) -> Exit {
    Exit::failed(anyhow!("cannot write {}: {error}", path.display()))
}
