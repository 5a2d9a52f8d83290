//! Drives source -> chain -> sink.
//!
//! A [`Context`] holds a pipeline's settings and clients. A [`Survey`] looks at the cluster and
//! plans, changing nothing. [`run`] then reads, on one task that hands the records' work to the
//! sandbox's pool.

mod backlog;
mod context;
mod driver;
mod keep;
mod metrics;
mod printer;
mod replay;
mod report;
mod reset;
mod survey;
mod take_up;
mod tenancy;
mod topology;
mod worker;

pub use context::{Context, Setup};
pub use driver::{Ending, Ready, Seat, run};
pub use metrics::{Metrics, OPEN_METRICS};
pub use report::{PlanReport, ResetReport};
pub use survey::Survey;
pub use tenancy::{Account, Tenancy};

use crate::kafka;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The settings do not fit the cluster. Nothing was read or written.
    #[error(transparent)]
    Refused(anyhow::Error),
    #[error(transparent)]
    Kafka(#[from] kafka::Error),
    /// A bad record, or lost ones. A restart would meet the same again.
    #[error(transparent)]
    Data(anyhow::Error),
    #[error(transparent)]
    Failed(anyhow::Error),
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    fn refused(message: impl std::fmt::Display) -> Self {
        Self::Refused(anyhow::anyhow!("{message}"))
    }

    fn failed(message: impl std::fmt::Display) -> Self {
        Self::Failed(anyhow::anyhow!("{message}"))
    }

    fn data_loss(loss: &wasmill_core::position::Loss) -> Self {
        Self::Data(anyhow::anyhow!(
            "data was lost: {loss}. To go on from the first unread record, set on-data-loss = \
             \"continue\"; to choose the place, run `wasmill reset`"
        ))
    }
}

impl From<wasmill_core::position::Refusal> for Error {
    fn from(refusal: wasmill_core::position::Refusal) -> Self {
        Self::Refused(refusal.into())
    }
}

impl kafka::Retriable for Error {
    fn is_transient(&self) -> bool {
        matches!(self, Self::Kafka(error) if error.is_transient())
    }
}
