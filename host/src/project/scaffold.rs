//! A new project, from the templates.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};

use super::{Kind, Language, Project, embedded};

/// As long as crates.io allows, the strictest of the four languages.
const MAX_NAME_BYTES: usize = 64;
const SDK_NAMES: [&str; 3] = ["wasmill", "wasmill-sdk", "wasmill-sdk-macros"];

/// A place and a name that a project can have.
pub struct Scaffold {
    folder: PathBuf,
    name: String,
}

impl Scaffold {
    /// The project is named after the folder, which must be new or empty.
    pub fn check(folder: &Path) -> Result<Self> {
        let name = folder.file_name().unwrap_or(folder.as_os_str()).to_string_lossy().into_owned();
        ensure!(
            name.starts_with(|first: char| first.is_ascii_alphabetic())
                && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '-' || it == '_')
                && name.len() <= MAX_NAME_BYTES,
            "{name:?} cannot name a module: use up to {MAX_NAME_BYTES} ASCII letters, digits, `-` \
             and `_`, beginning with a letter"
        );
        ensure!(
            !SDK_NAMES.contains(&name.replace('_', "-").to_ascii_lowercase().as_str()),
            "{name:?} is the SDK's own name: pick another"
        );
        let is_empty = fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none());
        ensure!(
            is_empty || folder.symlink_metadata().is_err(),
            "{} already exists, and was left as it is: pick another name",
            folder.display()
        );
        Ok(Self { folder: folder.to_owned(), name })
    }

    pub fn write(&self, language: Language, kind: Kind) -> Result<()> {
        let (kind, lang) = (kind.name(), language.name());
        let parts = [format!("common/{lang}"), format!("{kind}/all"), format!("{kind}/{lang}")];
        for part in parts {
            for (path, contents) in embedded::files(&format!("templates/{part}")) {
                let text = str::from_utf8(contents)?.replace("{{name}}", &self.name);
                let path = self.folder.join(path);
                embedded::write(&path, text.as_bytes())
                    .with_context(|| format!("cannot write {}", path.display()))?;
            }
        }
        // An editor can then see the SDK before the first build.
        Project::open(&self.folder)?.prepare().map(drop)
    }
}
