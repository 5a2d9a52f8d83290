//! One value as the user gave it, and the ways to read it.

use std::{
    fmt::Display,
    fs::File,
    io::Read,
    ops::RangeInclusive,
    path::{Path, PathBuf},
    time::Duration,
};

use bytesize::ByteSize;

use super::error::{ConfigError, Result};
use crate::spelling::{fold, one_of, quoted};

/// Has no `Debug`, because it may be a secret.
#[derive(Clone)]
pub(super) struct Given {
    pub text: String,
    /// A flag, or a file with its line and key.
    pub place: String,
    /// What a relative path starts from.
    pub folder: PathBuf,
    /// The text before `${VAR}` was filled in, if that changed it.
    pub written: Option<String>,
}

impl Given {
    pub fn flag(flag: &str, text: &str) -> Self {
        Self { text: text.into(), place: flag.into(), folder: PathBuf::new(), written: None }
    }

    /// A piece of this value.
    pub fn part(&self, text: &str) -> Self {
        let (place, folder) = (self.place.clone(), self.folder.clone());
        Self { text: text.into(), place, folder, written: self.written.clone() }
    }

    /// The items of a list that commas or blanks divide.
    pub fn items(&self) -> impl Iterator<Item = Self> {
        let items = self.text.split(|c: char| c == ',' || c.is_whitespace());
        items.filter(|item| !item.is_empty()).map(|item| self.part(item))
    }

    pub fn error(&self, message: impl Display) -> ConfigError {
        ConfigError::at(&self.place, message)
    }

    /// The value for a message, unless a secret may have slipped into it: two settings on one
    /// line, a password in an address, a key in place of its path.
    pub fn shown(&self) -> String {
        let text = self.written.as_ref().unwrap_or(&self.text);
        let suspect = text.contains(['=', '@']) || text.contains("-----");
        if suspect { "the value".into() } else { quoted(text) }
    }

    pub fn is_not(&self, expected: impl Display) -> ConfigError {
        self.error(format_args!("{} is not {expected}", self.shown()))
    }

    pub fn word<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T> {
        let typed = fold(&self.text);
        let found = choices.iter().find(|(word, _)| fold(word) == typed);
        let words = choices.iter().map(|(word, _)| *word);
        found.map(|(_, choice)| *choice).ok_or_else(|| self.is_not(one_of(words)))
    }

    pub fn boolean(&self) -> Result<bool> {
        self.word(&[("true", true), ("false", false)])
    }

    pub fn number<T>(&self, range: RangeInclusive<T>) -> Result<T>
    where
        T: std::str::FromStr + PartialOrd + Display,
    {
        let number = self.text.trim().parse().ok().filter(|number| range.contains(number));
        let (least, most) = (range.start(), range.end());
        number.ok_or_else(|| self.is_not(format_args!("a whole number from {least} to {most}")))
    }

    pub fn duration(&self, range: RangeInclusive<Duration>) -> Result<Duration> {
        let duration = humantime::parse_duration(&self.text.trim().to_lowercase())
            .map_err(|_| self.is_not("a duration with its unit, such as 500ms, 30s or 5m"))?;
        if !range.contains(&duration) {
            let [least, most] = [*range.start(), *range.end()].map(humantime::format_duration);
            return Err(self.is_not(format_args!("from {least} to {most}")));
        }
        Ok(duration)
    }

    pub fn size(&self, range: RangeInclusive<ByteSize>) -> Result<u64> {
        let size = self.text.trim().parse().ok().filter(|size| range.contains(size));
        let (least, most) = (range.start(), range.end());
        let expected = format!("a size from {least:.0} to {most:.0}, such as 128MiB");
        size.map(|size| size.as_u64()).ok_or_else(|| self.is_not(expected))
    }

    /// A name of a pipeline, group or client.
    pub fn name(&self) -> Result<String> {
        let name = self.text.trim();
        if name.is_empty() || name.len() > 200 || name.contains(char::is_control) {
            return Err(self.is_not("a name of 1 to 200 bytes on one line"));
        }
        Ok(name.into())
    }

    pub fn path(&self) -> PathBuf {
        self.folder.join(self.text.trim())
    }

    /// The content of the file that this value names.
    pub fn read(&self, limit: ByteSize) -> Result<Vec<u8>> {
        read_file(&self.path(), limit).map_err(|cause| self.unreadable(cause))
    }

    pub fn unreadable(&self, cause: impl Display) -> ConfigError {
        let relative = Path::new(self.text.trim()).is_relative() && self.folder != Path::new("");
        let folder = if relative { format!(" in {}", self.folder.display()) } else { "".into() };
        self.error(format_args!("cannot read {}{folder}: {cause}", self.shown()))
    }
}

/// Plenty for a pipeline file, a properties file or a bundle of certificates.
pub(super) const FILE_LIMIT: ByteSize = ByteSize::mib(1);

pub(super) fn read_file(path: &Path, limit: ByteSize) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(limit.as_u64() + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit.as_u64() {
        return Err(std::io::Error::other(format!("it is over the limit of {limit:.0}")));
    }
    Ok(bytes)
}

pub(super) fn read_text(path: &Path, limit: ByteSize) -> std::io::Result<String> {
    decode_text(&read_file(path, limit)?)
}

pub(super) fn decode_text(bytes: &[u8]) -> std::io::Result<String> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(std::io::Error::other("it is not UTF-8 text; save it as UTF-8")),
    }
}
