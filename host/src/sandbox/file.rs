//! Says what a file is without compiling it, and what to do if it is not a module.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
    sync::Arc,
};

use sha2::{Digest, Sha256};
use wasmill_core::config::StageKind;
use wasmparser::{Parser, Payload};

use super::{
    abi::{PACKAGE, VERSION_SERIES},
    fault::one_line,
    limits::{self, size},
};

const HOW_TO_BUILD: &str = "A module is a WebAssembly component that exports wasmill's `transform` \
    or `deserializer` interface: start one with `wasmill new`, and compile it with `wasmill build` \
    or `cargo build --target wasm32-wasip2`";

/// Wrong settings or files; nothing has run.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("module {} {problem}", path.display())]
    Module { path: PathBuf, problem: Problem },
    #[error("{0:#}")]
    Registry(anyhow::Error),
    #[error("cannot start the WebAssembly engine: {0}")]
    Engine(String),
}

#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("does not exist. Check the path, or make the file with `wasmill build`")]
    Missing,
    #[error("cannot be read: {0}")]
    Unreadable(io::Error),
    #[error(
        "is larger than the limit of {}. Build it for release, with no debug information",
        size(limits::FILE_BYTES)
    )]
    TooLarge,
    #[error("is {0}. {HOW_TO_BUILD}")]
    Other(String),
    #[error("is cut short or damaged ({0}). Copy it again, or compile it with `wasmill build`")]
    Damaged(String),
    #[error(
        "was built for version {0} of the interface, and this wasmill has {VERSION_SERIES}. Upgrade \
         wasmill, or build the module with the SDK that `wasmill new` writes"
    )]
    Version(String),
    #[error(
        "is a deserializer, not a transform. Give it with --deserializer, or under [deserializer]"
    )]
    IsDeserializer,
    #[error(
        "is a transform, not a deserializer. Give it with --transform, or under [[transforms]]"
    )]
    IsTransform,
    #[error(
        "imports something that this wasmill does not provide ({0}). `wasmill inspect` lists its imports; a module may use only wasmill's interfaces and those of a WASI 0.2 command"
    )]
    Imports(String),
    #[error("does not export `{0}` as the interface defines it ({1}). {HOW_TO_BUILD}")]
    Signature(&'static str, String),
    #[error("cannot be compiled: {0}")]
    Compile(String),
}

impl Problem {
    pub(super) fn at(self, path: &Path) -> LoadError {
        LoadError::Module { path: path.into(), problem: self }
    }
}

/// A component that exports one of wasmill's interfaces.
pub struct ModuleFile {
    pub name: Arc<str>,
    pub bytes: Vec<u8>,
    pub sha256: [u8; 32],
    /// Safe to print.
    pub imports: Vec<String>,
    /// Never empty. A deserializer comes first.
    pub interfaces: Vec<Interface>,
    /// The functions, globals and elements of the core module that has most.
    most_items: usize,
}

pub struct Interface {
    pub kind: StageKind,
    /// Safe to print.
    pub version: String,
    export: String,
}

pub fn kind_name(kind: StageKind) -> &'static str {
    match kind {
        StageKind::Deserializer => "deserializer",
        StageKind::Transform => "transform",
    }
}

impl ModuleFile {
    pub fn read(path: &Path) -> Result<Self, LoadError> {
        Self::at(path, read_bounded(path))
    }

    pub(super) fn uploaded(path: &Path, bytes: Option<&bytes::Bytes>) -> Result<Self, LoadError> {
        let bytes = match bytes {
            None => Err(Problem::Missing),
            Some(bytes) if bytes.len() as u64 > limits::FILE_BYTES => Err(Problem::TooLarge),
            Some(bytes) => Ok(bytes.to_vec()),
        };
        Self::at(path, bytes)
    }

    fn at(path: &Path, bytes: Result<Vec<u8>, Problem>) -> Result<Self, LoadError> {
        let name = one_line(&path.file_name().unwrap_or_default().to_string_lossy());
        bytes.and_then(|bytes| Self::parse(name.into(), bytes)).map_err(|problem| problem.at(path))
    }

    pub fn sha256_hex(&self) -> String {
        self.sha256.iter().map(|byte| format!("{byte:02x}")).collect()
    }

    /// The name under which the module exports that interface.
    pub(super) fn export(&self, kind: StageKind) -> Result<&str, Problem> {
        match (self.interfaces.iter().find(|interface| interface.kind == kind), kind) {
            (Some(interface), _) => Ok(&interface.export),
            (None, StageKind::Deserializer) => Err(Problem::IsTransform),
            (None, StageKind::Transform) => Err(Problem::IsDeserializer),
        }
    }

    pub(super) fn most_core_instances(&self) -> usize {
        (limits::CORE_ITEMS / self.most_items.max(1)).min(limits::CORE_INSTANCES)
    }

