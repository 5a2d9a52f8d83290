//! The modules and their settings.

use std::{collections::BTreeMap, ffi::OsStr, io};

use bytesize::ByteSize;
use secrecy::{ExposeSecret, SecretString};

use super::{
    Flags, Needs, Stage, StageKind,
    document::{Document, Entry, Value},
    error::{ConfigError, Result},
    given::{Given, decode_text, read_text},
};
use crate::spelling::quoted;

/// Every instance of the module gets a copy in its own memory.
const SETTING_FILE_LIMIT: ByteSize = ByteSize::mib(16);

/// Each stage, beside the value that named its module.
pub(super) fn stages(document: &Document<'_>, flags: &Flags) -> Result<Vec<(Stage, Given)>> {
    let mut chosen = Vec::new();
    let deserializer = document.get("deserializer");
    let module = match &flags.deserializer {
        Some(path) => Some(Given::flag("--deserializer", path)),
        None => deserializer.as_ref().map(module_of).transpose()?,
    };
    chosen.extend(module.map(|module| (StageKind::Deserializer, module, deserializer)));

    let transforms = document.get("transforms").map(|entry| entry.list()).unwrap_or_default();
    for path in &flags.transforms {
        let module = Given::flag("--transform", path);
        // Another build of one of the file's modules still needs that module's settings.
        let namesake = transforms.iter().find(|entry| {
            module_of(entry)
                .is_ok_and(|other| other.path().file_name() == module.path().file_name())
        });
        chosen.push((StageKind::Transform, module, namesake.cloned()));
    }
    if flags.transforms.is_empty() {
        for entry in transforms {
            chosen.push((StageKind::Transform, module_of(&entry)?, Some(entry)));
        }
    }

    let overrides: Vec<_> = flags.settings.iter().map(|text| Override::parse(text)).collect();
    let overrides = overrides.into_iter().collect::<Result<Vec<_>>>()?;
    for set in &overrides {
        if !chosen.iter().any(|(_, module, _)| set.reaches(module)) {
            let named = set.module.map(|name| format!(" named {}", quoted(name)));
            let message = format!("there is no module{} to take it", named.unwrap_or_default());
            return Err(ConfigError::at("--set", message));
        }
    }
    let stage = |(kind, module, entry): (_, Given, Option<Entry<'_>>)| {
        let overrides = overrides.iter().filter(|set| set.reaches(&module));
        let settings = settings(entry.and_then(|entry| entry.get("settings")), overrides)?;
        Ok((Stage { kind, module: module.path(), settings }, module))
    };
    chosen.into_iter().map(stage).collect()
}

/// The files and secrets that the stages name.
pub(super) fn needs(document: &Document<'_>) -> Result<Needs> {
    let mut needs = Needs::default();
    let transforms = document.get("transforms").map(|entry| entry.list()).unwrap_or_default();
    for stage in document.get("deserializer").into_iter().chain(transforms) {
        needs.files.insert(module_of(&stage)?.text.trim().into());
        for entry in stage.get("settings").map(|it| it.table()).transpose()?.unwrap_or_default() {
            let named = |key| Result::Ok(sole(&entry, key)?.map(|it| it.text.trim().to_owned()));
            let (file, secret) = (named("file")?, named("secret")?);
            if let Some(upload) = document.upload {
                let file = file.as_ref().and_then(|path| upload.files.get(path));
                let secret = secret.as_ref().and_then(|name| upload.secrets.get(name));
                needs.setting_bytes +=
                    file.map_or(0, |it| it.len()) + secret.map_or(0, |it| it.expose_secret().len());
            }
            needs.files.extend(file);
            needs.secrets.extend(secret);
        }
    }
    Ok(needs)
}

/// The value of a table's only key.
fn sole(entry: &Entry<'_>, key: &str) -> Result<Option<Given>> {
    let value = entry.get(key).filter(|_| entry.table().is_ok_and(|table| table.len() == 1));
    value.map(|value| value.text()).transpose()
}

