//! The SDKs and templates inside the binary.
//!
//! A file named `*.in` loses that ending, which keeps cargo, git and Go from acting on it here.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use include_dir::{Dir, DirEntry, include_dir};
use sha2::{Digest, Sha256};

use super::Language;

static EMBEDDED: Dir = include_dir!("$CARGO_MANIFEST_DIR/embedded");

/// Every file below a folder, with its path from there.
pub fn files(folder: &str) -> Vec<(PathBuf, &'static [u8])> {
    let mut pending = vec![EMBEDDED.get_dir(folder).expect("the folder is embedded")];
    let mut files = Vec::new();
    while let Some(dir) = pending.pop() {
        for entry in dir.entries() {
            match entry {
                DirEntry::Dir(dir) => pending.push(dir),
                DirEntry::File(file) => {
                    let path = file.path().strip_prefix(folder).expect("it is in the folder");
                    let is_renamed = path.extension().is_some_and(|ending| ending == "in");
                    let path = if is_renamed { path.with_extension("") } else { path.to_owned() };
                    files.push((path, file.contents()));
                }
            }
        }
    }
    files
}

pub fn write(path: &Path, contents: &[u8]) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, contents)
}

/// Leaves a current copy alone, so that compilers keep their caches.
pub fn unpack_sdk(language: Language, folder: &Path) -> io::Result<()> {
    let files = files(&format!("sdk/{}", language.name()));
    let mut digest = Sha256::new();
    for (path, contents) in &files {
        digest.update(path.as_os_str().as_encoded_bytes());
        digest.update(contents);
    }
    let (digest, stamp) = (digest.finalize(), folder.join("digest"));
    if fs::read(&stamp).is_ok_and(|found| found == digest[..]) {
        return Ok(());
    }
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    files.iter().try_for_each(|(path, contents)| write(&folder.join(path), contents))?;
    fs::write(stamp, digest)
}
