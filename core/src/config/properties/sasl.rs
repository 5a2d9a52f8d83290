//! Signing in.

use std::collections::BTreeMap;

use super::{
    Properties,
    catalog::{KERBEROS, MSK_IAM},
    tls::store,
};
use crate::{
    config::{
        OAuthClient, PasswordMechanism, Sasl, error::Result, given::Given, registry::web_address,
    },
    spelling::fold,
};

impl Properties {
    pub(super) fn sasl(&self, protocol: &Given, notes: &mut Vec<String>) -> Result<Sasl> {
        let given = self.filled("sasl.mechanism").ok_or_else(|| {
            protocol
                .error("needs sasl.mechanism: PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or OAUTHBEARER")
        })?;
        let mechanism = match fold(&given.text).as_str() {
            "gssapi" => return Err(given.error(KERBEROS)),
            "aws-msk-iam" => return Err(given.error(MSK_IAM)),
            _ => given.word(&[
                ("PLAIN", Some(PasswordMechanism::Plain)),
                ("SCRAM-SHA-256", Some(PasswordMechanism::ScramSha256)),
                ("SCRAM-SHA-512", Some(PasswordMechanism::ScramSha512)),
                ("OAUTHBEARER", None),
            ])?,
        };
        let Some(mechanism) = mechanism else {
            self.note_ignored(["sasl.username", "sasl.password"], "the mechanism is OAuth", notes);
            return self.oauth(given).map(Sasl::OAuth);
        };
        let of_oauth = |name: &&str| name.starts_with("sasl.oauth") || name.starts_with("https.");
        let unused = self.0.keys().copied().filter(of_oauth);
        self.note_ignored(unused, "the mechanism is not OAUTHBEARER", notes);
        Ok(Sasl::Password {
            mechanism,
            username: self.credential("sasl.username", given)?.into(),
            password: self.credential("sasl.password", given)?.into(),
        })
    }

    fn credential(&self, name: &str, mechanism: &Given) -> Result<&str> {
        let missing = || mechanism.error(format_args!("needs {name}, or it in sasl.jaas.config"));
        let given = self.filled(name).ok_or_else(missing)?;
        if given.text.contains(char::is_control) {
            return Err(given.error("holds a line break or another control character; remove it"));
        }
        Ok(&given.text)
    }

    fn oauth(&self, mechanism: &Given) -> Result<OAuthClient> {
        let name = "sasl.oauthbearer.token.endpoint.url";
        let given =
            self.filled(name).ok_or_else(|| mechanism.error(format_args!("needs {name}")))?;
        let url = web_address(given)?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err(given.error(
                "must hold no password; use sasl.oauthbearer.client.id and .client.secret",
            ));
        }
        let listed = self.filled("sasl.oauthbearer.extensions");
        Ok(OAuthClient {
            token_url: url.into(),
            client_id: self.credential("sasl.oauthbearer.client.id", mechanism)?.into(),
            client_secret: self.credential("sasl.oauthbearer.client.secret", mechanism)?.into(),
            scope: self.filled("sasl.oauthbearer.scope").map(|scope| scope.text.clone()),
            extensions: listed.map(extensions).transpose()?.unwrap_or_default(),
            authorities: self
                .last_of(&["https.ca.location", "https.ca.pem"])
                .map(store)
                .transpose()?,
        })
    }
}

/// RFC 7628 gives the letters that a name and a value may have.
fn extensions(list: &Given) -> Result<BTreeMap<String, String>> {
    let pair = |item: &str| {
        let (name, value) = item.split_once('=')?;
        let (name, value) = (name.trim(), value.trim());
        let sound = !matches!(name, "" | "auth")
            && name.chars().all(|c| c.is_ascii_alphabetic())
            && value.chars().all(|c| c.is_ascii_graphic() || c == ' ');
        sound.then(|| (name.to_owned(), value.to_owned()))
    };
    let items = list.text.split(',').filter(|item| !item.trim().is_empty());
    let pairs: Option<_> = items.map(pair).collect();
    pairs.ok_or_else(|| {
        list.error("write extensions as name=value,name=value with letters for names")
    })
}
