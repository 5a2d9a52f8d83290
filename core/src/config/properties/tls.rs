//! Certificates, keys and what is verified.

use secrecy::SecretString;

use super::Properties;
use crate::config::{
    Identity, Store, StoreFormat, Tls,
    error::Result,
    given::{FILE_LIMIT, Given},
};

const JKS: &str = "JKS stores are not supported; use PKCS12 or PEM. To convert one: keytool \
                   -importkeystore -srckeystore OLD.jks -destkeystore NEW.p12 -deststoretype PKCS12";

impl Properties {
    pub(super) fn tls(&self, notes: &mut Vec<String>) -> Result<Tls> {
        // Java turns the check off with an empty value.
        let algorithm = "ssl.endpoint.identification.algorithm";
        let verify_host_name = match self.get(algorithm) {
            Some(given) if given.text.trim().is_empty() => false,
            Some(given) => given.word(&[("https", true), ("none", false)])?,
            None => true,
        };
        let verification = self.get("enable.ssl.certificate.verification");
        let verify_certificate = verification.map_or(Ok(true), Given::boolean)?;
        if !verify_certificate {
            notes.push("brokers' certificates are not checked, so anyone can pose as one".into());
        }
        let trusted = self.last_of(&["ssl.ca.location", "ssl.ca.pem"]);
        // librdkafka's word for the machine's own authorities.
        let trusted = trusted.filter(|(_, given)| given.text != "probe");
        let password = self.secret("ssl.truststore.password");
        let authorities =
            trusted.map(|found| self.typed_store(found, "ssl.truststore.type", password));
        Ok(Tls {
            authorities: authorities.transpose()?,
            identity: self.identity()?,
            verify_certificate,
            verify_host_name,
        })
    }

    fn identity(&self) -> Result<Option<Identity>> {
        const BOTH: &str = "ssl.keystore.location";
        let certificates = self.last_of(&["ssl.certificate.location", "ssl.certificate.pem", BOTH]);
        let key = self.last_of(&["ssl.key.location", "ssl.key.pem", BOTH]);
        let read = |found| {
            let mut store = self.typed_store(found, "ssl.keystore.type", None)?;
            let [of_key, of_store] =
                ["ssl.key.password", "ssl.keystore.password"].map(|name| self.secret(name));
            store.password = match store.format {
                StoreFormat::Pem => of_key.or(of_store),
                StoreFormat::Pkcs12 => of_store.or(of_key),
            };
            Result::Ok(store)
        };
        match (certificates, key) {
            (Some(certificates), Some(key)) => {
                Ok(Some(Identity { certificates: read(certificates)?, key: read(key)? }))
            }
            (Some((_, given)), None) => Err(given.error("needs its key: set ssl.key.location")),
            (None, Some((_, given))) => {
                Err(given.error("needs its certificate: set ssl.certificate.location"))
            }
            (None, None) => Ok(None),
        }
    }

    pub(super) fn secret(&self, name: &str) -> Option<SecretString> {
        self.filled(name).map(|given| given.text.as_str().into())
    }

    fn typed_store(
        &self,
        found: (&str, &Given),
        type_property: &str,
        password: Option<SecretString>,
    ) -> Result<Store> {
        if let Some(given) = self.filled(type_property) {
            if given.text.eq_ignore_ascii_case("JKS") {
                return Err(given.error(JKS));
            }
            given.word(&[("PEM", ()), ("PKCS12", ())])?;
        }
        Ok(Store { password, ..store(found)? })
    }
}

/// The store that a `.location` property names or a `.pem` property holds. Its content tells the
/// format, because Java too reads PKCS12 from a file of any name with no type given.
pub(super) fn store((name, given): (&str, &Given)) -> Result<Store> {
    let content = if name.ends_with(".pem") {
        in_lines(&given.text).into_bytes()
    } else {
        given.read(FILE_LIMIT)?
    };
    let format = match content.as_slice() {
        [0xfe, 0xed, 0xfe, 0xed, ..] | [0xce, 0xce, 0xce, 0xce, ..] => return Err(given.error(JKS)),
        text if text.windows(10).any(|window| window == b"-----BEGIN") => StoreFormat::Pem,
        [0x30, ..] => StoreFormat::Pkcs12,
        _ => return Err(given.error("holds neither PEM text (-----BEGIN …) nor a PKCS12 store")),
    };
    Ok(Store { place: given.place.clone(), format, content: content.into(), password: None })
}

/// PEM as OpenSSL wants it. A Java file holds it on one line, and a pipeline file may indent it.
fn in_lines(pem: &str) -> String {
    let pem = pem.replace("\\n", "\n");
    let mut lines = Vec::new();
    for part in pem.split("-----").map(str::trim) {
        if part.starts_with("BEGIN ") || part.starts_with("END ") {
            lines.push(format!("-----{part}-----"));
        } else if part.contains(':') {
            // The headers of an old-style encrypted key, whose line breaks matter.
            lines.extend(part.lines().map(|line| line.trim().to_owned()));
        } else {
            let letters: Vec<_> = part.chars().filter(|c| !c.is_whitespace()).collect();
            lines.extend(letters.chunks(64).map(String::from_iter));
        }
    }
    lines.join("\n") + "\n"
}
