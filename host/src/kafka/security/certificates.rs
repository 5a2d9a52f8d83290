//! PEM and PKCS12 stores, opened.

use openssl::{
    error::ErrorStack,
    pkcs12::{ParsedPkcs12_2, Pkcs12},
    pkey::{PKey, Private},
    x509::{X509, X509VerifyResult},
};
use secrecy::ExposeSecret;
use wasmill_core::config::{self, Store, StoreFormat};

use crate::kafka::{Error, Result};

pub struct Certificates {
    /// With none, the machine's authorities are trusted.
    pub authorities: Vec<X509>,
    pub identity: Option<Identity>,
}

pub struct Identity {
    /// The client's own certificate, then each issuer in turn.
    pub chain: Vec<X509>,
    pub key: PKey<Private>,
}

impl Certificates {
    pub fn open(tls: &config::Tls) -> Result<Self> {
        let authorities = tls.authorities.as_ref().map(certificates).transpose()?;
        let identity = tls.identity.as_ref().map(identity).transpose()?;
        Ok(Self { authorities: authorities.unwrap_or_default(), identity })
    }

    /// The same as librdkafka's properties, so that it never reads a file that has changed since.
    pub fn as_properties(&self) -> std::result::Result<Vec<(&'static str, String)>, ErrorStack> {
        let text = |pem: Vec<u8>| String::from_utf8_lossy(&pem).into_owned();
        let bundle = |certificates: &[X509]| -> std::result::Result<String, ErrorStack> {
            certificates.iter().map(|certificate| certificate.to_pem().map(text)).collect()
        };
        let mut properties = Vec::new();
        if !self.authorities.is_empty() {
            properties.push(("ssl.ca.pem", bundle(&self.authorities)?));
        }
        if let Some(Identity { chain, key }) = &self.identity {
            properties.push(("ssl.certificate.pem", bundle(chain)?));
            properties.push(("ssl.key.pem", text(key.private_key_to_pem_pkcs8()?)));
        }
        Ok(properties)
    }
}

fn unusable(store: &Store, cause: &str) -> Error {
    Error::permanent(format!("{}: {cause}", store.place))
}

fn password(store: &Store) -> &str {
    store.password.as_ref().map_or("", ExposeSecret::expose_secret)
}

/// Never empty.
pub(super) fn certificates(store: &Store) -> Result<Vec<X509>> {
    let certificates = match store.format {
        StoreFormat::Pem => X509::stack_from_pem(store.content.expose_secret())
            .map_err(|_| unusable(store, "a certificate in it is damaged; copy it again, whole"))?,
        StoreFormat::Pkcs12 => {
            let ParsedPkcs12_2 { cert, ca, .. } = pkcs12(store)?;
            cert.into_iter().chain(ca.into_iter().flatten()).collect()
        }
    };
    if certificates.is_empty() {
        return Err(unusable(store, "it holds no certificate"));
    }
    Ok(certificates)
}

fn pkcs12(store: &Store) -> Result<ParsedPkcs12_2> {
    let sealed = Pkcs12::from_der(store.content.expose_secret()).map_err(|_| {
        unusable(store, "it is neither PEM nor PKCS12; convert DER with `openssl x509 -inform der`")
    })?;
    sealed.parse2(password(store)).map_err(|stack| {
        let outdated = stack.errors().iter().any(|error| error.reason() == Some("unsupported"));
        let cause = if outdated {
            "its encryption is outdated; write it again with a current `keytool -importkeystore`"
        } else {
            "the store's password is wrong or missing; \
             set ssl.keystore.password or ssl.truststore.password"
        };
        unusable(store, cause)
    })
}

fn private_key(store: &Store) -> Result<PKey<Private>> {
    let content = store.content.expose_secret();
    let holds = |word: &[u8]| content.windows(word.len()).any(|window| window == word);
    let key = match store.format {
        StoreFormat::Pkcs12 => pkcs12(store)?.pkey,
        StoreFormat::Pem => {
            // Given no callback, OpenSSL would ask for the password on the terminal.
            let supply = |mut buffer: &mut [u8]| {
                Ok(std::io::Write::write(&mut buffer, password(store).as_bytes()).unwrap_or(0))
            };
            PKey::private_key_from_pem_callback(content, supply).ok()
        }
    };
    key.ok_or_else(|| match holds(b"ENCRYPTED") {
        true => unusable(store, "the key's password is wrong or missing; set ssl.key.password"),
        false => unusable(store, "it holds no private key"),
    })
}

fn identity(stores: &config::Identity) -> Result<Identity> {
    let key = private_key(&stores.key)?;
    let mut rest = certificates(&stores.certificates)?;
    let own = |certificate: &X509| certificate.public_key().is_ok_and(|it| it.public_eq(&key));
    let mut next = rest.iter().position(own);
    // A store may list the chain in any order, among authorities that have nothing to do with it.
    let mut chain = Vec::new();
    while let Some(at) = next {
        let certificate = rest.swap_remove(at);
        next = rest.iter().position(|other| other.issued(&certificate) == X509VerifyResult::OK);
        chain.push(certificate);
    }
    if chain.is_empty() {
        let cause = format!("the key does not belong to {}", stores.certificates.place);
        return Err(unusable(&stores.key, &cause));
    }
    Ok(Identity { chain, key })
}
