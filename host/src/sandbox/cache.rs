//! Compiled code on disk, mapped straight into memory.
//!
//! Loading an entry is running native code. So the folder and its files must be this user's alone,
//! an entry appears only by renaming, and it ends in a checksum of its name and contents.

use std::{
    env,
    fs::{self, DirBuilder, File, Metadata},
    hash::{DefaultHasher, Hash, Hasher},
    io::{self, Read, Write},
    os::{
        fd::AsRawFd,
        unix::fs::{DirBuilderExt, MetadataExt},
    },
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use crc_fast::{CrcAlgorithm, Digest};
use wasmtime::{Engine, component::Component};

use super::{
    compiler,
    file::{ModuleFile, Problem},
    limits,
};

/// Names the format of the entries.
const FOLDER: &str = "compiled-v1";
const CHECKSUM_BYTES: u64 = 8;
/// Smaller modules compile before anyone wonders.
const SLOW_TO_COMPILE_BYTES: usize = 2 << 20;
/// The lock files, which spare processes that start together from all compiling the same module.
const LOCK_PREFIX: &str = "lock-";
/// No writer takes this long, so a temporary file this old was left by one that died.
const ABANDONED: Duration = Duration::from_hours(1);

pub struct Cache {
    engine: Engine,
    /// With none, every start compiles.
    folder: Option<PathBuf>,
}

impl Cache {
    pub fn open(engine: Engine) -> Self {
        let chosen = env::var_os("WASMILL_CACHE_DIR").filter(|dir| !dir.is_empty());
        let root = chosen.map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("wasmill")));
        let folder = root.map(|root| root.join(FOLDER)).filter(|folder| {
            let made = DirBuilder::new().recursive(true).mode(0o700).create(folder);
            let checked = made.and_then(|()| check_private(&fs::metadata(folder)?));
            checked.inspect_err(|error| warn_unusable(folder, error)).is_ok()
        });
        Self { engine, folder }
    }

    /// Blocks, for as long as the compiler takes.
    pub fn compiled(&self, file: &ModuleFile) -> Result<Component, Problem> {
        let Some(folder) = &self.folder else { return self.in_memory(&compile(file)?) };
        let key = self.key(file);
        if let Ok(component) = self.load(folder, &key) {
            return Ok(component);
        }
        let lock = File::create(folder.join(format!("{LOCK_PREFIX}{}", &key[..2])));
        if lock.as_ref().is_ok_and(|lock| lock.lock().is_ok())
            && let Ok(component) = self.load(folder, &key)
        {
            return Ok(component);
        }
        let code = compile(file)?;
        if let Err(error) = store(folder, &key, &code).and_then(|()| prune(folder)) {
            warn_unusable(folder, &error);
        }
        self.load(folder, &key).or_else(|_| self.in_memory(&code))
    }

    fn key(&self, file: &ModuleFile) -> String {
        let mut engine = DefaultHasher::new();
        self.engine.precompile_compatibility_hash().hash(&mut engine);
        format!("{}-{:016x}", file.sha256_hex(), engine.finish())
    }

    fn load(&self, folder: &Path, key: &str) -> wasmtime::Result<Component> {
        let mut entry = File::open(folder.join(key))?;
        let metadata = entry.metadata()?;
        check_private(&metadata)?;
        let mut checksum = checksum_of(key);
        let code = (&entry).take(metadata.len().saturating_sub(CHECKSUM_BYTES));
        io::copy(&mut io::BufReader::with_capacity(64 << 10, code), &mut checksum)?;
        let mut stored = [0; CHECKSUM_BYTES as usize];
        entry.read_exact(&mut stored)?;
        wasmtime::ensure!(stored == checksum.finalize().to_le_bytes(), "the entry is damaged");
        // The time only orders evictions, and a read-only cache is still of use.
        let _ = entry.set_modified(SystemTime::now());

        let checked_file = format!("/dev/fd/{}", entry.as_raw_fd());
        #[allow(unsafe_code)]
        // SAFETY: this is the open file that was just checked. Only this user can write it, it is
        // whole as `store` wrote it for this module and engine, and no entry is changed in place.
        let mapped = unsafe { Component::deserialize_file(&self.engine, &checked_file) };
        // A file system that is mounted `noexec` cannot map code.
        mapped.or_else(|_| Ok(self.in_memory(&fs::read(&checked_file)?)?))
    }

    /// `code` comes from [`compiler::compile`], or from an entry that has been checked.
    fn in_memory(&self, code: &[u8]) -> Result<Component, Problem> {
        #[allow(unsafe_code)]
        // SAFETY: this program's own compiler made the code; a user supplies only WebAssembly.
        let component = unsafe { Component::deserialize(&self.engine, code) };
        component.map_err(|error| Problem::Compile(format!("{error:#}")))
    }
}

fn compile(file: &ModuleFile) -> Result<Vec<u8>, Problem> {
    if file.bytes.len() > SLOW_TO_COMPILE_BYTES {
        tracing::info!(module = %file.name, "compiling");
    } else {
        tracing::debug!(module = %file.name, "compiling");
    }
    compiler::compile(&file.bytes)
}

fn warn_unusable(folder: &Path, error: &io::Error) {
    tracing::warn!(
        "cannot keep compiled modules in {}: {error}. Set WASMILL_CACHE_DIR to start faster",
        folder.display()
    );
}

fn check_private(metadata: &Metadata) -> io::Result<()> {
    if metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o022 == 0 {
        return Ok(());
    }
    Err(io::Error::other("other users can write to it"))
}

fn checksum_of(key: &str) -> Digest {
    let mut checksum = Digest::new(CrcAlgorithm::Crc64Nvme);
    checksum.update(key.as_bytes());
    checksum
}

fn store(folder: &Path, key: &str, code: &[u8]) -> io::Result<()> {
    let mut checksum = checksum_of(key);
    checksum.update(code);
    let mut entry = tempfile::NamedTempFile::new_in(folder)?;
    entry.write_all(code)?;
    entry.write_all(&checksum.finalize().to_le_bytes())?;
    entry.persist(folder.join(key))?;
    Ok(())
}

/// Removes the entries that were used longest ago. A process that has one mapped keeps it.
fn prune(folder: &Path) -> io::Result<()> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder)?.flatten() {
        let Ok(metadata) = entry.metadata() else { continue };
        let (name, age) = (entry.file_name(), metadata.modified()?.elapsed().unwrap_or_default());
        match name.to_string_lossy() {
            name if name.starts_with(LOCK_PREFIX) => {}
            name if !name.starts_with('.') => entries.push((age, metadata.len(), entry.path())),
            _ if age > ABANDONED => entries.push((age, u64::MAX, entry.path())),
            _ => {}
        }
    }
    entries.sort();
    let mut room = limits::CACHE_BYTES;
    for (_, bytes, path) in entries {
        match room.checked_sub(bytes) {
            Some(left) => room = left,
            // Another process may have been quicker.
            None => drop(fs::remove_file(path)),
        }
    }
    Ok(())
}
