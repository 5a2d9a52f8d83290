//! Exit statuses.

use std::process::ExitCode;

pub type Outcome = Result<(), Exit>;

/// Why a command did not end with status 0.
#[derive(Debug)]
pub enum Exit {
    /// Status 1.
    Failed(anyhow::Error),
    /// Status 2: wrong usage or settings; nothing was read or written.
    Usage(anyhow::Error),
    /// Status 128 + the signal: a bounded run was cut short.
    Interrupted { signal: u8 },
}

impl Exit {
    pub fn failed(error: impl Into<anyhow::Error>) -> Self {
        Self::Failed(error.into())
    }

    pub fn usage(error: impl Into<anyhow::Error>) -> Self {
        Self::Usage(error.into())
    }
}

pub fn report(outcome: Outcome) -> ExitCode {
    let (status, error) = match outcome {
        Ok(()) => return ExitCode::SUCCESS,
        Err(Exit::Interrupted { signal }) => return ExitCode::from(128 + signal),
        Err(Exit::Failed(error)) => (1, error),
        Err(Exit::Usage(error)) => (2, error),
    };
    tracing::error!("{error:#}");
    ExitCode::from(status)
}
