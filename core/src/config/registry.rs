//! The `[schema-registry]` section.

use percent_encoding::percent_decode_str;
use url::Url;

use super::{
    Environment, Flags, SchemaRegistry,
    document::Document,
    error::Result,
    given::{FILE_LIMIT, Given},
};

impl SchemaRegistry {
    /// Needs no other section of the pipeline.
    pub fn load(flags: &Flags, environment: &Environment) -> Result<Option<Self>> {
        schema_registry(&Document::read(flags.file.as_deref(), environment)?, flags)
    }
}

pub(super) fn schema_registry(
    document: &Document<'_>,
    flags: &Flags,
) -> Result<Option<SchemaRegistry>> {
    let key = "schema-registry.url";
    let Some(given) = document.setting(key, "--schema-registry", &flags.schema_registry)? else {
        return match document.get("schema-registry") {
            Some(section) => Err(section.error("needs url = \"http://HOST:8081\"")),
            None => Ok(None),
        };
    };
    let mut url = web_address(&given)?;
    let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let (username, password) = if url.username().is_empty() && url.password().is_none() {
        let text = |key| Result::Ok(document.text(key)?.map(|given| given.text));
        (text("schema-registry.username")?, text("schema-registry.password")?)
    } else {
        (Some(decode(url.username())), url.password().map(decode))
    };
    if username.is_none() && password.is_some() {
        return Err(given.error("a password needs a username under [schema-registry]"));
    }
    url.set_username("").and(url.set_password(None)).expect("an http address has a host");
    let ca_file = document.text("schema-registry.ca-file")?;
    if let Some(file) = &ca_file {
        file.read(FILE_LIMIT)?;
    }
    Ok(Some(SchemaRegistry {
        url: url.as_str().trim_end_matches('/').into(),
        username,
        password: password.map(Into::into),
        ca_file: ca_file.map(|file| file.path()),
    }))
}

pub(super) fn web_address(given: &Given) -> Result<Url> {
    // An `@` after the host is a password that a `/`, `?` or `#` of its own has cut in two.
    let sound = |url: &Url| {
        matches!(url.scheme(), "http" | "https")
            && !url.host_str().is_some_and(|host| host.contains(','))
            && !url[url::Position::BeforePath..].contains('@')
    };
    let url = Url::parse(given.text.trim()).ok().filter(sound);
    url.ok_or_else(|| given.is_not("one address like https://HOST:PORT/PATH"))
}
