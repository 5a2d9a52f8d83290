//! How connections are encrypted and signed in, after validation.

use std::collections::BTreeMap;

use secrecy::{SecretSlice, SecretString};

#[derive(Clone, Debug, Default)]
pub struct Security {
    pub tls: Option<Tls>,
    pub sasl: Option<Sasl>,
}

impl Security {
    /// As `security.protocol` spells it.
    pub fn protocol(&self) -> &'static str {
        match (&self.sasl, &self.tls) {
            (None, None) => "PLAINTEXT",
            (None, Some(_)) => "SSL",
            (Some(_), None) => "SASL_PLAINTEXT",
            (Some(_), Some(_)) => "SASL_SSL",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Tls {
    /// With none, the machine's authorities are trusted.
    pub authorities: Option<Store>,
    pub identity: Option<Identity>,
    pub verify_certificate: bool,
    pub verify_host_name: bool,
}

/// The client's certificate and key.
#[derive(Clone, Debug)]
pub struct Identity {
    pub certificates: Store,
    /// The same as `certificates` where one store holds both.
    pub key: Store,
}

/// Certificates or a key, read but not yet parsed.
#[derive(Clone, Debug)]
pub struct Store {
    /// The property that named it, with its file and line.
    pub place: String,
    pub format: StoreFormat,
    pub content: SecretSlice<u8>,
    pub password: Option<SecretString>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StoreFormat {
    Pem,
    Pkcs12,
}

#[derive(Clone, Debug)]
pub enum Sasl {
    Password { mechanism: PasswordMechanism, username: String, password: SecretString },
    OAuth(OAuthClient),
}

impl Sasl {
    pub fn mechanism(&self) -> &'static str {
        match self {
            Self::Password { mechanism: PasswordMechanism::Plain, .. } => "PLAIN",
            Self::Password { mechanism: PasswordMechanism::ScramSha256, .. } => "SCRAM-SHA-256",
            Self::Password { mechanism: PasswordMechanism::ScramSha512, .. } => "SCRAM-SHA-512",
            Self::OAuth(_) => "OAUTHBEARER",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PasswordMechanism {
    Plain,
    ScramSha256,
    ScramSha512,
}

/// OAuth's client-credentials grant.
#[derive(Clone, Debug)]
pub struct OAuthClient {
    /// Holds no user name or password.
    pub token_url: String,
    pub client_id: String,
    pub client_secret: SecretString,
    pub scope: Option<String>,
    /// Sent to the broker beside the token.
    pub extensions: BTreeMap<String, String>,
    /// For the token server. With none, the machine's authorities are trusted.
    pub authorities: Option<Store>,
}
