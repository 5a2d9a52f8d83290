//! What is wrong with the settings, where, and how to mend it.

use std::fmt::Display;

/// A refusal of the settings. Its text never holds a secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(String);

pub(super) type Result<T, E = ConfigError> = std::result::Result<T, E>;

impl ConfigError {
    pub(super) fn new(message: impl Display) -> Self {
        Self(message.to_string())
    }

    /// `place` is a flag, or a file with its line and key.
    pub(super) fn at(place: impl Display, message: impl Display) -> Self {
        Self(format!("{place}: {message}"))
    }
}
