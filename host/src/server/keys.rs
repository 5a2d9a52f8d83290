//! Tokens, and the encryption of secrets.

use base64::{Engine, prelude::BASE64_STANDARD};
use openssl::{hash::MessageDigest, pkcs5::pbkdf2_hmac, rand::rand_bytes, symm};
use secrecy::{ExposeSecret, SecretBox, SecretString};
use sha2::{Digest, Sha256};

const NONCE_BYTES: usize = 12;
const TAG_BYTES: usize = 16;
/// Slows the guessing of a key that a person made up.
const KEY_ROUNDS: usize = 100_000;
const KEY_SALT: &[u8] = b"wasmill secrets 1";

pub fn new_token() -> String {
    format!("wm_{}", hex(&random::<32>()))
}

/// Tokens are compared only by this, so the time that a comparison takes says nothing of one.
pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex(&Sha256::digest(bytes))
}

pub fn new_id() -> String {
    hex(&random::<8>())
}

fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    rand_bytes(&mut bytes).expect("the operating system has random numbers");
    bytes
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// AES-256-GCM. A value is bound to its tenant and name, so it cannot be moved to another.
pub struct Cipher(SecretBox<[u8; 32]>);

impl Cipher {
    pub fn new(key: &SecretString) -> Self {
        let key = key.expose_secret().as_bytes();
        Self(SecretBox::init_with_mut(|derived: &mut [u8; 32]| {
            pbkdf2_hmac(key, KEY_SALT, KEY_ROUNDS, MessageDigest::sha256(), derived)
                .expect("OpenSSL has PBKDF2");
        }))
    }

    /// Nonce, tag and ciphertext, in Base64.
    pub fn seal(&self, tenant: &str, name: &str, value: &str) -> String {
        let (nonce, mut tag) = (random::<NONCE_BYTES>(), [0; TAG_BYTES]);
        let (cipher, place) = (symm::Cipher::aes_256_gcm(), format!("{tenant}/{name}"));
        let key = self.0.expose_secret();
        let sealed = symm::encrypt_aead(
            cipher,
            key,
            Some(&nonce),
            place.as_bytes(),
            value.as_bytes(),
            &mut tag,
        );
        BASE64_STANDARD.encode([&nonce[..], &tag, &sealed.expect("OpenSSL has AES-GCM")].concat())
    }

    pub fn open(&self, tenant: &str, name: &str, sealed: &str) -> Option<SecretString> {
        let sealed = BASE64_STANDARD.decode(sealed).ok()?;
        let (nonce, rest) = sealed.split_at_checked(NONCE_BYTES)?;
        let (tag, sealed) = rest.split_at_checked(TAG_BYTES)?;
        let (cipher, place) = (symm::Cipher::aes_256_gcm(), format!("{tenant}/{name}"));
        let key = self.0.expose_secret();
        let value = symm::decrypt_aead(cipher, key, Some(nonce), place.as_bytes(), sealed, tag);
        Some(String::from_utf8(value.ok()?).ok()?.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_opens_only_in_its_place_and_with_its_key() {
        let cipher = Cipher::new(&"key".into());
        let sealed = cipher.seal("acme", "salt", "pepper");
        assert_eq!(cipher.open("acme", "salt", &sealed).unwrap().expose_secret(), "pepper");
        assert!(cipher.open("other", "salt", &sealed).is_none());
        assert!(cipher.open("acme", "other", &sealed).is_none());
        assert!(Cipher::new(&"other".into()).open("acme", "salt", &sealed).is_none());
        assert_ne!(cipher.seal("acme", "salt", "pepper"), sealed);
    }
}
