//! Why the server refused or failed, in words for whoever asked.

use std::fmt::Display;

use axum::http::StatusCode;
use wasmill_core::config::ConfigError;

use crate::{kafka, pipeline, sandbox::LoadError};

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub status: StatusCode,
    pub message: String,
}

impl Error {
    pub fn new(status: StatusCode, message: impl Display) -> Self {
        Self { status, message: format!("{message:#}") }
    }

    pub fn invalid(message: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    pub fn forbidden(message: impl Display) -> Self {
        Self::new(StatusCode::FORBIDDEN, message)
    }

    pub fn not_found(message: impl Display) -> Self {
        Self::new(StatusCode::NOT_FOUND, message)
    }

    pub fn conflict(message: impl Display) -> Self {
        Self::new(StatusCode::CONFLICT, message)
    }

    pub fn unavailable(message: impl Display) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, message)
    }

    /// The records are the cause, so starting again would only meet them again.
    pub fn is_lasting(&self) -> bool {
        self.status == StatusCode::UNPROCESSABLE_ENTITY
    }
}

impl From<kafka::Error> for Error {
    fn from(error: kafka::Error) -> Self {
        Self::unavailable(error)
    }
}

impl From<ConfigError> for Error {
    fn from(error: ConfigError) -> Self {
        Self::invalid(error)
    }
}

impl From<LoadError> for Error {
    fn from(error: LoadError) -> Self {
        match error {
            LoadError::Module { .. } => Self::invalid(error),
            LoadError::Registry(_) | LoadError::Engine(_) => Self::unavailable(error),
        }
    }
}

impl From<pipeline::Error> for Error {
    fn from(error: pipeline::Error) -> Self {
        match error {
            pipeline::Error::Refused(error) => Self::invalid(error),
            pipeline::Error::Data(error) => Self::new(StatusCode::UNPROCESSABLE_ENTITY, error),
            pipeline::Error::Kafka(error) => error.into(),
            pipeline::Error::Failed(error) => Self::unavailable(error),
        }
    }
}