    fn parse(name: Arc<str>, bytes: Vec<u8>) -> Result<Self, Problem> {
        if !Parser::is_component(&bytes) {
            return Err(Problem::Other(what_else(&bytes).into()));
        }
        let Outline { imports, exports, most_items } =
            Outline::of(&bytes).map_err(|error| Problem::Damaged(one_line(&error.to_string())))?;
        let mut interfaces = Vec::new();
        for kind in [StageKind::Deserializer, StageKind::Transform] {
            let prefix = format!("{PACKAGE}/{}@", kind_name(kind));
            let Some(export) = exports.iter().find(|name| name.starts_with(&prefix)) else {
                continue;
            };
            let version = one_line(&export[prefix.len()..]);
            if !version.starts_with(&format!("{VERSION_SERIES}.")) {
                return Err(Problem::Version(version));
            }
            interfaces.push(Interface { kind, version, export: (*export).to_owned() });
        }
        if interfaces.is_empty() {
            let exports =
                if exports.is_empty() { "nothing".into() } else { one_line(&exports.join(", ")) };
            return Err(Problem::Other(format!(
                "a component for another world: it exports {exports}"
            )));
        }
        let imports = imports.into_iter().map(one_line).collect();
        Ok(Self {
            name,
            sha256: Sha256::digest(&bytes).into(),
            imports,
            interfaces,
            most_items,
            bytes,
        })
    }
}

fn read_bounded(path: &Path) -> Result<Vec<u8>, Problem> {
    let metadata = fs::metadata(path).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => Problem::Missing,
        _ => Problem::Unreadable(error),
    })?;
    if !metadata.is_file() {
        let what = if metadata.is_dir() { "a folder" } else { "a pipe or a device" };
        return Err(Problem::Other(what.into()));
    }
    if metadata.len() > limits::FILE_BYTES {
        return Err(Problem::TooLarge);
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    let read = File::open(path).and_then(|file| file.take(metadata.len()).read_to_end(&mut bytes));
    read.map(|_| bytes).map_err(Problem::Unreadable)
}

fn what_else(bytes: &[u8]) -> &'static str {
    let text = bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes).trim_ascii_start();
    match bytes {
        [] => "empty",
        _ if Parser::is_core_wasm(bytes) => "a core WebAssembly module, not a component",
        [0, b'a', b's', b'm', ..] | [0] | [0, b'a'] | [0, b'a', b's'] => "cut short or damaged",
        [0x7F, b'E', b'L', b'F', ..]
        | [0xCF, 0xFA, 0xED, 0xFE, ..]
        | [0xCA, 0xFE, 0xBA, 0xBE, ..]
        | [b'M', b'Z', ..] => "a native binary",
        [0x1F, 0x8B, ..] | [b'P', b'K', 3, 4, ..] | [0x28, 0xB5, 0x2F, 0xFD, ..] => {
            "a compressed archive"
        }
        _ if text.starts_with(b"<") => "an HTML page, perhaps from a download that failed",
        _ if text.starts_with(b"(") || text.starts_with(b";;") => "WebAssembly as text",
        _ if text.starts_with(b"version https://git-lfs") => {
            "a Git LFS pointer (try `git lfs pull`)"
        }
        _ if str::from_utf8(bytes).is_ok() => "a text file",
        _ => "not WebAssembly",
    }
}

#[derive(Default)]
struct Outline<'a> {
    imports: Vec<&'a str>,
    exports: Vec<&'a str>,
    most_items: usize,
}

impl<'a> Outline<'a> {
    /// Far more imports, exports or nesting than a valid component may have.
    const MOST: usize = 100_000;

    fn of(bytes: &'a [u8]) -> Result<Self, Box<dyn std::error::Error>> {
        let mut outline = Self::default();
        let (mut depth, mut items) = (0, 0);
        for payload in Parser::new(0).parse_all(bytes) {
            match payload? {
                Payload::Version { .. } => (depth, items) = (depth + 1, 0),
                Payload::End(_) => depth -= 1,
                Payload::ComponentImportSection(section) if depth == 1 => {
                    for import in section.into_iter().take(Self::MOST) {
                        outline.imports.push(import?.name.name);
                    }
                }
                Payload::ComponentExportSection(section) if depth == 1 => {
                    for export in section.into_iter().take(Self::MOST) {
                        outline.exports.push(export?.name.name);
                    }
                }
                // These hold groups, in which an item takes a byte at least.
                payload @ (Payload::ImportSection(_) | Payload::ElementSection(_)) => {
                    items += payload.as_section().map_or(0, |(_, at)| (at.end - at.start) as usize);
                }
                Payload::FunctionSection(section) => items += section.count() as usize,
                Payload::GlobalSection(section) => items += section.count() as usize,
                Payload::DataSection(section) => items += section.count() as usize,
                _ => {}
            }
            outline.most_items = outline.most_items.max(items);
            if depth + outline.imports.len() + outline.exports.len() >= Self::MOST {
                return Err("too many imports, exports or nested components".into());
            }
        }
        Ok(outline)
    }
}
