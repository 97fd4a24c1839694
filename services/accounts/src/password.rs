//! Passwords in two layers: an HMAC under the server's key, which is quick enough for an import,
//! and Argon2id around that, added at the first login or by the background sweep.

use std::fmt;

use argon2::{Algorithm, Argon2, Block, Params, Version};
use braid_domain::UserKey;
use hmac::{Hmac, KeyInit, Mac};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use sha2::Sha256;
use subtle::ConstantTimeEq;
use unicode_normalization::UnicodeNormalization;

/// OWASP's first choice for Argon2id. Stored hashes depend on it, so other values need a new variant.
const PARAMS: Params = match Params::new(19 * 1024, 2, 1, Some(32)) {
    Ok(params) => params,
    Err(_) => panic!("the Argon2 parameters are out of range"),
};

/// A password as it is stored.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Password {
    /// Nobody can log in.
    None,
    /// The HMAC alone.
    Keyed(#[serde(with = "hex")] [u8; 32]),
    /// Argon2id of the HMAC.
    Wrapped {
        #[serde(with = "hex")]
        salt: [u8; 16],
        #[serde(with = "hex")]
        hash: [u8; 32],
    },
}

impl Password {
    /// Adds the slow layer to an HMAC, under a new salt.
    pub fn wrap(keyed: &[u8; 32]) -> Self {
        let salt = rand::random();
        Self::Wrapped { salt, hash: argon2(keyed, &salt) }
    }

    /// Checks the HMAC of an attempt, and if it is right gives the wrapped password. Names are public,
    /// so it runs Argon2id only where the answer needs it.
    pub fn verify(&self, attempt: &[u8; 32]) -> Option<Self> {
        match self {
            Self::Wrapped { salt, hash } => {
                bool::from(argon2(attempt, salt).ct_eq(hash)).then(|| self.clone())
            }
            _ => self.may_be(attempt).then(|| Self::wrap(attempt)),
        }
    }

    /// False if an attempt is known to be wrong without Argon2id.
    pub fn may_be(&self, attempt: &[u8; 32]) -> bool {
        match self {
            Self::Wrapped { .. } => true,
            Self::Keyed(keyed) => attempt.ct_eq(keyed).into(),
            Self::None => false,
        }
    }

    /// The value of a database column. Its length tells the three forms apart.
    pub fn to_bytes(&self) -> Vec<u8> {
        match self {
            Self::None => Vec::new(),
            Self::Keyed(keyed) => keyed.to_vec(),
            Self::Wrapped { salt, hash } => [&salt[..], hash].concat(),
        }
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        match bytes.len() {
            0 => Some(Self::None),
            32 => bytes.try_into().ok().map(Self::Keyed),
            _ => bytes.split_first_chunk().and_then(|(&salt, hash)| {
                Some(Self::Wrapped { salt, hash: hash.try_into().ok()? })
            }),
        }
    }
}

impl fmt::Debug for Password {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::None => "None",
            Self::Keyed(_) => "Keyed(..)",
            Self::Wrapped { .. } => "Wrapped(..)",
        })
    }
}

fn argon2(keyed: &[u8; 32], salt: &[u8; 16]) -> [u8; 32] {
    let mut hash = [0; 32];
    Argon2::new(Algorithm::Argon2id, Version::V0x13, PARAMS)
        .hash_password_into_with_memory(
            keyed,
            salt,
            &mut hash,
            vec![Block::new(); PARAMS.block_count()],
        )
        .expect("Argon2 takes these lengths");
    hash
}

/// The server's key, `BRAID_SECRET`, which is never in a database.
#[derive(Clone)]
pub struct ServerKey(Hmac<Sha256>);

/// Tells keys apart without revealing them.
pub type Fingerprint = [u8; 32];

impl ServerKey {
    pub fn new(secret: &SecretString) -> Self {
        Self(
            Hmac::new_from_slice(secret.expose_secret().as_bytes())
                .expect("HMAC takes a key of any length"),
        )
    }

    /// The first layer of a password. The name goes in, so equal passwords are stored unequal.
    /// Text is taken in NFC, as in RFC 8265.
    pub fn key_password(&self, user: &UserKey, password: &[u8]) -> [u8; 32] {
        match str::from_utf8(password) {
            Ok(text) if !text.is_ascii() => {
                self.key_bytes(user, text.nfc().collect::<String>().as_bytes())
            }
            _ => self.key_bytes(user, password),
        }
    }

    /// The first layers that an attempt may be stored as. Version 0.1 stored a password as it was
    /// sent, so that form and the decomposed one follow the usual. ASCII has only one.
    pub fn key_attempt(&self, user: &UserKey, attempt: &[u8]) -> Vec<[u8; 32]> {
        let mut forms = vec![self.key_password(user, attempt), self.key_bytes(user, attempt)];
        if let Ok(text) = str::from_utf8(attempt) {
            forms.push(self.key_bytes(user, text.nfd().collect::<String>().as_bytes()));
        }
        forms.dedup();
        forms
    }

    fn key_bytes(&self, user: &UserKey, password: &[u8]) -> [u8; 32] {
        self.sign(&[b"password", user.as_str().as_bytes(), password])
    }

    pub fn fingerprint(&self) -> Fingerprint {
        self.sign(&[b"fingerprint"])
    }

    /// An HMAC of several fields, the first of which names its purpose.
    pub fn sign(&self, fields: &[&[u8]]) -> [u8; 32] {
        let mut mac = self.0.clone();
        for field in fields {
            mac.update(&(field.len() as u64).to_le_bytes());
            mac.update(field);
        }
        mac.finalize().into_bytes().into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keyed(secret: &str, user: &str, password: &str) -> [u8; 32] {
        ServerKey::new(&secret.into()).key_password(&UserKey::stored(user), password.as_bytes())
    }

    #[test]
    fn only_the_exact_password_verifies_before_and_after_wrapping() {
        let right = keyed("k", "mara", "Secret ");
        let wrapped = Password::Keyed(right).verify(&right).unwrap();
        assert!(matches!(wrapped, Password::Wrapped { .. }));
        assert_eq!(wrapped.verify(&right), Some(wrapped.clone()));
        for wrong in [
            keyed("k", "mara", "Secret"),
            keyed("k", "maraS", "ecret "),
            keyed("other", "mara", "Secret "),
        ] {
            assert_eq!(Password::Keyed(right).verify(&wrong), None);
            assert_eq!(wrapped.verify(&wrong), None);
        }
        assert_eq!(Password::None.verify(&right), None);
    }

    #[test]
    fn every_form_survives_its_column() {
        for password in [
            Password::None,
            Password::Keyed([7; 32]),
            Password::Wrapped { salt: [1; 16], hash: [2; 32] },
        ] {
            assert_eq!(Password::from_bytes(&password.to_bytes()), Some(password));
        }
        assert_eq!(Password::from_bytes(&[0; 47]), None);
    }
}
