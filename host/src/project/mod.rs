//! A module's source folder: writing a new one, and compiling it with its language's toolchain.

mod embedded;
mod go;
mod js;
mod python;
mod rust;
mod scaffold;
mod tool;

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow};
use clap::ValueEnum;
pub use scaffold::Scaffold;

/// In the order in which their manifests are looked for: `package.json` often keeps others company.
#[derive(Clone, Copy, ValueEnum)]
pub enum Language {
    Rust,
    #[value(alias = "golang")]
    Go,
    #[value(alias = "py")]
    Python,
    #[value(aliases = ["javascript", "ts", "typescript"])]
    Js,
}

impl Language {
    fn name(self) -> &'static str {
        match self {
            Self::Rust => "rust",
            Self::Go => "go",
            Self::Python => "python",
            Self::Js => "js",
        }
    }

    fn manifest(self) -> &'static str {
        match self {
            Self::Rust => "Cargo.toml",
            Self::Go => "go.mod",
            Self::Python => "pyproject.toml",
            Self::Js => "package.json",
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Kind {
    Transform,
    Deserializer,
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Self::Transform => "transform",
            Self::Deserializer => "deserializer",
        }
    }
}

pub struct Project {
    /// Absolute.
    folder: PathBuf,
    language: Language,
}

impl Project {
    pub fn open(folder: &Path) -> Result<Self> {
        let folder =
            folder.canonicalize().with_context(|| format!("cannot open {}", folder.display()))?;
        let mut languages = Language::value_variants().iter().copied();
        let language = languages.find(|it| folder.join(it.manifest()).is_file()).ok_or_else(|| {
            anyhow!(
                "{} holds no Cargo.toml, go.mod, pyproject.toml or package.json: go to a module's \
                 folder, or make one with `wasmill new`",
                folder.display()
            )
        })?;
        Ok(Self { folder, language })
    }

    /// Returns the module's path. A failed build leaves the last module as it was.
    pub fn build(&self) -> Result<PathBuf> {
        let _lock = self.prepare()?;
        let built = self.generated("module.wasm");
        let package = match self.language {
            Language::Rust => rust::build(self, &built),
            Language::Go => go::build(self, &built),
            Language::Python => python::build(self, &built),
            Language::Js => js::build(self, &built),
        }?;
        // Without a Go module's host or an npm package's scope.
        let name = package.rsplit('/').next().unwrap_or(&package);
        let module = self.folder.join(format!("{name}.wasm"));
        fs::rename(&built, &module)
            .with_context(|| format!("cannot write {}", module.display()))?;
        Ok(module)
    }

    /// Brings `.wasmill/` up to date, and holds off other builds until the file is dropped.
    fn prepare(&self) -> Result<File> {
        let folder = self.generated("");
        let prepare = || -> Result<File> {
            fs::create_dir_all(&folder)?;
            let lock = File::create(self.generated("lock"))?;
            lock.lock()?;
            fs::write(self.generated(".gitignore"), "*\n")?;
            embedded::unpack_sdk(self.language, &self.generated("sdk"))?;
            Ok(lock)
        };
        prepare().with_context(|| format!("cannot write the SDK to {}", folder.display()))
    }

    /// A path among the files that are wasmill's to rewrite.
    fn generated(&self, path: &str) -> PathBuf {
        self.folder.join(".wasmill").join(path)
    }

    fn manifest(&self) -> Result<String> {
        let path = self.folder.join(self.language.manifest());
        let text =
            fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(text.trim_start_matches('\u{feff}').to_owned())
    }

    /// The `name` in this table of a TOML manifest.
    fn name_under(&self, table: &str) -> Result<String> {
        let file = self.language.manifest();
        let manifest: toml::Table = self.manifest()?.parse().context(file)?;
        let name = manifest.get(table).and_then(|table| table.get("name")?.as_str());
        Ok(name.with_context(|| format!("{file} needs a `name` under [{table}]"))?.to_owned())
    }
}