fn module_of(stage: &Entry<'_>) -> Result<Given> {
    stage.get("module").ok_or_else(|| stage.error("needs module = \"FILE.wasm\""))?.text()
}

/// One `--set`.
struct Override<'a> {
    module: Option<&'a str>,
    key: &'a str,
    value: &'a str,
}

impl<'a> Override<'a> {
    fn parse(text: &'a str) -> Result<Self> {
        let malformed = || ConfigError::at("--set", "write key=value, or MODULE:key=value");
        let (target, value) = text.split_once('=').ok_or_else(malformed)?;
        let (module, key) = match target.split_once(':') {
            Some((module, key)) => (Some(module.trim()), key.trim()),
            None => (None, target.trim()),
        };
        if key.is_empty() { Err(malformed()) } else { Ok(Self { module, key, value }) }
    }

    fn reaches(&self, module: &Given) -> bool {
        let path = module.path();
        let names = [path.file_stem(), path.file_name()];
        self.module.is_none_or(|name| names.contains(&Some(OsStr::new(name))))
    }
}

fn settings<'a>(
    table: Option<Entry<'_>>,
    overrides: impl Iterator<Item = &'a Override<'a>>,
) -> Result<BTreeMap<String, SecretString>> {
    let mut settings: BTreeMap<_, _> =
        overrides.map(|set| (set.key.to_owned(), set.value.into())).collect();
    for entry in table.map(|table| table.table()).transpose()?.unwrap_or_default() {
        if !settings.contains_key(&entry.node.key) {
            settings.insert(entry.node.key.clone(), setting(&entry)?.into());
        }
    }
    Ok(settings)
}

/// A string as it is, `{ file = … }` as that file's text, and any other value as JSON.
fn setting(entry: &Entry<'_>) -> Result<String> {
    if let Some(file) = sole(entry, "file")? {
        let text = match entry.upload().map(|upload| upload.files.get(file.text.trim())) {
            None => read_text(&file.path(), SETTING_FILE_LIMIT),
            Some(Some(bytes)) if bytes.len() as u64 <= SETTING_FILE_LIMIT.as_u64() => {
                decode_text(bytes)
            }
            Some(Some(_)) => {
                Err(io::Error::other(format!("it is over the limit of {SETTING_FILE_LIMIT:.0}")))
            }
            Some(None) => Err(io::Error::other("it was not uploaded")),
        };
        return text.map_err(|cause| file.unreadable(cause));
    }
    if let Some(name) = sole(entry, "secret")? {
        let no_store =
            || entry.error("there is no store of secrets; use \"${VAR}\" or { file = … }");
        let secret = entry.upload().ok_or_else(no_store)?.secrets.get(name.text.trim());
        let unset = || name.is_not("a secret of this tenant; store it with `wasmill secret set`");
        return Ok(secret.ok_or_else(unset)?.expose_secret().to_owned());
    }
    match entry.node.value {
        Value::Text(_) => Ok(entry.text()?.text),
        _ => json(entry),
    }
}

fn json(entry: &Entry<'_>) -> Result<String> {
    let string = |text: &str| serde_json::Value::from(text).to_string();
    Ok(match &entry.node.value {
        Value::Text(_) => string(&entry.text()?.text),
        Value::Literal(text) => {
            serde_json::from_str::<serde::de::IgnoredAny>(text)
                .map_err(|_| entry.error("JSON has no such number; put it in quotes"))?;
            text.clone()
        }
        Value::List(_) => {
            format!("[{}]", entry.list().iter().map(json).collect::<Result<Vec<_>>>()?.join(","))
        }
        Value::Table(_) => {
            let member =
                |entry: &Entry<'_>| Ok(format!("{}:{}", string(&entry.node.key), json(entry)?));
            let table = entry.table()?;
            format!("{{{}}}", table.iter().map(member).collect::<Result<Vec<_>>>()?.join(","))
        }
    })
}
