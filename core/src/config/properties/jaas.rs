//! Java's `sasl.jaas.config`, turned into the librdkafka properties that say the same.

use std::sync::LazyLock;

use regex::Regex;

use super::catalog::{KERBEROS, MSK_IAM};
use crate::config::{error::Result, given::Given};

static MODULE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^\s*([A-Za-z0-9_.]+)\s+(?i-u:required|requisite|sufficient|optional)")
        .expect("a valid pattern")
});

static OPTION: LazyLock<Regex> = LazyLock::new(|| {
    let value = r#""((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|([^\s;"']+)"#;
    Regex::new(&format!(r"^\s*([A-Za-z0-9_.]+)\s*=\s*(?:{value})")).expect("a valid pattern")
});

/// No message quotes any of the text: a slip can put the password anywhere in it.
pub(super) fn expand(config: &Given) -> Result<Vec<(&'static str, Given)>> {
    let malformed = || {
        config.error("write it as: …LoginModule required username=\"NAME\" password=\"PASSWORD\";")
    };
    if config.text.trim().is_empty() {
        return Ok(Vec::new());
    }
    let head = MODULE.captures(&config.text).ok_or_else(malformed)?;
    match head[1].rsplit('.').next() {
        Some("PlainLoginModule" | "ScramLoginModule" | "OAuthBearerLoginModule") => {}
        Some("Krb5LoginModule") => return Err(config.error(KERBEROS)),
        Some("IAMLoginModule") => return Err(config.error(MSK_IAM)),
        _ => {
            return Err(config.error(
                "the login module must be PlainLoginModule, ScramLoginModule or \
                 OAuthBearerLoginModule",
            ));
        }
    }
    let mut properties = Vec::new();
    let mut extensions = Vec::new();
    let mut rest = &config.text[head[0].len()..];
    while let Some(option) = OPTION.captures(rest) {
        rest = &rest[option[0].len()..];
        let (_, [key, value]) = option.extract();
        let value = unescape(value);
        if let Some(extension) = key.strip_prefix("extension_") {
            extensions.push(format!("{extension}={value}"));
            continue;
        }
        let name = match key.to_ascii_lowercase().as_str() {
            "username" => "sasl.username",
            "password" => "sasl.password",
            "clientid" => "sasl.oauthbearer.client.id",
            "clientsecret" => "sasl.oauthbearer.client.secret",
            "scope" => "sasl.oauthbearer.scope",
            "ssl.truststore.location" => "https.ca.location",
            "ssl.truststore.certificates" => "https.ca.pem",
            "ssl.truststore.type" if value.eq_ignore_ascii_case("PEM") => continue,
            "servicename" => continue,
            _ => {
                return Err(config.error(
                    "it has an option that is not supported; those that are: username, password, \
                     clientId, clientSecret, scope, extension_NAME and a PEM ssl.truststore.location",
                ));
            }
        };
        properties.push((name, config.part(&value)));
    }
    if !matches!(rest.trim(), "" | ";") {
        return Err(malformed());
    }
    if !extensions.is_empty() {
        properties.push(("sasl.oauthbearer.extensions", config.part(&extensions.join(","))));
    }
    Ok(properties)
}

fn unescape(text: &str) -> String {
    let mut characters = text.chars();
    let next = || match characters.next()? {
        '\\' => characters.next().map(|escaped| match escaped {
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            other => other,
        }),
        plain => Some(plain),
    };
    std::iter::from_fn(next).collect()
}
